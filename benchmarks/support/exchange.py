"""Runs the C++ programs and exchanges matrices with them; exchange.hpp gives the format."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BUILD = Path(__file__).resolve().parents[2] / "build" / "benchmark" / "benchmarks"
_SCRATCH = tempfile.TemporaryDirectory(prefix="unnorm-")


def run(name: str, *arguments: object, launcher: tuple[str, ...] = ()) -> dict[str, float]:
    """Runs the program built from `name`.cpp and returns what it passed to bench::report."""
    program = Path(os.environ.get("UNNORM_BENCHMARK_DIR", _BUILD)) / name
    output = subprocess.check_output([*launcher, str(program), *map(str, arguments)], text=True)
    pairs = (line.rsplit(" ", 1) for line in output.splitlines())
    return {key: float(value) for key, value in pairs}


def data_folder() -> Path | None:
    """The folder given by `make benchmark DATA=folder`, if any."""
    folder = os.environ.get("UNNORM_DATA_DIR")
    return Path(folder) if folder else None


def scratch_file(name: str) -> Path:
    """A path in a folder that is removed when the driver ends."""
    return Path(_SCRATCH.name) / name


def write_matrix(name: str, matrix: NDArray[Any]) -> Path:
    """Saves a float32 or float64 matrix, or a vector as a column, and returns its path."""
    columns = matrix.reshape(len(matrix), -1)
    path = scratch_file(name)
    with path.open("wb") as file:
        np.save(file, np.asfortranarray(columns))
    return path


def read_matrix(path: Path) -> NDArray[Any]:
    """Reads what bench::write_matrix saved."""
    matrix: NDArray[Any] = np.load(path)
    return matrix
