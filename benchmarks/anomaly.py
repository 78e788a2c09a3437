"""The anomaly detector against Isolation Forest: ROC AUC, average precision and time to fit."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import train_test_split

from support import (
    data_folder,
    hardware,
    print_header,
    print_row,
    read_matrix,
    run,
    scratch_file,
    write_matrix,
)

Table = tuple[str, NDArray[Any], NDArray[Any]]
SPLITS = 10


def fit_both(
    train: NDArray[Any], test: NDArray[Any], seed: int
) -> tuple[list[NDArray[Any]], list[float]]:
    """The test scores and the processor time of the fit, for the detector and the forest."""
    output = scratch_file("scores")
    ours = run("anomaly", write_matrix("train", train), write_matrix("test", test), output)
    start = time.process_time()
    forest = IsolationForest(random_state=seed).fit(train)
    forest_seconds = time.process_time() - start
    scores = [read_matrix(output)[:, 0], -forest.score_samples(test)]
    return scores, [ours["seconds"], forest_seconds]


def measure(x: NDArray[Any], labels: NDArray[Any], seed: int, stratified: bool) -> list[float]:
    """Pairs of AUC, average precision and milliseconds on a 60/40 split, anomalies left in."""
    train, test, _, truth = train_test_split(
        x, labels, test_size=0.4, random_state=seed, stratify=labels if stratified else None
    )
    scores, seconds = fit_both(train, test, seed)
    return [
        *(roc_auc_score(truth, score) for score in scores),
        *(average_precision_score(truth, score) for score in scores),
        *(1e3 * value for value in seconds),
    ]


def adbench_tables(folder: Path) -> Iterator[Table]:
    for path in sorted((folder / "adbench").glob("*.npz")):
        archive = np.load(path)
        yield path.stem, archive["X"].astype(float), archive["y"]


def odds_tables(folder: Path) -> Iterator[Table]:
    for name in "cardio", "ionosphere", "vowels":
        x = np.loadtxt(folder / "anomaly" / f"{name}.csv", delimiter=",")
        yield name, x, np.loadtxt(folder / "anomaly" / f"{name}.labels.csv")


def bundled_tables() -> Iterator[Table]:
    """scikit-learn's classification sets, with a few rows of some classes as the anomalies."""
    random = np.random.default_rng(0)
    for name, data, rare, count in [
        ("breast cancer", load_breast_cancer(), [0], 30),
        ("wine", load_wine(), [0], 12),
        ("digits 0 to 4", load_digits(), [5, 6, 7, 8, 9], 50),
    ]:
        is_rare = np.isin(data.target, rare)
        x = np.vstack([data.data[~is_rare], random.permutation(data.data[is_rare])[:count]])
        yield name, x, (np.arange(len(x)) >= len(x) - count).astype(float)


def compare(title: str, tables: Iterable[Table], stratified: bool = False) -> NDArray[Any]:
    """Prints and returns the means over the splits, a row for each table."""
    print_header(title, "AUC", "forest", "Average precision", "forest", "Fit, ms", "forest")
    rows = []
    for name, x, labels in tables:
        rows.append(np.mean([measure(x, labels, s, stratified) for s in range(SPLITS)], axis=0))
        print_row(name, *rows[-1].tolist())
    print_row("mean", *np.mean(rows, axis=0).tolist())
    return np.array(rows)


def reference_tables(folder: Path) -> None:
    adbench = compare("ADBench", adbench_tables(folder), stratified=True)
    odds = compare("ODDS", odds_tables(folder))
    mean = adbench.mean(axis=0)
    print_header("Measure", "Result", "Target")
    print_row("ADBench: mean AUC / the forest's", mean[0] / mean[1], "at least 1")
    print_row("ADBench: mean average precision / the forest's", mean[2] / mean[3], "at least 1")
    slowest = (adbench[:, 4] / adbench[:, 5]).max()
    print_row("ADBench: time to fit / the forest's, worst table", slowest, "at most 3")
    print_row("ODDS: mean AUC", odds[:, 0].mean(), "at least 0.93")


def large_tables() -> None:
    print_header("Log-normal table", "Fit, ms", "forest", "Ratio", "Target")
    for rows, columns in (500_000, 3), (200_000, 30), (20_000, 200), (2000, 1500):
        x = np.random.default_rng(0).lognormal(size=(rows, columns))
        _, (ours, forest) = fit_both(x, x[:1], 0)
        print_row(f"{rows:,} × {columns:,}", 1e3 * ours, 1e3 * forest, ours / forest, "at most 3")


def spirals() -> None:
    print_header("Two spirals: training rows", "outliers among them", "AUC", "true density")
    for rows, outliers in (1000, 50), (5000, 0), (5000, 250), (5000, 500):
        ours = run("anomaly", rows, outliers)
        print_row(rows, outliers, ours["detector"], ours["truth"])


def main() -> None:
    print(f"{hardware('scikit-learn')}. Times are processor time on one thread.")
    if folder := data_folder():
        reference_tables(folder)
    else:
        print("\nThe ADBench and ODDS tables need reference data: make benchmark DATA=folder")
    compare("scikit-learn's sets", bundled_tables())
    large_tables()
    spirals()


if __name__ == "__main__":
    main()
