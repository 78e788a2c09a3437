"""PCA against scikit-learn's default: time, peak memory and accuracy, at full and at tenth size.

Usage: pca.py [float32] [ROW...], where ROW counts the shapes from 0.
"""

import sys
import tracemalloc
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigvalsh
from sklearn.decomposition import PCA

from support import (
    best_seconds,
    hardware,
    print_header,
    print_row,
    read_matrix,
    run,
    scratch_file,
    write_matrix,
)

ROUTES = ["automatic", "covariance", "Gram", "iteration"]
MEGABYTE = 1e6


class Job(NamedTuple):
    """A shape and its components (0 for all)."""

    rows: int
    columns: int
    components: int

    def tenth(self) -> "Job":
        """The job with a tenth of its longer side."""
        if self.rows >= self.columns:
            return self._replace(rows=self.rows // 10)
        return self._replace(columns=self.columns // 10)


JOBS = [
    Job(1_000_000, 16, 0),
    Job(100_000, 256, 0),
    Job(20_000, 2_000, 20),
    Job(500, 20_000, 20),
]


def make_data(job: Job, dtype: str) -> NDArray[Any]:
    """Up to 100 directions with deviations 10, 9, 8.1, …, plus noise of 0.1 and an offset."""
    random = np.random.default_rng(0)
    rank = min(job.columns, 100)
    directions = np.linalg.qr(random.standard_normal((job.columns, rank)))[0]
    scores = random.standard_normal((job.rows, rank)) * 10 * 0.9 ** np.arange(rank)
    noise = 0.1 * random.standard_normal((job.rows, job.columns))
    return np.asarray(scores @ directions.T + noise + 1, dtype=dtype)


def exact_variances(x: NDArray[Any]) -> NDArray[Any]:
    """LAPACK's eigenvalues of the centred data's smaller square, in double."""
    centred = x - x.mean(axis=0, dtype=np.float64)
    square = centred.T @ centred if len(x) >= x.shape[1] else centred @ centred.T
    return np.asarray(eigvalsh(square)[::-1] / (len(x) - 1))


def compare(job: Job, dtype: str) -> None:
    """Prints one row."""
    x = make_data(job, dtype)
    output = scratch_file("variances")
    ours = run("pca", write_matrix("x", x), dtype, job.components, output)

    peer = PCA(job.components or None, random_state=0)
    tracemalloc.start()
    peer.fit(x)
    peer_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    peer_seconds = best_seconds(lambda: peer.fit(x))

    exact = exact_variances(x)[: peer.n_components_]
    errors = (
        np.abs(v / exact - 1).max() for v in (read_matrix(output)[:, 0], peer.explained_variance_)
    )
    print_row(
        f"{job.rows:,} × {job.columns:,}",
        job.components or "all",
        ROUTES[int(ours["route"])],
        1e3 * ours["by columns"],
        1e3 * ours["by rows"],
        1e3 * peer_seconds,
        peer_seconds / max(ours["by columns"], ours["by rows"]),
        f"{ours['bytes'] / MEGABYTE:.1f} / {peer_bytes / MEGABYTE:.1f}",
        " / ".join(f"{error:.0e}" for error in errors),
    )


def main(arguments: list[str]) -> None:
    """Prints the table."""
    dtype = "float32" if "float32" in arguments else "float64"
    chosen = [JOBS[int(word)] for word in arguments if word.isdigit()] or JOBS
    print(f"{hardware('scikit-learn')}, {dtype}. Pairs are unnorm / scikit-learn.")
    print_header(
        "Shape",
        "Components",
        "Route",
        "Column-major, ms",
        "Row-major, ms",
        "scikit-learn, ms",
        "Speed-up of the slower",
        "Extra memory, MB",
        "Worst variance error",
    )
    for job in chosen:
        compare(job, dtype)
        compare(job.tenth(), dtype)


if __name__ == "__main__":
    main(sys.argv[1:])
