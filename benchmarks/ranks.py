"""Two MPI ranks against one, each with one thread, on ten million rows. It needs mpirun.

`ranks.py METHOD...` runs only those methods.
"""

import sys

from support import expect, fail_if_missed, hardware, print_header, print_row, run

ROWS = 10_000_000
METHODS = (
    "fit_nce",
    "infer",
    "train_nce",
    "fit_ica",
    "fit_pca",
    "fit_kmeans",
    "fit_logistic",
    "fit_gaussian_mixture",
)


def on_ranks(count: int, method: str) -> dict[str, float]:
    """The quicker of two runs."""
    runs = [run("ranks", method, ROWS, launcher=("mpirun", "-n", str(count))) for _ in range(2)]
    return min(runs, key=lambda found: found["seconds"])


if __name__ == "__main__":
    print(hardware())
    print_header("Call", "One rank, s", "Two, s", "Times as fast", "Memory", "Reductions", "MB")
    for name in sys.argv[1:] or METHODS:
        one, two = on_ranks(1, name), on_ranks(2, name)
        speed, memory = one["seconds"] / two["seconds"], two["memory"] / one["memory"]
        traffic = int(two["calls"]), two["bytes"] / 1e6
        print_row(f"`{name}`", one["seconds"], two["seconds"], speed, memory, *traffic)
        expect(speed >= 1.8, f"the speed of {name}")
        expect(memory <= 0.6, f"the memory of {name}")
    fail_if_missed()
