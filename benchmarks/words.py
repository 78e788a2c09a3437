"""Word vectors beside gensim's, and language models on the Penn Treebank.

Arguments pick among the parts: skip_gram, growth, treebank, softmax. It needs the reference data
and Debian's dict-gcide and wordnet-base, and fails if a target is missed.
"""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from scipy.stats import spearmanr

from support import (
    best_seconds,
    data_folder,
    expect,
    fail_if_missed,
    hardware,
    print_header,
    print_row,
    run,
    scratch_file,
    seconds,
)

FOLDER = (data_folder() or Path()) / "words"
OUTPUT = scratch_file("vectors")


@cache
def dictionaries() -> Path:
    path = scratch_file("corpus.txt")
    path.write_bytes(subprocess.check_output(["sh", FOLDER / "make_corpus.sh"]))
    return path


def fields(name: str) -> list[list[str]]:
    return [line.lower().split() for line in (FOLDER / name).read_text().splitlines()]


def quality(vectors: Any) -> list[float]:
    """The share of analogies among the 30,000 commonest words, and three rank correlations."""
    units = vectors.get_normed_vectors()[:30_000]
    questions = [words for words in fields("questions-words.txt") if words[0] != ":"]
    rows = np.array([[vectors.key_to_index.get(w, len(units)) for w in q] for q in questions])
    rows = rows[rows.max(axis=1) < len(units)]
    cosines = (units[rows[:, 1]] - units[rows[:, 0]] + units[rows[:, 2]]) @ units.T
    np.put_along_axis(cosines, rows[:, :3], -np.inf, axis=1)
    found = [float((cosines.argmax(axis=1) == rows[:, 3]).mean())]
    for name in ("wordsim353.txt", "simlex999.txt", "men3000.txt"):
        pairs = [(a, b, float(r)) for a, b, r in fields(name) if a in vectors and b in vectors]
        found.append(spearmanr([(vectors.similarity(a, b), r) for a, b, r in pairs])[0])
    return found


def skip_gram() -> None:
    print_header("Dimension", "Threads", "Million tokens/s", "gensim", "Times as fast")
    text = dictionaries()
    times, peers = {}, {}
    for dimension, threads, target in [(50, 2, 5), (100, 1, 8), (100, 2, 8), (300, 2, 5)]:
        ours = run("words", "vectors", text, dimension, threads, 0, OUTPUT)
        # From a file, gensim's threads do not wait for Python.
        peer = Word2Vec(vector_size=dimension, sg=1, workers=threads)
        peer.build_vocab(corpus_file=str(text))
        time = seconds(
            partial(peer.train, corpus_file=str(text), total_words=ours["tokens"], epochs=5)
        )
        times[dimension, threads], peers[dimension] = ours["seconds"], peer.wv
        rates = (5e-6 * ours["tokens"] / t for t in (ours["seconds"], time))
        print_row(dimension, threads, *rates, time / ours["seconds"])
        expect(time >= target * ours["seconds"], f"{target} times gensim at dimension {dimension}")
    expect(times[100, 1] >= 1.6 * times[100, 2], "two threads 1.6 times as fast as one")

    scores = []
    for seed in range(3):
        ours = run("words", "vectors", text, 100, 0, seed, OUTPUT)
        vectors = KeyedVectors.load_word2vec_format(f"{OUTPUT}.bin", binary=True)
        scores.append(quality(vectors))
    assert (KeyedVectors.load_word2vec_format(f"{OUTPUT}.txt").vectors == vectors.vectors).all()
    mean = np.mean(scores, axis=0)
    query = best_seconds(partial(peers[100].most_similar, "of"))
    print_header("", "Analogies", "WordSim", "SimLex", "MEN", "Nearest words, ms")
    print_row("unnorm", *mean, 1e3 * ours["query"])
    print_row("gensim", *quality(peers[100]), 1e3 * query)
    expect(bool((mean >= [0.22, 0.66, 0.41, 0.70]).all()), "the quality of word vectors")


def growth() -> None:
    """All lines against a tenth of them, which also has fewer words."""
    lines = dictionaries().read_text().splitlines(keepends=True)
    tenth = scratch_file("tenth.txt")
    tenth.write_text("".join(lines[::10]))
    print_header("Ten times the corpus", "Times as long")
    small, large = (
        min(run("words", "vectors", text, 100, 0, 0, OUTPUT)["seconds"] for _ in range(3))
        for text in (tenth, dictionaries())
    )
    print_row("word vectors", large / small)
    expect(large <= 11 * small, "word vectors of ten times the corpus in 11 times the time")
    test = FOLDER / "ptb.valid.txt"
    small, large = (
        run("words", "model", text, test, 0, 0, 0)["seconds"] for text in (tenth, dictionaries())
    )
    print_row("language model", large / small)
    expect(large <= 11 * small, "a language model of ten times the corpus in 11 times the time")


def on_treebank(after: int, negatives: int = 0, epochs: int = 0) -> dict[str, float]:
    files = FOLDER / "ptb.train.txt", FOLDER / "ptb.test.txt"
    return run("words", "model", *files, after, negatives, epochs)


def treebank() -> None:
    print_header("Task", "Training, s", "Perplexity", "First guess right")
    for task, after in [("next word", 0), ("missing word", 4)]:
        ours = on_treebank(after)
        print_row(task, ours["seconds"], f"{ours['perplexity']:.1f}", f"{ours['accuracy']:.1%}")
        expect(ours["accuracy"] >= 0.32 if after else ours["perplexity"] <= 138, f"the {task}")


def softmax() -> None:
    print_header("Three epochs", "A step, ms", "Perplexity")
    fits = {"NCE": on_treebank(0, epochs=3), "full softmax": on_treebank(0, 20_000, epochs=3)}
    steps = [1e3 * fit["seconds"] / fit["steps"] for fit in fits.values()]
    for (name, fit), step in zip(fits.items(), steps, strict=True):
        print_row(name, step, f"{fit['perplexity']:.1f}")
    expect(steps[1] >= 10 * steps[0], "a step 10 times as fast as the full softmax's")
    expect(fits["NCE"]["perplexity"] <= 1.03 * fits["full softmax"]["perplexity"], "its perplexity")


if __name__ == "__main__":
    if not FOLDER.exists():
        sys.exit("This benchmark needs the reference data: make benchmark DATA=folder.")
    print(hardware("gensim"))
    for part in (skip_gram, growth, treebank, softmax):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
    fail_if_missed()
