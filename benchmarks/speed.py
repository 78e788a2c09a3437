"""Every entry point, and every function of a result, beside its best peer.

Arguments choose families; none means all. It fails if a target is missed.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import digamma, expit
from scipy.stats import differential_entropy, multivariate_normal
from sklearn import datasets
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import PCA, FastICA
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier

from support import (
    best_seconds,
    data_folder,
    expect,
    fail_if_missed,
    fashion_components,
    fashion_labels,
    fashion_pixels,
    hardware,
    print_header,
    print_row,
    read_matrix,
    run,
    scratch_file,
    seconds,
    write_matrix,
)

Array: TypeAlias = NDArray[Any]
Work: TypeAlias = Callable[[], object]


def timed(work: Work) -> float:
    """As in speed.cpp: slow work runs only once."""
    first = seconds(work)
    return first if first > 1 else min(first, best_seconds(work, 2, 0.1))


@dataclass
class Job:
    """One run of speed.cpp, whose results are set beside peers one at a time."""

    label: str
    rows: int
    ours: dict[str, float]

    @staticmethod
    def of(family: str, name: str, x: Array, *arguments: object) -> "Job":
        scalar = "float" if x.dtype == np.float32 else "double"
        ours = run("speed", family, x.dtype, write_matrix("x", x), *arguments)
        return Job(f"{name}, {len(x):,} × {x.shape[1]}, {scalar}", len(x), ours)

    def compare(
        self, key: str, call: str, peer: str, time: float, quality: str = "", target: float = 1
    ) -> None:
        """Prints a row. `target` is the least speed-up."""
        ours = self.ours[key]
        one = self.ours.get(f"{key} of one")
        single = "" if one is None else f"{1e6 * one:.3g} ({one * self.rows / ours:.0f})"
        print_row(f"`{call}`", self.label, 1e3 * ours, peer, time / ours, quality, single)
        expect(time >= target * ours, f"{call} on {self.label}: {target} times {peer}'s speed")
        expect(one is None or one * self.rows <= 40 * ours, f"{call} on one row of {self.label}")

    def methods(self, owner: str, peer: str, **calls: Work) -> None:
        for key, call in calls.items():
            self.compare(key, f"{owner}::{key}", peer, timed(call))


def iris() -> Array:
    return np.asarray(datasets.load_iris().data)


def digits() -> Array:
    return np.asarray(datasets.load_digits().data)


def scores(rows: int, count: int) -> Array:
    """Principal components of Fashion-MNIST, in double."""
    return fashion_components(128)[:rows, :count].astype(float)


def pca() -> None:
    def one(name: str, x: Array, count: int, target: float) -> None:
        job = Job.of("pca", f"{name}, {count} components", x, count, scratch_file("variances"))
        peer = PCA(count, random_state=0)
        time = timed(partial(peer.fit, x))
        exact = np.linalg.eigvalsh(np.cov(x.T, dtype=float))[::-1][:count]
        found = read_matrix(scratch_file("variances"))[:, 0], peer.explained_variance_
        ours, theirs = (np.abs(v / exact - 1).max() for v in found)
        job.compare("fit", "fit_pca", "scikit-learn", time, f"{ours:.0e} / {theirs:.0e}", target)
        expect(ours <= max(theirs, 1e-12), f"the accuracy of PCA on {job.label}")
        z = peer.transform(x)
        job.methods(
            "Pca",
            "scikit-learn",
            transform=partial(peer.transform, x),
            inverse_transform=partial(peer.inverse_transform, z),
            reconstruction_error=lambda: ((x - peer.inverse_transform(peer.transform(x))) ** 2).sum(
                1
            ),
        )

    one("iris", iris(), 2, 1)
    one("digits", digits(), 20, 1)
    one("Fashion", fashion_pixels()[:60_000], 50, 1.5)
    one("Fashion", fashion_pixels()[:60_000], 784, 1.5)
    one("Fashion", fashion_pixels()[:20_000].astype(float), 50, 1)


def kmeans() -> None:
    def one(name: str, x: Array, k: int) -> None:
        job = Job.of("kmeans", f"{name}, k = {k:,}", x, k)
        plain = KMeans(k, init=x[:k], n_init=1, max_iter=25, tol=0)
        plain_time = timed(partial(plain.fit, x))
        if x.dtype == np.float32:
            other = faiss.Kmeans(x.shape[1], k, niter=25, min_points_per_centroid=1)
            peer, time = "faiss", timed(partial(other.train, x))
            inertia = float(other.index.search(x, 1)[0].sum(dtype=float))
            expect(job.ours["fit quality"] <= 0.995 * inertia, f"the inertia on {job.label}")
            expect(job.ours["quick quality"] <= inertia, f"the quick inertia on {job.label}")
            quality = f"{job.ours['quick quality'] / inertia:.3f}"
            job.compare("quick", "fit_kmeans, quick", peer, time, quality, 3)
        else:
            best = KMeans(k, n_init=10, random_state=0)
            peer, time, inertia = "scikit-learn", timed(partial(best.fit, x)), best.inertia_
        job.compare("fit", "fit_kmeans", peer, time, f"{job.ours['fit quality'] / inertia:.3f}")
        quality = f"{job.ours['plain quality'] / plain.inertia_:.3f}"
        job.compare("plain", "fit_kmeans, 25 steps", "scikit-learn", plain_time, quality)
        calls = {"predict": partial(plain.predict, x), "distances": partial(plain.transform, x)}
        job.methods("KMeansFit", "scikit-learn", **calls)

    one("iris", iris(), 3)
    one("digits", digits(), 10)
    for k in (256, 1024, 4096):
        one("Fashion's scores", fashion_components(128)[:60_000], k)
    for k in (256, 1024):
        one("Fashion", fashion_pixels()[:30_000], k)


def dbscan() -> None:
    def one(name: str, x: Array, share: float, target: float) -> None:
        """eps makes core rows of about this share of the rows."""
        index = faiss.IndexFlatL2(x.shape[1])
        index.add(x)
        eps = 1.0001 * np.sqrt(float(np.quantile(index.search(x[:500], 10)[0][:, -1], share)))
        job = Job.of("dbscan", f"{name}, {share:.0%} core rows", x, eps)
        peer = DBSCAN(eps, min_samples=10, n_jobs=-1)
        time = timed(partial(peer.fit, x))
        assert abs(job.ours["fit quality"] - len(peer.core_sample_indices_)) <= 2
        job.compare("fit", "fit_dbscan", "scikit-learn", time, "same", target)

    one("iris", iris(), 0.7, 1)
    one("Fashion's scores", scores(30_000, 16), 0.5, 1)
    one("Fashion's scores", scores(20_000, 40), 0.5, 1)
    for share in (0.1, 0.7):
        one("Fashion", np.ascontiguousarray(fashion_pixels()[:20_000, 168:616]), share, 2)


def information_removed(x: Array, unmixing: Array) -> float:
    """The reduction of mutual information (Delorme et al., 2012), in nats for each row."""
    entropies = (differential_entropy(y).sum() for y in (x, x @ unmixing.T))
    return float(next(entropies) - next(entropies) + np.linalg.slogdet(unmixing)[1])


def recordings() -> Iterator[tuple[str, Array, float]]:
    random = np.random.default_rng(0)
    for rows, columns in [(500, 2), (20_000, 8)]:
        mixing = random.standard_normal((columns, columns))
        yield "Laplace sources", random.laplace(size=(rows, columns)) @ mixing, 1
    folder = data_folder()
    if folder is not None:
        yield "EEG", np.loadtxt(folder / "eeg/eeglab32.csv", delimiter=","), 1.5
        yield "EEG", np.load(folder / "eeg/motor64.npz")["X"].astype(float), 1.5


def ica() -> None:
    for name, x, target in recordings():
        job = Job.of("ica", name, x, scratch_file("unmixing"))
        peers = [FastICA(random_state=seed) for seed in range(3)]
        time = float(np.median([timed(partial(peer.fit, x)) for peer in peers]))
        # Rounded values tie, and the estimate of an entropy needs them apart.
        apart = x + np.random.default_rng(0).uniform(-1e-3, 1e-3, x.shape) * x.std(axis=0)
        ours = information_removed(apart, read_matrix(scratch_file("unmixing")))
        theirs = np.median([information_removed(apart, peer.components_) for peer in peers])
        job.compare("fit", "fit_ica", "FastICA", time, f"{ours:.3f} / {theirs:.3f}", target)
        expect(target == 1 or ours >= theirs, f"the information removed from {job.label}")
        job.methods(
            "IcaFit",
            "FastICA",
            transform=partial(peers[0].transform, x),
            inverse_transform=partial(peers[0].inverse_transform, x),
        )

        def log_cosh_density(peer: Any = peers[0], rows: Array = x) -> Any:
            return np.log(np.cosh(peer.transform(rows))).sum(axis=1)

        job.methods("IcaFit", "NumPy", log_density=log_cosh_density)


def mixture() -> None:
    for name, x, k in [
        ("iris", iris(), 3),
        ("Fashion's scores", scores(20_000, 16), 16),
        ("Fashion's scores", fashion_components(128)[:20_000, :64].copy(), 8),
    ]:
        job = Job.of("mixture", f"{name}, k = {k}", x, k)
        peer = GaussianMixture(k, n_init=3, random_state=0)
        time = timed(partial(peer.fit, x))
        quality = f"{job.ours['fit quality']:.2f} / {peer.score(x):.2f}"
        job.compare("fit", "fit_gaussian_mixture", "scikit-learn", time, quality)
        job.methods(
            "GaussianMixtureFit",
            "scikit-learn",
            log_density=partial(peer.score_samples, x),
            responsibilities=partial(peer.predict_proba, x),
            predict=partial(peer.predict, x),
            sample=partial(peer.sample, len(x)),
        )


def logistic() -> None:
    shirts = np.isin(fashion_labels(), (0, 2, 6))
    for name, x, y in [
        ("iris", iris(), datasets.load_iris().target == 1),
        ("Fashion's scores", scores(60_000, 32), shirts[:60_000]),
        ("Fashion", fashion_pixels()[:30_000], shirts[:30_000]),
    ]:
        job = Job.of("logistic", name, x, write_matrix("y", y.astype(float)))
        solvers = ("lbfgs", "newton-cholesky", "newton-cg")
        peers = [LogisticRegression(solver=solver, tol=1e-6, max_iter=2000) for solver in solvers]
        time, best = min((timed(partial(peer.fit, x, y)), i) for i, peer in enumerate(peers))
        peer = peers[best]
        wrong = np.where(y, -1, 1) * peer.decision_function(x)
        loss = (np.logaddexp(0, wrong).sum() + (peer.coef_**2).sum() / 2) / len(x)
        quality = f"{job.ours['fit quality']:.5f} / {loss:.5f}"
        job.compare("fit", "fit_logistic", "scikit-learn", time, quality)
        calls = {
            "probabilities": partial(peer.predict_proba, x),
            "predict": partial(peer.predict, x),
        }
        job.methods("LogisticFit", "scikit-learn", **calls)


def anomaly() -> None:
    for name, x in [
        ("iris", iris()),
        ("Fashion's scores", scores(20_000, 16)),
        ("Fashion", fashion_pixels()[:10_000]),
    ]:
        job = Job.of("anomaly", name, x)
        # With a share of contamination, the forest too scores rows to find its threshold.
        peer = IsolationForest(contamination=0.01, random_state=0)
        job.compare("fit", "fit_anomaly_detector", "isolation forest", timed(partial(peer.fit, x)))
        job.methods("AnomalyDetector", "isolation forest", score=partial(peer.score_samples, x))


def nce_by_regression(x: Array, ratio: float) -> tuple[float, float]:
    """The seconds of a Gaussian's NCE as a logistic regression, and of its sandwich, in NumPy."""
    state: dict[str, Array] = {}

    def fit() -> None:
        white = (x - x.mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(np.cov(x.T))).T
        noise = np.random.default_rng(0).standard_normal((int(ratio * len(x)), x.shape[1]))
        points = np.concatenate([white, noise])
        left, right = np.triu_indices(x.shape[1])
        state["features"] = np.column_stack([points, points[:, left] * points[:, right]])
        state["y"] = np.arange(len(points)) < len(x)
        peer = LogisticRegression(C=np.inf, tol=1e-6).fit(state["features"], state["y"])
        state["p"] = expit(peer.decision_function(state["features"]))

    def sandwich() -> Any:
        p = state["p"][:, None]
        curved, scored = (
            w * state["features"] for w in (np.sqrt(p - p * p), state["y"][:, None] - p)
        )
        inverse = np.linalg.inv(curved.T @ curved)
        return inverse @ (scored.T @ scored) @ inverse

    return timed(fit), timed(sandwich)


def estimators() -> None:
    for name, x in [
        ("iris", iris()),
        ("Fashion's scores", scores(10_000, 4)),
        ("normal", np.random.default_rng(0).standard_normal((10_000, 44))),
    ]:
        job = Job.of("estimators", name, x)
        fit, sandwich = nce_by_regression(x, job.ours["noise ratio"])
        for call in ("fit_nce", "train_nce", "fit_conditional_nce", "fit_ranking_nce"):
            job.compare(call, call, "scikit-learn", fit)
        job.compare("infer", "infer", "NumPy", sandwich)
        peer = multivariate_normal(x.mean(axis=0), np.cov(x.T))
        job.methods("NceFit", "SciPy", log_density=partial(peer.logpdf, x))
        if len(x) == 10_000:
            expect(job.ours["train_nce"] <= 2 * job.ours["fit_nce"], f"train_nce on {job.label}")
            expect(job.ours["infer"] <= job.ours["fit_nce"], f"infer on {job.label}")


def network(x: Array, y: Array, width: tuple[int, ...]) -> tuple[float, Any]:
    """The seconds of a classifier of x against y, and the classifier."""
    peer = MLPClassifier(width, early_stopping=True, random_state=0)
    labels = np.arange(len(x) + len(y)) < len(x)
    return timed(partial(peer.fit, np.concatenate([x, y]), labels)), peer


def log_odds(classifier: Any, x: Array) -> Array:
    return np.asarray(np.diff(np.log(classifier.predict_proba(x) + 1e-12))[:, 0])


def neural() -> None:
    rows = scores(30_000, 2).astype(np.float32)
    fresh = rows[20_000:]
    noise = multivariate_normal(rows.mean(axis=0), np.cov(rows.T), seed=0)
    times = []
    for x in (rows[:100], rows[:20_000]):
        job = Job.of("neural", "Fashion's scores", x, write_matrix("fresh", fresh))
        time, peer = network(x, noise.rvs(len(x)).astype(np.float32), (64,) * 4)
        # The classifier's density is normalised by importance sampling, as the library's is.
        log_z = np.log(np.exp(log_odds(peer, noise.rvs(100_000))).mean())
        theirs = (log_odds(peer, fresh) + noise.logpdf(fresh)).mean() - log_z
        quality = f"{job.ours['fit quality']:.3f} / {theirs:.3f}"
        job.compare("fit", "fit_neural_density", "MLPClassifier", time, quality, 0)
        job.rows = len(fresh)
        job.methods("NeuralDensity", "MLPClassifier", log_density=partial(log_odds, peer, fresh))
        times.append(job.ours["fit"])
    expect(times[0] <= times[1] / 10, "a neural density of 100 rows in a tenth of the time")


def ratio() -> None:
    for rows, columns in [(500, 2), (10_000, 16)]:
        x, y = np.random.default_rng(0).standard_normal((2, rows, columns))
        x[:, 0] += 2
        job = Job.of("ratio", "normal, KL = 2", x, write_matrix("y", y))
        time, peer = network(x, y, (64, 64))
        quality = f"{job.ours['fit quality']:.2f} / {log_odds(peer, x).mean():.2f}"
        job.compare("fit", "fit_density_ratio", "MLPClassifier", time, quality)
        job.methods("DensityRatioFit", "MLPClassifier", log_ratio=partial(log_odds, peer, x))


def kraskov(x: Array, neighbors: int = 3) -> float:
    """The first estimator of Kraskov, Stögbauer and Grassberger (2004), for the two halves."""
    radii = KDTree(x).query(x, [neighbors + 1], p=np.inf, workers=-1)[0][:, 0] * (1 - 1e-12)
    counts = (
        KDTree(half).query_ball_point(half, radii, p=np.inf, return_length=True, workers=-1)
        for half in np.hsplit(x, 2)
    )
    return float(digamma(neighbors) + digamma(len(x)) - sum(digamma(c).mean() for c in counts))


def information() -> None:
    times = []
    for half in (2, 20):
        x, y = np.random.default_rng(0).standard_normal((2, 10_000, half))
        correlation = np.sqrt(1 - np.exp(-2 / half))
        pairs = np.column_stack([x, correlation * x + np.sqrt(1 - correlation**2) * y])
        job = Job.of("information", "normal, I = 1", pairs)
        quality = f"{job.ours['fit quality']:.2f} / {kraskov(pairs):.2f}"
        job.compare("fit", "mutual_information", "KSG", timed(partial(kraskov, pairs)), quality)
        times.append(job.ours["fit"])
    expect(times[1] <= 5 * times[0], "mutual_information of 40 columns in 5 times that of 4")


def main() -> None:
    warnings.simplefilter("ignore")  # The peers warn whenever they run out of iterations.
    print(f"{hardware('scikit-learn', 'scipy')}, faiss {faiss.__version__}")
    print_header("Call", "Data", "ms", "Peer", "Speed-up", "Quality", "One row, µs (batch rows)")
    families = [pca, kmeans, dbscan, ica, mixture, logistic, anomaly]
    families += [estimators, neural, ratio, information]
    for family in families:
        if family.__name__ in sys.argv or len(sys.argv) == 1:
            family()
    fail_if_missed()


if __name__ == "__main__":
    main()
