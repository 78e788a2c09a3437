"""Flows, autoencoders and nonlinear ICA: their quality beside simple rivals, and speed beside JAX.

`networks.py speed`, `quality` or `sources` runs one part.
"""

import os
import subprocess
import sys
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from support import (
    best_seconds,
    expect,
    fail_if_missed,
    fashion_components,
    fashion_pixels,
    hardware,
    print_header,
    print_row,
    run,
    write_matrix,
)

BATCH = 256
FLOW_WIDTH = 384  # what fit_flow chooses for this data


def split(method: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """The training and test rows: pixels for autoencoders, and 16 components for densities."""
    if method in ("autoencoder", "vae"):
        return fashion_pixels()[:60_000], fashion_pixels()[60_000:]
    scores = fashion_components(16)
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    return scores[:50_000], scores[-10_000:]


def ours(method: str, epochs: int, threads: int = 0) -> dict[str, float]:
    training, test = split(method)
    files = write_matrix("training", training), write_matrix("test", test)
    return run("networks", method, *files, epochs, threads)


def jax_epoch_seconds(method: str, batch: int) -> float:
    """The same networks, with ReLU for SiLU, in one jitted step."""
    import jax
    import jax.numpy as jnp

    random = np.random.default_rng(0)

    def layers_of(*widths: int) -> Any:
        return [
            (jnp.asarray(random.standard_normal((a, b)) / a**0.5, jnp.float32), jnp.zeros(b))
            for a, b in pairwise(widths)
        ]

    def apply(layers: Any, values: Any) -> Any:
        for weights, biases in layers[:-1]:
            values = jax.nn.relu(values @ weights + biases)
        return values @ layers[-1][0] + layers[-1][1]

    def squared_error(nets: Any, rows: Any, _key: Any) -> Any:
        return ((apply(nets[1], apply(nets[0], rows)) - rows) ** 2).mean()

    def negative_elbo(nets: Any, rows: Any, key: Any) -> Any:
        for_bits, for_code = jax.random.split(key)
        bits = jax.random.bernoulli(for_bits, rows).astype(jnp.float32)
        mean, log_variance = jnp.split(apply(nets[0], bits), 2, axis=1)
        code = mean + jnp.exp(log_variance / 2) * jax.random.normal(for_code, mean.shape)
        odds = apply(nets[1], code)
        divergence = (mean**2 + jnp.exp(log_variance) - 1 - log_variance).sum() / 2
        return ((jax.nn.softplus(odds) - bits * odds).sum() + divergence) / batch

    hidden = 1 + np.arange(FLOW_WIDTH) * 15 // FLOW_WIDTH
    degrees = [np.arange(1, 17), hidden, hidden, hidden, np.arange(480) // 30]
    masks = [jnp.asarray(a[:, None] <= b, jnp.float32) for a, b in pairwise(degrees)]

    def flow_loss(nets: Any, rows: Any, _key: Any) -> Any:
        masked = [(w * mask, b) for (w, b), mask in zip(nets[0], masks, strict=True)]
        odds, mean, sharp = jnp.split(apply(masked, rows).reshape(-1, 16, 30), 3, axis=2)
        terms = sharp - ((rows[..., None] - mean) * jnp.exp(sharp)) ** 2 / 2
        return -jax.nn.logsumexp(jax.nn.log_softmax(odds) + terms, axis=2).sum() / batch

    loss, start = {
        "autoencoder": (squared_error, [layers_of(784, 256, 16), layers_of(16, 256, 784)]),
        "vae": (negative_elbo, [layers_of(784, 256, 32), layers_of(16, 256, 784)]),
        "flow": (flow_loss, [layers_of(16, FLOW_WIDTH, FLOW_WIDTH, FLOW_WIDTH, 480)]),
    }[method]

    def step(state: Any, data: Any) -> Any:
        nets, mean, square, key = state
        key, for_rows, for_loss = jax.random.split(key, 3)
        rows = data[jax.random.randint(for_rows, (batch,), 0, len(data))]
        gradient = jax.grad(loss)(nets, rows, for_loss)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, square, gradient)
        nets = jax.tree.map(lambda p, m, s: p - 1e-3 * m / (jnp.sqrt(s) + 1e-8), nets, mean, square)
        return nets, mean, square, key

    data = jnp.asarray(split(method)[0])
    jitted = jax.jit(step, donate_argnums=0)
    zeros = [jax.tree.map(jnp.zeros_like, start) for _ in range(2)]
    state = (start, *zeros, jax.random.key(0))

    def epoch() -> None:
        nonlocal state
        for _ in range(len(data) // batch):
            state = jitted(state, data)
        jax.block_until_ready(state)

    return best_seconds(epoch, runs=4)


def speed() -> None:
    print_header("An epoch of", "Cores", "unnorm, s", "JAX, s", "Ratio", "JAX, batches of 100")
    for method in ("autoencoder", "vae", "flow"):
        for cores in sorted({1, min(2, len(os.sched_getaffinity(0)))}):
            # In a process of its own, since JAX sizes its pool of threads once.
            command = [sys.executable, __file__, method, str(cores)]
            peer, smaller = map(float, subprocess.check_output(command, text=True).split())
            own = ours(method, 6, cores)["epoch"]
            print_row(method, cores, own, peer, peer / own, smaller)
            expect(peer / own >= 1.5, f"an epoch of the {method} on {cores} cores")


def quality() -> None:
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    training, test = split("flow")
    print_header("Density", "Test log-density", "Seconds")
    for count in (1, 128):
        mixture = GaussianMixture(count, random_state=0)
        time = best_seconds(lambda m=mixture: m.fit(training), runs=1)  # type: ignore[misc]
        print_row(f"scikit-learn's mixture of {count}", f"{mixture.score(test):.2f}", time)
    flow, density = ours("flow", 0), ours("density", 0)
    normalised = density["score"] - np.log(density["integral"])
    print_row("`fit_flow`", f"{flow['score']:.2f}", flow["seconds"])
    print_row("the neural density's base", f"{density['base']:.2f}", "")
    print_row("`fit_neural_density`", f"{normalised:.2f}", density["seconds"])
    print(f"\nThe neural density integrates to {density['integral']:.3f}.")
    expect(flow["score"] >= -6.2, "the flow's log-density")
    expect(normalised > max(flow["score"], -5.8), "the neural density's log-density")

    training, test = split("vae")
    pca = PCA(16).fit(training)
    plain, vae = ours("autoencoder", 10), ours("vae", 10)
    shares = training.mean(axis=0).clip(1e-6)
    independent = (test @ np.log(shares) + (1 - test) @ np.log1p(-shares)).mean()
    linear = float(((pca.inverse_transform(pca.transform(test)) - test) ** 2).mean())
    print_header("Method", "Measure", "Value", "Seconds")
    print_row("PCA", "error of a pixel", linear, "")
    print_row("`fit_autoencoder`", "error of a pixel", plain["score"], plain["seconds"])
    print_row("independent pixels", "log-likelihood", f"{independent:.1f}", "")
    print_row("`fit_vae`", "ELBO", f"{vae['score']:.1f}", vae["seconds"])
    print_row("`fit_vae`", "log-likelihood, 256 draws", f"{vae['likelihood']:.1f}", "")
    expect(plain["score"] <= 0.012, "the autoencoder's error")
    expect(vae["score"] >= -244, "the VAE's ELBO")


def sources() -> None:
    print_header("Leaky ReLUs", "`fit_ica`, squared", "`fit_nonlinear_ica`", "Seconds")
    for bends, target in ((1, 0.98), (3, 0.93)):
        runs = [run("networks", "sources", bends, seed) for seed in range(10)]
        linear, found, time = ([r[key] for r in runs] for key in ("linear", "nonlinear", "seconds"))
        spans = (f"{min(values):.3f} to {max(values):.3f}" for values in (linear, found))
        print_row(bends, *spans, float(np.mean(time)))
        expect(min(found) >= target, f"the sources behind {bends} leaky ReLUs")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[2])])
        print(*(jax_epoch_seconds(sys.argv[1], batch) for batch in (BATCH, 100)))
    else:
        print(hardware("jax", "scikit-learn"))
        for part in (speed, quality, sources):
            if sys.argv[1:] in ([], [part.__name__]):
                part()
        fail_if_missed()
