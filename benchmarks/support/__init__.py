"""What the benchmark drivers share."""

from .datasets import fashion_components, fashion_labels, fashion_pixels
from .exchange import data_folder, read_matrix, run, scratch_file, write_matrix
from .markdown import hardware, print_header, print_row
from .targets import expect, fail_if_missed
from .timing import best_seconds, median_seconds, seconds

__all__ = [
    "best_seconds",
    "data_folder",
    "expect",
    "fail_if_missed",
    "fashion_components",
    "fashion_labels",
    "fashion_pixels",
    "hardware",
    "median_seconds",
    "print_header",
    "print_row",
    "read_matrix",
    "run",
    "scratch_file",
    "seconds",
    "write_matrix",
]
