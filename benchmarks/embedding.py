"""Neighbours and maps beside pynndescent, umap-learn and openTSNE.

Arguments pick among the parts: graph, maps, new_rows, growth. It fails if a target is missed.
"""

import os
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, TypeAlias

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.stats import mode, spearmanr
from sklearn.datasets import load_digits

from support import (
    best_seconds,
    data_folder,
    expect,
    fail_if_missed,
    fashion_components,
    fashion_labels,
    hardware,
    print_header,
    print_row,
    read_matrix,
    run,
    scratch_file,
    seconds,
    write_matrix,
)

Array: TypeAlias = NDArray[Any]

CORES = len(os.sched_getaffinity(0))
SAMPLE = 5000  # the first rows, whose true neighbours are found


def true_neighbors(x: Array) -> Array:
    index = faiss.IndexFlatL2(x.shape[1])
    index.add(x)
    return np.asarray(index.search(x[:SAMPLE], 16)[1][:, 1:])


def recall(truth: Array, found: Array) -> float:
    return float((truth[:, :, None] == found[: len(truth), None, :]).any(axis=2).mean())


def accuracy(votes: Array, labels: Array) -> float:
    return float((mode(votes, axis=1).mode == labels).mean())


def measures(x: Array, labels: Array, truth: Array, points: Array) -> list[float]:
    """Recall of 15 neighbours, the vote of 10, and the rank correlation of distances."""
    near = KDTree(points).query(points, 16, workers=-1)[1][:, 1:]
    rank = spearmanr(pdist(x[:2000]), pdist(points[:2000]))[0]
    return [recall(truth, near), accuracy(labels[near[:, :10]], labels), rank]


def our_map(x: Array, exaggeration: float = 0, *new: object) -> tuple[dict[str, float], Array]:
    output = scratch_file("map")
    found = run("embedding", "map", write_matrix("x", x), exaggeration, output, *new)
    return found, read_matrix(output)


def graph() -> None:
    from pynndescent import NNDescent

    x = fashion_components(50)
    truth = true_neighbors(x)
    ours = run("embedding", "graph", write_matrix("x", x), scratch_file("graph"))
    found = recall(truth, read_matrix(scratch_file("graph")))
    peer = partial(NNDescent, x, n_neighbors=16, n_jobs=CORES)
    theirs = recall(truth, peer().neighbor_graph[0][:, 1:])
    time = best_seconds(peer, runs=2)
    print_header("15 neighbours", "s", "Recall")
    print_row("unnorm", ours["seconds"], found)
    print_row("pynndescent", time, theirs)
    expect(found >= 0.99 and time >= 2 * ours["seconds"], "the graph")


def labelled_tables() -> Iterator[tuple[str, Array, Array]]:
    yield "Fashion-MNIST", fashion_components(50), fashion_labels()
    yield "digits", load_digits().data.astype(np.float32), load_digits().target
    folder = data_folder()
    for name in () if folder is None else ("satimage-2", "pageblocks"):
        table = np.load(f"{folder}/adbench/{name}.npz")
        rows = np.random.default_rng(0).permutation(
            np.unique(table["X"], axis=0, return_index=True)[1]
        )
        x = table["X"][rows].astype(np.float32)
        yield name, x / x.std(axis=0), table["y"][rows].ravel()


def maps() -> None:
    from openTSNE import TSNE
    from umap import UMAP

    UMAP(n_epochs=11).fit(fashion_components(50)[:5000])  # which compiles it
    UMAP(n_epochs=11).fit(fashion_components(50)[:500])
    print_header("Data", "Map", "s", "Recall", "Accuracy", "Spearman")
    for name, x, labels in labelled_tables():
        is_fashion = name == "Fashion-MNIST"
        truth = true_neighbors(x)
        rows = {}
        for method, exaggeration in [("unnorm", 0), ("exaggeration 2", 2), ("exaggeration 4", 4)]:
            if is_fashion or exaggeration == 0:
                ours, points = our_map(x, exaggeration)
                rows[method] = [ours["seconds"], *measures(x, labels, truth, points)]
        umap = UMAP(n_jobs=CORES)
        rows["umap-learn"] = [
            seconds(partial(umap.fit, x)),
            *measures(x, labels, truth, umap.embedding_),
        ]
        if is_fashion:
            fits: list[Any] = []
            time = seconds(lambda rows=x, kept=fits: kept.append(TSNE(n_jobs=CORES).fit(rows)))  # type: ignore[misc]
            rows["openTSNE"] = [time, *measures(x, labels, truth, np.array(fits[0]))]
            own = rows["unnorm"]
            expect(bool(np.all(np.array(own[1:]) >= [0.2, 0.8, 0.65])), "the map's quality")
            expect(own[1] >= 0.27 and time >= 3 * own[0], "the map at the end of t-SNE")
        for method, cells in rows.items():
            print_row(f"{name}, {len(x):,} × {x.shape[1]}", method, *cells)
        expect(rows["umap-learn"][0] >= 3 * rows["unnorm"][0], f"3 times UMAP's speed on {name}")
        expect(rows["umap-learn"][1] <= rows["unnorm"][1], f"UMAP's recall on {name}")


def new_rows() -> None:
    x, fresh = np.split(fashion_components(50), [60_000])
    labels, fresh_labels = np.split(fashion_labels(), [60_000])
    ours, points = our_map(x, 0, write_matrix("fresh", fresh), scratch_file("places"))
    tree = KDTree(points)
    fitted = accuracy(labels[tree.query(points, 11)[1][:, 1:]], labels)
    placed = accuracy(labels[tree.query(read_matrix(scratch_file("places")), 10)[1]], fresh_labels)
    print_header("10,000 new rows, s", "Accuracy", "That of the fitted rows")
    print_row(ours["placing"], placed, fitted)
    expect(placed >= fitted - 0.02, "the accuracy of new rows")


def growth() -> None:
    """Fashion-MNIST's scores, each moved part of the way to a random neighbour, plus noise."""
    random = np.random.default_rng(0)
    base = fashion_components(50)
    run("embedding", "graph", write_matrix("x", base), scratch_file("graph"))
    near = read_matrix(scratch_file("graph")).astype(int)
    print_header("Rows", "s", "Further memory over the data's")
    times = []
    for count in (100_000, 1_000_000):
        rows = random.integers(len(base), size=count)
        share = random.random((count, 1))
        x = share * base[rows] + (1 - share) * base[near[rows, random.integers(15, size=count)]]
        x = (x + 0.2 * random.standard_normal(x.shape)).astype(np.float32)
        ours, _ = our_map(x)
        times.append(ours["seconds"])
        print_row(f"{count:,}", ours["seconds"], ours["bytes"] / x.nbytes)
    expect(times[1] <= 15 * times[0], "ten times the rows in 15 times the time")
    expect(ours["bytes"] <= 3 * x.nbytes, "a million rows in 3 times their memory")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(hardware("umap-learn", "pynndescent", "openTSNE"))
    for part in (graph, maps, new_rows, growth):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
    fail_if_missed()
