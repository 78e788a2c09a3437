"""k-means and DBSCAN against scikit-learn and faiss. Arguments choose tables; none means all."""

import csv
import sys
from functools import partial
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import DBSCAN, KMeans

from support import (
    best_seconds,
    data_folder,
    hardware,
    median_seconds,
    print_header,
    print_row,
    run,
    write_matrix,
)

STEPS = 20


def blobs(rows: int, columns: int, clusters: int, spread: float) -> NDArray[Any]:
    """Standard normal noise around centres whose coordinates have the deviation `spread`."""
    random = np.random.default_rng(0)
    centers = spread * random.standard_normal((clusters, columns))
    x: NDArray[Any] = centers[random.integers(clusters, size=rows)]
    return x + random.standard_normal((rows, columns))


def shape(x: NDArray[Any]) -> str:
    return f"{x.shape[0]:,} by {x.shape[1]}"


def lloyd() -> None:
    """Twenty steps from given centres, on clusters that overlap so much that no run ends sooner."""
    print_header("20 Lloyd steps", "k", "ms", "MB", "scikit-learn ms", "faiss ms", "speed-up")
    for rows, columns, k in [(1_000_000, 4, 32), (200_000, 32, 100), (100_000, 128, 256)]:
        data = blobs(rows, columns, k, 2.5 / np.sqrt(columns)).astype(np.float32)
        for x in (data, data[: rows // 10]):
            start = x[:k].copy()
            files = write_matrix("x", x), write_matrix("start", start)
            ours = run("clustering", "lloyd", *files, STEPS)
            peer = KMeans(k, init=start, n_init=1, max_iter=STEPS, tol=0)
            seconds = best_seconds(partial(peer.fit, x), runs=2)
            other = faiss.Kmeans(
                columns, k, niter=STEPS, min_points_per_centroid=1, max_points_per_centroid=rows
            )
            faiss_seconds = best_seconds(partial(other.train, x, init_centroids=start), runs=1)
            assert abs(ours["inertia"] / peer.inertia_ - 1) < 1e-3
            assert x is not data or ours["steps"] == peer.n_iter_ == STEPS
            print_row(
                shape(x),
                k,
                1e3 * ours["seconds"],
                ours["bytes"] / 1e6,
                1e3 * seconds,
                1e3 * faiss_seconds,
                seconds / ours["seconds"],
            )


def default() -> None:
    """How often, and how fast, the default comes within 1.001 of the best known inertia."""
    folder = data_folder()
    if folder is None:
        print("\nThe table of default fits needs the reference data: make benchmark DATA=folder.")
        return
    with (folder / "kmeans/best_known.csv").open() as file:
        sets = [(f"kmeans/{name}", int(k), best) for name, k, best in list(csv.reader(file))[1:]]
    with (folder / "classic/iris.optimal_sse.csv").open() as file:
        sets += [("classic/iris", int(k), best) for k, best, _ in list(csv.reader(file))[1:8]]
    print_header("default", "k", "seeds", "reached", "ms", "n_init=10 ms", "speed-up")
    for name, k, best in sets:
        x = np.loadtxt(folder / f"{name}.csv", delimiter=",")
        large = len(x) > 10_000
        seeds = 40 if large else 100
        ours = run("clustering", "default", write_matrix("x", x), k, best, seeds)
        peer = KMeans(k, n_init=10, random_state=0)
        seconds = median_seconds(partial(peer.fit, x), runs=1 if large else 3)
        print_row(
            name.split("/")[1],
            k,
            seeds,
            f"{ours['reached']:.0%}",
            1e3 * ours["seconds"],
            1e3 * seconds,
            seconds / ours["seconds"],
        )


def cost() -> None:
    """The default on data without clusters, against one run of k-means++ and Lloyd."""
    print_header("no clusters", "k", "ms", "time in plain runs", "inertia / plain run's")
    random = np.random.default_rng(0)
    for name, x, k in [
        ("uniform", random.random((5_000, 2)), 15),
        ("uniform", random.random((100_000, 2)), 100),
        ("normal", random.standard_normal((10_000, 16)), 50),
        ("normal", random.standard_normal((100_000, 16)), 50),
        ("normal", random.standard_normal((10_000, 128)), 20),
    ]:
        ours = run("clustering", "cost", write_matrix("x", x), k, 3 if len(x) > 10_000 else 10)
        ratio = f"{ours['inertia ratio']:.4f}"
        print_row(f"{name}, {shape(x)}", k, 1e3 * ours["seconds"], ours["plain runs"], ratio)


def dbscan() -> None:
    """The peer stores every neighbour, so it is left out where those would outgrow memory."""
    print_header("DBSCAN", "eps", "min_points", "ms", "MB", "scikit-learn ms", "speed-up")
    for rows, columns, eps, min_points, with_peer in [
        (100_000, 2, 0.1, 10, True),
        (10_000, 2, 0.3, 10, True),
        (1_000_000, 2, 3.0, 10, False),
        (100_000, 2, 3.0, 10, False),
        (100_000, 2, 3.0, 5_000, False),
        (20_000, 8, 1.8, 10, True),
        (20_000, 100, 12.0, 10, True),
    ]:
        x = blobs(rows, columns, 20, 20 / columns)
        ours = run("clustering", "dbscan", write_matrix("x", x), eps, min_points)
        cells: list[object] = ["", ""]
        if with_peer:
            peer = DBSCAN(eps, min_samples=min_points, n_jobs=-1)
            seconds = best_seconds(partial(peer.fit, x), runs=2)
            assert ours["clusters"] == peer.labels_.max() + 1
            assert ours["core"] == len(peer.core_sample_indices_)
            cells = [1e3 * seconds, seconds / ours["seconds"]]
        print_row(shape(x), eps, min_points, 1e3 * ours["seconds"], ours["bytes"] / 1e6, *cells)


if __name__ == "__main__":
    print(f"{hardware('scikit-learn')}, faiss {faiss.__version__}")
    tables = {table.__name__: table for table in (lloyd, default, cost, dbscan)}
    for name in sys.argv[1:] or tables:
        tables[name]()
