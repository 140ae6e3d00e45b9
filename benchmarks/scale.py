"""Ten times the usual size, and the very first run. The corpora are synthetic."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.harness import Figure, run_command

EXAMPLE = Path(__file__).parents[1] / "examples" / "lists.jsonl"


def measure(shared: Path) -> Iterator[Figure]:
    with TemporaryDirectory() as name, patch.dict(os.environ, RESCORER_CACHE=f"{name}/cache"):
        folder = Path(name)
        with patch.dict(os.environ, NUMBA_CACHE_DIR=f"{name}/kernels"):
            yield _timed(
                "First `rescore` ever: compiling, and converting the model", "rescore", EXAMPLE
            )
            yield _timed("The same command again", "rescore", EXAMPLE)
        for millions in (1, 10):
            corpus = _corpus(folder / "corpus.txt", millions * 1_000_000)
            for context in ("none", "auto"):
                what = f"`train --context {context}`, {millions}M words"
                yield _timed(what, "train", corpus, "--context", context, "--out", folder / "model")

        run_command("train", corpus, "--context", "none", "--order", 5, "--out", folder / "model")
        arpa = folder / "large.arpa"
        yield _timed(
            "`export` of a 5-gram of those", "export", "--model", folder / "model", "-o", arpa
        )
        with arpa.open() as lines:
            count = sum(int(next(lines).partition("=")[2] or 0) for _ in range(6))
        what = f"`rescore` with that ARPA file ({count / 1e6:.0f}M n-grams)"
        yield _timed(f"{what}, the first time", "rescore", EXAMPLE, "--model", arpa)
        yield _timed(f"{what}, again", "rescore", EXAMPLE, "--model", arpa)


def _timed(what: str, *arguments: object) -> Figure:
    seconds, megabytes = run_command(*arguments)
    return Figure(what, f"{seconds:.1f} s, {megabytes:.0f} MB")


def _corpus(path: Path, words: int) -> Path:
    """Zipf's law over 100,000 words, in lines of 20."""
    weights = 1 / np.arange(3, 100_003)
    drawn = np.random.default_rng(0).choice(
        len(weights), (words // 20, 20), p=weights / weights.sum()
    )
    np.savetxt(path, drawn, fmt="w%d")
    return path
