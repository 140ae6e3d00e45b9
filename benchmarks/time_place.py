"""Roy et al.'s table on meetings and dinner parties, and the memory that a large corpus takes."""

import resource
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Figure, records
from rescorer.evaluation.perplexity import perplexity
from rescorer.records import Record
from rescorer.training.linear import fit_logistic
from rescorer.training.train import train
from tests.support import motion

Split = Sequence[Sequence[Record]]  # train, dev and test

PAPER: dict[str, Any] = {
    "smoothing": "witten-bell",
    "min_count": 6,
    "settings": {"time_place_recipe": "paper"},
}
CONTEXTS = {"spatial": "place", "temporal": "time", "spatiotemporal": "time,place"}
ORDERS = {1: "unigram", 2: "bigram", 3: "trigram"}


def measure(shared: Path) -> Iterator[Figure]:
    meetings = [
        [record for record in records(shared, "ami", split) if record.timestamp]
        for split in ("train", "dev", "test")
    ]
    parties = records(shared, "chime6", "all")
    first = [record for record in parties if record.conversation == parties[0].conversation]
    second = [record for record in parties if record.conversation != parties[0].conversation]
    rooms = {"spatial": "place"}
    for name, split, contexts in (
        ("AMI, random split", _at_random([r for part in meetings for r in part]), CONTEXTS),
        ("AMI, held-out meetings", meetings, CONTEXTS),
        ("CHiME-6, random split", _at_random(parties), rooms),
        ("CHiME-6, first party to second", _in_stretches(first, second), rooms),
        ("CHiME-6, second party to first", _in_stretches(second, first), rooms),
    ):
        for order in (1, 2):
            plain = _perplexity(split, "none", order, PAPER)
            for kind, context in contexts.items():
                yield _figure(
                    f"{name}: paper's {kind} {ORDERS[order]}",
                    _perplexity(split, context, order, PAPER),
                    plain,
                )
        for order in (1, 3):
            yield _figure(
                f"{name}: default {ORDERS[order]}",
                _perplexity(split, "time,place", order, {}),
                _perplexity(split, "none", order, {}),
            )
    yield from _noisy_sensors()
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        gigabytes, seconds = fresh.submit(_train_large).result()
    yield Figure(
        "Training on 2M synthetic words, 20K vocabulary, 487 regions: peak memory",
        f"{gigabytes:.2f} GB, in {seconds:.0f} s",
    )


def _noisy_sensors() -> Iterator[Figure]:
    """Any 5 of a place's 10 regions fire, among 487. The peer is a logistic model of them."""

    def columns(corpus: list[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
        said = [one["text"].endswith(motion.WORDS[0]) for one in corpus]
        return np.array([[*one["regions"], 1] for one in corpus]), np.array(said)

    for name, size, stray, usual in (("clean", 1500, 0, 1.0), ("noisy", 3000, 3, 0.8)):
        fitted = list(motion.utterances(size, 11, stray=stray, usual=usual))
        dev = list(motion.utterances(size // 4, 12, stray=stray, usual=usual))
        trials = list(motion.utterances(400, 13, stray=stray))
        wrong = motion.wrong_choices(train(fitted, dev, context="place"), trials)
        regions, said = columns(trials)
        linear = np.count_nonzero((regions @ fit_logistic(*columns(fitted)) > 0) != said)
        yield Figure(f"Synthetic sensors, {name}: wrong words in 400", str(wrong), str(linear))


def _at_random(corpus: Sequence[Record]) -> Split:
    """A quarter of the utterances for test, as in the paper, and a tenth for dev."""
    part = np.searchsorted([0.65, 0.75], np.random.default_rng(0).random(len(corpus)))
    return [[corpus[index] for index in np.flatnonzero(part == number)] for number in range(3)]


def _in_stretches(training: Sequence[Record], other: Sequence[Record]) -> Split:
    """The other party is cut into ten stretches, which go to dev and to test in turn."""
    side = np.arange(len(other)) * 10 // len(other) % 2
    return [training, *([other[index] for index in np.flatnonzero(side == n)] for n in (0, 1))]


def _perplexity(split: Split, context: str, order: int, options: dict[str, Any]) -> float:
    model = train(split[0], split[1], order=order, context=context, **options)
    return perplexity(model, split[2]).perplexity


def _figure(what: str, ours: float, plain: float) -> Figure:
    return Figure(what, f"{ours:.2f} ({ours / plain - 1:+.1%})", f"{plain:.2f}")


def _train_large() -> tuple[float, float]:
    began = time.process_time()
    train(_large_corpus(640_000, 0), _large_corpus(10_000, 1), context="time,place")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, time.process_time() - began


def _large_corpus(utterances: int, seed: int) -> Iterator[Record]:
    """Of the paper's shape: three words to an utterance, some of them owed to hour and region."""
    rng, vocabulary, regions = np.random.default_rng(seed), 20_000, 487
    zipf = 1 / np.arange(1, vocabulary + 1)
    for _ in range(utterances // 100):
        hour, centre = rng.integers(24), rng.integers(regions)
        day = np.datetime64("2026-01-01") + rng.integers(488)
        words = rng.choice(vocabulary, (100, 4), p=zipf / zipf.sum())
        words[:, 0] = (words[:, 0] + 50 * (hour // 3) + 7 * (centre // 20)) % vocabulary
        for number, said in enumerate(words):
            motion = np.zeros(regions)
            motion[(centre + rng.integers(10, size=6)) % regions] = 1
            yield Record(
                text=" ".join(f"w{word}" for word in said[: 3 + (number % 7 == 0)]),
                timestamp=f"{day}T{hour:02}:{number // 2:02}:00",
                regions=motion.tolist(),
            )
