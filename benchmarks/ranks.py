"""Two MPI ranks against one, each with one thread, on ten million rows. It needs mpirun.

`ranks.py METHOD...` runs only those methods.
"""

import math
import sys

from support import expect, fail_if_missed, hardware, print_header, print_row, run

ROWS = 10_000_000
FEW_ROWS = 131_072  # so few that the work which every rank repeats stands out from the noise
LATENCY = 2e-6  # seconds for a message, and bytes a second, as assumed of a cluster's network
BANDWIDTH = 1e10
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


def on_ranks(count: int, method: str, rows: int = ROWS) -> dict[str, float]:
    """The quickest of three runs."""
    runs = [run("ranks", method, rows, launcher=("mpirun", "-n", str(count))) for _ in range(3)]
    return min(runs, key=lambda found: found["seconds"])


def repeated_seconds(method: str) -> float:
    """The r of Amdahl's law, from times of w + r on one rank and w / 2 + r on two."""
    one, two = (on_ranks(count, method, FEW_ROWS)["seconds"] for count in (1, 2))
    return max(2 * two - one, 0)


def expected_efficiency(count: int, two: dict[str, float], repeated: float) -> str:
    """For 100 times the rows on so many ranks, if the number of reductions stays."""
    work = 100 * 2 * (two["seconds"] - repeated) / count
    messages = 2 * two["calls"] * math.log2(count) * LATENCY + 2 * two["bytes"] / BANDWIDTH
    return f"{work / (work + repeated + messages):.0%}"


if __name__ == "__main__":
    print(hardware())
    times = "One rank, s", "Two, s", "Times as fast", "Memory", "Repeated, s"
    print_header("Call", *times, "Reductions", "MB", "On 64", "On 1,024")
    for name in sys.argv[1:] or METHODS:
        one, two = on_ranks(1, name), on_ranks(2, name)
        repeated = repeated_seconds(name)
        speed, memory = one["seconds"] / two["seconds"], two["memory"] / one["memory"]
        measured = one["seconds"], two["seconds"], speed, memory, repeated
        traffic = int(two["calls"]), two["bytes"] / 1e6
        expected = (expected_efficiency(count, two, repeated) for count in (64, 1024))
        print_row(f"`{name}`", *measured, *traffic, *expected)
        expect(speed >= 1.8, f"the speed of {name}")
        expect(memory <= 0.6, f"the memory of {name}")
    fail_if_missed()
