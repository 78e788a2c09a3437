"""Real data for the benchmarks."""

import gzip
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FASHION = Path("/usr/share/datasets/fashion-mnist")


def _idx_bytes(kind: str, header: int) -> NDArray[Any]:
    if not _FASHION.exists():
        sys.exit("This benchmark needs Debian's package dataset-fashion-mnist.")
    files = (_FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
    parts = (gzip.decompress(file.read_bytes()) for file in files)
    return np.concatenate([np.frombuffer(part, np.uint8, offset=header) for part in parts])


@cache
def fashion_pixels() -> NDArray[Any]:
    """Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017): 70,000 rows of 784 floats in [0, 1]."""
    return _idx_bytes("images-idx3", 16).reshape(-1, 784) / np.float32(255)


def fashion_labels() -> NDArray[Any]:
    """The class of each of its rows."""
    return _idx_bytes("labels-idx1", 8)


@cache
def fashion_components(count: int) -> NDArray[Any]:
    """Its leading principal components, in float."""
    centred = fashion_pixels() - fashion_pixels().mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return np.asarray(centred @ axes[:, :count])
