"""Ten times the usual size, and more. The corpora are synthetic."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.harness import Figure, race, run_command
from rescorer import Rescorer

EXAMPLE = Path(__file__).parents[1] / "examples" / "lists.jsonl"


def measure(shared: Path) -> Iterator[Figure]:
    with TemporaryDirectory() as name, patch.dict(os.environ, RESCORER_CACHE=f"{name}/cache"):
        folder = Path(name)
        for millions in (1, 10):
            corpus = _corpus(folder / "corpus.txt", millions * 1_000_000)
            for context in ("none", "auto"):
                what = f"`train --context {context}`, {millions}M words"
                yield _timed(what, "train", corpus, "--context", context, "--out", folder / "model")

        yield from _large_arpa(corpus, folder)
        yield _very_large(folder)


def _large_arpa(corpus: Path, folder: Path) -> Iterator[Figure]:
    model, arpa = folder / "model", folder / "large.arpa"
    training = _timed(
        "A 5-gram of those", "train", corpus, "--context", "none", "--order", 5, "--out", model
    )
    lmplz = ["-o", 5, "-S", "4G", "--discount_fallback", "--text", corpus, "--arpa", arpa]
    yield training._replace(peer=_peer("lmplz", *lmplz))
    yield _timed("`export` of it", "export", "--model", model, "-o", arpa)
    with arpa.open() as lines:
        count = sum(int(next(lines).partition("=")[2] or 0) for _ in range(6))
    what = f"`rescore` with that ARPA file ({count / 1e6:.0f}M n-grams)"
    first = _timed(f"{what}, the first time", "rescore", EXAMPLE, "--model", arpa)
    yield first._replace(peer=_peer("build_binary", arpa, folder / "large.klm"))
    yield _timed(f"{what}, again", "rescore", EXAMPLE, "--model", arpa)


def _very_large(folder: Path) -> Figure:
    corpus, model = _natural_corpus(folder / "corpus.txt", 200_000_000), folder / "model"
    figure = _timed("", "train", corpus, "--context", "none", "--out", model)
    count = sum(Rescorer.load(model).lm.ngram.counts)
    return figure._replace(what=f"A trigram on 200M words ({count / 1e6:.0f}M n-grams)")


def _timed(what: str, *arguments: object) -> Figure:
    seconds, megabytes = run_command(*arguments)
    return Figure(what, f"{seconds:.1f} s, {megabytes:.0f} MB")


def _peer(program: str, *arguments: object) -> str:
    """KenLM's own programs are timed if they are on PATH."""
    if not shutil.which(program):
        return ""
    command = [program, *map(str, arguments)]
    (seconds,) = race(lambda: subprocess.run(command, capture_output=True, check=True), rounds=1)
    return f"`{program}` {seconds:.1f} s"


def _corpus(path: Path, words: int) -> Path:
    """Zipf's law over 100,000 words, in lines of 20."""
    weights = 1 / np.arange(3, 100_003)
    drawn = np.random.default_rng(0).choice(
        len(weights), (words // 20, 20), p=weights / weights.sum()
    )
    np.savetxt(path, drawn, fmt="w%d")
    return path


def _natural_corpus(path: Path, words: int) -> Path:
    """The same, but two words in three are one of the last word's few favourite successors, so
    that n-grams repeat about as they do in English."""
    random, weights = np.random.default_rng(0), 1 / np.arange(3, 100_003)
    by_chance = random.choice(len(weights), 1 << 24, p=weights / weights.sum())
    spellings = np.array([f"w{number}" for number in range(len(weights))], object)
    with path.open("w") as output:
        for _ in range(words // 1_000_000):
            drawn = by_chance[random.integers(len(by_chance), size=(20, 50_000))]
            for before, now in pairwise(drawn):
                favourite = by_chance[before * 128 + random.zipf(1.5, len(now)) % 128]
                np.copyto(now, favourite, where=random.random(len(now)) < 2 / 3)
            output.writelines(" ".join(line) + "\n" for line in spellings[drawn.T].tolist())
    return path
