"""Fits through unnorm::compiled in a plain Release build, against -march=native.

It builds the library a second time, in build/portable, and fails if a fit takes over 1.25 times as
long there.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from support import (
    fashion_components,
    fashion_labels,
    fashion_pixels,
    hardware,
    print_header,
    print_row,
    run,
    scratch_file,
    write_matrix,
)

ROOT = Path(__file__).resolve().parents[1]
FITS = ("fit", "fit_nce", "infer", "train_nce", "fit_conditional_nce", "fit_ranking_nce")


def build(name: str, *options: str) -> Path:
    folder = ROOT / "build" / name
    jobs = os.environ.get("JOBS", "1")
    for command in (
        ["--preset", "benchmark", "-B", str(folder), *options],
        ["--build", str(folder), "--target", "benchmark_speed", "--parallel", jobs],
    ):
        subprocess.run(["cmake", *command], cwd=ROOT, check=True, stdout=sys.stderr)
    return folder / "benchmarks"


def main() -> None:
    folders = build("benchmark"), build("portable", "-DUNNORM_NATIVE=OFF")
    scores = fashion_components(128)[:20_000]
    few = scores[:, :16].astype(float)
    plane = scores[:, :2].copy()
    jobs = [
        ("pca", fashion_pixels()[:30_000], (50, scratch_file("out"))),
        ("kmeans", scores, (256,)),
        ("kmeans", few, (32,)),
        ("dbscan", few, (2.0,)),
        ("ica", few, (scratch_file("out"),)),
        ("mixture", few, (8,)),
        ("logistic", few, (write_matrix("y", (fashion_labels()[:20_000] < 5) * 1.0),)),
        ("anomaly", few, ()),
        ("estimators", few[:10_000, :4], ()),
        ("neural", plane[:2000], (write_matrix("fresh", plane),)),
        ("information", few[:10_000, :4], ()),
    ]
    print(hardware())
    print_header("Family", "Fit", "-march=native, ms", "Plain Release, times as long")
    worst = 0.0
    for family, x, arguments in jobs:
        # By turns, so that a busy spell of the machine cannot favour one side.
        runs = []
        for folder in folders * 2:
            os.environ["UNNORM_BENCHMARK_DIR"] = str(folder)
            runs.append(run("speed", family, x.dtype, write_matrix("x", x), *arguments))
        for key in (key for key in FITS if key in runs[0]):
            native, plain = np.reshape([times[key] for times in runs], (2, 2)).min(axis=0)
            print_row(family, key, 1e3 * native, plain / native)
            worst = max(worst, plain / native)
    if worst > 1.25:
        sys.exit("A fit takes over 1.25 times as long in a plain Release build.")


if __name__ == "__main__":
    main()
