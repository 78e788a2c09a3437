"""The time and memory that compiling takes, against a program with Eigen's core alone.

Run from the project's root. The compiler is $CXX, or else g++. A missed target fails the run.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from support import hardware, print_header, print_row

FLAGS = ["-std=c++20", "-O3", "-DNDEBUG", "-fopenmp"]
BASELINE = "#include <Eigen/Core>\n#include <iostream>\nint main() {}\n"
MAX_JOB_GB = 2.0
# The header-only program may take no longer than it does with the headers of this commit.
REFERENCE = "f49b7a7"


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def cost_of(command: list[str]) -> Cost:
    """The processor time and the peak memory of a command and its children."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"This failed: {shlex.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)


def configure_tests(build: Path) -> str:
    """Configures the tests in this folder, and gives the folder of the Eigen that they use."""
    cost_of(["cmake", "--preset", "test", "-B", str(build)])
    jobs = json.loads((build / "compile_commands.json").read_text())
    words = shlex.split(jobs[0]["command"])
    return words[words.index("-isystem") + 1]


def print_times(scratch: Path, eigen: str) -> bool:
    """Prints the table of the README's program, and says whether it meets the targets."""
    readme = Path("README.md").read_text().split("```cpp\n")[1].split("```")[0]
    whole = re.sub(r"(#include <unnorm/.*>\n)+", "#include <unnorm/unnorm.hpp>\n", readme)
    compiler = [os.environ.get("CXX", "g++"), *FLAGS, "-isystem", eigen]
    cost_of(["git", "archive", f"--output={scratch}/reference.tar", REFERENCE, "include"])
    cost_of(["tar", "-xf", f"{scratch}/reference.tar", "-C", str(scratch)])

    def least_cost(code: str, flags: list[str], runs: int) -> Cost:
        source = scratch / "program.cpp"
        source.write_text(code)
        command = [*compiler, *flags, "-c", str(source), "-o", str(scratch / "program.o")]
        return min(cost_of(command) for _ in range(runs))

    met = True
    print_header("Program", "Flags", "Seconds", "GB", "Times the baseline", "At most")
    for flags in [[], ["-march=native"]]:
        compiled = [*flags, "-Iinclude", "-DUNNORM_COMPILED"]
        baseline = least_cost(BASELINE, flags, 5)
        reference = least_cost(readme, [*flags, f"-I{scratch}/include"], 1)
        header_only = least_cost(readme, [*flags, "-Iinclude"], 1)
        rows = [
            ("`<Eigen/Core>` and `<iostream>`", baseline, None),
            ("the README's, with `unnorm::compiled`", least_cost(readme, compiled, 5), 2.0),
            ("the same through `unnorm.hpp`", least_cost(whole, compiled, 5), 2.5),
            (f"the README's, header-only, at {REFERENCE}", reference, None),
            ("the README's, header-only", header_only, reference.seconds / baseline.seconds),
        ]
        for name, cost, target in rows:
            ratio = cost.seconds / baseline.seconds
            met = met and (target is None or ratio <= target)
            print_row(name, " ".join(flags), *cost, ratio, target or "")
    return met


def print_memory(build: Path) -> bool:
    """Builds the tests, prints the cost of that, and says whether every job meets the target."""
    parallel = ["--parallel", os.environ.get("JOBS", "1")]
    cost = cost_of(["cmake", "--build", str(build), "--target", "unnorm_tests", *parallel])
    print_header("Build", "Processor seconds", "GB of the largest job", "At most")
    print_row("`make test`", *cost, MAX_JOB_GB)
    return cost.gigabytes <= MAX_JOB_GB


def main() -> None:
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        build = Path(folder) / "build"
        met = print_times(Path(folder), configure_tests(build))
        met = print_memory(build) and met
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
