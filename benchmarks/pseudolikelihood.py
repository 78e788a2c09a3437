"""Fits in many variables against pseudo-likelihood in scikit-learn and NumPy.

It fails if a target is missed. Each function that prints a table returns the targets it missed.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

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

Array: TypeAlias = NDArray[Any]

ROWS = 2000
SITES = 20
STATES = 21


def ours(task: str, x: Array) -> tuple[float, Array]:
    """The seconds and the parameters of a task of pseudolikelihood.cpp."""
    output = scratch_file(task)
    seconds = run("pseudolikelihood", task, write_matrix("x", x), output)["seconds"]
    return seconds, read_matrix(output)[:, 0]


def peer(fit: Callable[[], Array]) -> tuple[float, Array]:
    """The seconds and the parameters of a peer, on one thread or on all, whichever is faster."""
    results: list[Array] = []
    times = []
    for threads in (1, None):
        with threadpool_limits(threads):
            times.append(best_seconds(lambda: results.append(fit()), runs=2))
    return min(times), results[-1]


def rmse(found: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((found - truth) ** 2)))


def spin_chain(spins: int, coupling: float) -> Array:
    """Without a field, each spin agrees with the one before it independently."""
    chances = np.r_[0.5, np.full(spins - 1, expit(2 * coupling))]
    agrees = np.random.default_rng(0).random((ROWS, spins)) < chances
    return np.cumprod(np.where(agrees, 1.0, -1.0), axis=1)


def spin_glass(spins: int) -> tuple[Array, Array]:
    """Rows from Gibbs chains of their own, and the couplings, which are weak enough to mix."""
    random = np.random.default_rng(0)
    couplings = np.triu(random.normal(0, 0.5 / np.sqrt(spins), (spins, spins)), 1)
    couplings += couplings.T
    x = np.zeros((ROWS, spins), order="F")
    for i in list(range(spins)) * 100:
        x[:, i] = np.where(random.random(ROWS) < expit(2 * x @ couplings[i]), 1, -1)
    return x, couplings[np.triu_indices(spins, 1)]


def angle_chain(angles: int, concentration: float) -> tuple[Array, Array]:
    """Rows and parameters of angle_chain in the tests' support, here without lags."""
    concentrations = np.r_[0.5, np.full(angles - 1, concentration)]
    steps = np.random.default_rng(0).vonmises(0, concentrations, (ROWS, angles))
    x = (np.cumsum(steps, axis=1) + np.pi) % (2 * np.pi) - np.pi
    return x, np.r_[0.5, np.tile([concentration, 0], angles - 1)]


def potts_chain() -> Array:
    """A chain in which equal neighbours have the weight exp(2.5)."""
    random = np.random.default_rng(0)
    weights = np.r_[np.exp(2.5), np.ones(STATES - 1)]
    steps = random.choice(STATES, (ROWS, SITES), p=weights / weights.sum())
    steps[:, 0] = random.integers(STATES, size=ROWS)
    return (np.cumsum(steps, axis=1) % STATES).astype(float)


def regress_on_neighbors(x: Array, joined: Array) -> Array:
    """IsingModel's parameters from a regression of each spin, with the two of an edge averaged."""
    fields = np.zeros(len(joined))
    couplings = np.zeros(joined.shape)
    for i, neighbors in enumerate(joined):
        fit = LogisticRegression(C=np.inf).fit(x[:, neighbors], x[:, i])
        fields[i] = fit.intercept_[0] / 2
        couplings[i, neighbors] = fit.coef_[0] / 2
    return np.r_[fields, (couplings + couplings.T)[np.triu(joined)] / 2]


class PottsPseudolikelihood:
    """Over all pairs, with PottsModel's order of parameters, and its prior counted twice."""

    def __init__(self, x: Array) -> None:
        self.first, self.second = np.triu_indices(SITES, 1)
        self.size = SITES * STATES
        # A column for each sample, so that sums over states run along contiguous rows.
        states = np.arange(STATES)[:, None]
        self.one_hot = (x.T[:, None] == states).reshape(self.size, -1).astype(float, order="C")

    def tables(self, theta: Array) -> Array:
        return theta[self.size :].reshape(-1, STATES, STATES)

    def loss(self, theta: Array) -> tuple[float, Array]:
        """The mean over rows of the sum over sites, and its gradient."""
        blocks = np.zeros((SITES, STATES, SITES, STATES))
        blocks[self.first, :, self.second] = self.tables(theta)
        upper = blocks.reshape(self.size, self.size)
        logits = (upper + upper.T) @ self.one_hot
        logits += theta[: self.size, None]
        by_site = logits.reshape(SITES, STATES, -1)
        by_site -= by_site.max(axis=1, keepdims=True)
        observed = np.vdot(logits, self.one_hot)
        totals = np.exp(by_site, out=by_site).sum(axis=1, keepdims=True)
        by_site /= totals
        residuals = np.subtract(logits, self.one_hot, out=logits)
        products = residuals @ self.one_hot.T
        by_table = (products + products.T).reshape(blocks.shape)[self.first, :, self.second]
        gradient = np.r_[residuals.sum(axis=1), by_table.ravel()] + 2 * theta
        return (np.log(totals).sum() - observed + theta @ theta) / ROWS, gradient / ROWS

    def fit(self) -> Array:
        start = np.zeros(self.size + len(self.first) * STATES**2)
        return minimize(self.loss, start, jac=True, method="L-BFGS-B").x

    def pair_scores(self, theta: Array) -> Array:
        """The norm of each centred table, less the average product of Dunn and others (2008)."""
        tables = self.tables(theta)
        tables = tables - tables.mean(axis=1, keepdims=True)
        tables -= tables.mean(axis=2, keepdims=True)
        norms = np.zeros((SITES, SITES))
        norms[self.first, self.second] = np.linalg.norm(tables, axis=(1, 2))
        norms += norms.T
        return norms - np.outer(norms.sum(axis=0), norms.sum(axis=0)) / norms.sum()


def contacts_found(scores: Array) -> int:
    """How many of the SITES − 1 pairs with the highest scores are neighbours in the chain."""
    first, second = np.triu_indices(SITES, 1)
    highest = np.argsort(-scores[first, second])[: SITES - 1]
    return int(np.sum(second[highest] - first[highest] == 1))


def compare_spins() -> list[str]:
    chain = spin_chain(100, 0.5)
    chain_truth = np.r_[np.zeros(100), np.full(99, 0.5)]
    adjacent = np.abs(np.subtract.outer(np.arange(100), np.arange(100))) == 1
    glass, couplings = spin_glass(50)
    angles, angle_truth = angle_chain(100, 3)
    chain_seconds, chain_found = peer(lambda: regress_on_neighbors(chain, adjacent))
    glass_seconds, glass_found = peer(lambda: regress_on_neighbors(glass, ~np.eye(50, dtype=bool)))
    glass_truth = np.r_[np.zeros(50), couplings]

    missed = []
    print_header("fit_pseudolikelihood", "ms", "scikit-learn, ms", "Speed-up", "RMSE")
    for name, task, x, truth, peer_seconds, peer_found in [
        ("chain of 100 spins", "chain", chain, chain_truth, chain_seconds, chain_found),
        ("all pairs of 50 spins", "pairs", glass, glass_truth, glass_seconds, glass_found),
    ]:
        seconds, found = ours(task, x)
        errors = f"{rmse(found, truth):.4f} / {rmse(peer_found, truth):.4f}"
        print_row(name, 1e3 * seconds, 1e3 * peer_seconds, peer_seconds / seconds, errors)
        if peer_seconds < 5 * seconds:
            missed.append(f"fit_pseudolikelihood, {name}: 5 times as fast as scikit-learn")

    print_header("fit_nce", "ms", "Over scikit-learn's time on 100 spins", "RMSE")
    for name, task, x, truth in [
        ("chain of 100 spins", "chain_nce", chain, chain_truth),
        ("chain of 100 angles", "angles_nce", angles, angle_truth),
    ]:
        seconds, found = ours(task, x)
        print_row(name, 1e3 * seconds, seconds / chain_seconds, rmse(found, truth))
        if seconds > 20 * chain_seconds:
            missed.append(f"fit_nce, {name}: at most 20 times scikit-learn's time")
    return missed


def compare_potts() -> list[str]:
    x = potts_chain()
    rival = PottsPseudolikelihood(x)
    peer_seconds, peer_found = peer(rival.fit)
    seconds, found = ours("potts", x)
    contacts = contacts_found(read_matrix(scratch_file("potts_scores")))
    print_header("Potts", "ms", "NumPy, ms", "Speed-up", f"Contacts of {SITES - 1}", "NumPy's loss")
    print_row(
        f"all pairs of {SITES} sites × {STATES} states",
        1e3 * seconds,
        1e3 * peer_seconds,
        peer_seconds / seconds,
        f"{contacts} / {contacts_found(rival.pair_scores(peer_found))}",
        f"{rival.loss(found)[0]:.5f} / {rival.loss(peer_found)[0]:.5f}",
    )
    met = {
        "Potts: all contacts": contacts == SITES - 1,
        "Potts: 3 times as fast as NumPy": peer_seconds >= 3 * seconds,
    }
    return [target for target, is_met in met.items() if not is_met]


def compare_sweeps() -> list[str]:
    seconds = run("pseudolikelihood", "sweeps")
    missed = []
    print_header("A sweep of a sparse graph", "100 variables, ms", "1,000 variables, ms", "Ratio")
    for model in ("IsingModel", "formula"):
        small, large = seconds[f"{model} 100"], seconds[f"{model} 1000"]
        print_row(model, 1e3 * small, 1e3 * large, large / small)
        if large > 12 * small:
            missed.append(f"{model}: a sweep of 1,000 variables costs at most 12 times one of 100")
    return missed


if __name__ == "__main__":
    print(f"{hardware('scikit-learn', 'numpy', 'scipy')}. Pairs are unnorm / the peer.")
    if misses := compare_spins() + compare_potts() + compare_sweeps():
        sys.exit("\n  ".join(["Missed targets:", *misses]))
