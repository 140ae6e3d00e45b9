"""Fit the general judge of combinations: python -m fitting.combination SHARED

It learns from the train split of `earnings21` and the dev split of `primock57`. So that it holds
for other recognizers, it sees many subsets of theirs, some without times or an LM, some broken.
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
from msgspec.structs import replace
from sklearn.neural_network import MLPClassifier

from rescorer import Rescorer
from rescorer.combination.ballot import ballot_of, right_choices
from rescorer.combination.evidence import evidence_of
from rescorer.combination.judge import GENERAL_FILE
from rescorer.engine.combining import rows_of
from rescorer.formats import read_records
from rescorer.formats.recordings import joined
from rescorer.records import Hypothesis, Record

_SIZES = (2, 2, 3, 3, 3, 4, 5)
_LAYERS, _EPOCHS = (64, 32), ((2e-3, 6), (5e-4, 3), (1e-4, 2))  # learning rate, passes
_AGREED_SHARE = 0.2  # of the slots where all agree are used
_PASSAGE = 25  # sentences


def variants(records: Sequence[Record], random: Random) -> Iterator[Record]:
    """Sentences are seen alone, and joined into passages and whole recordings."""
    views = [records] * 4
    if records[0].conversation is not None:
        calls = [list(turns) for _, turns in groupby(records, lambda one: one.conversation)]
        passages = [one[at : at + _PASSAGE] for one in calls for at in range(0, len(one), _PASSAGE)]
        views = [records, [*map(_joined, passages)], [*map(_joined, calls)]]
    for view in views:
        for record in view:
            yield _varied(record, 6, view, random)
            yield _varied(record, random.choice(_SIZES), view, random)


def _joined(turns: Sequence[Record]) -> Record:
    sources = zip(*(turn.hypotheses for turn in turns), strict=True)
    hypotheses = [
        replace(
            joined([Record(hypotheses=[one]) for one in own]).hypotheses[0], source=own[0].source
        )
        for own in sources
    ]
    return Record(hypotheses=hypotheses, text=" ".join(turn.text for turn in turns))


def _varied(record: Record, size: int, others: Sequence[Record], random: Random) -> Record:
    heard = [_with_other_words(one, random) for one in random.sample(record.hypotheses, size)]
    luck, first = random.random(), heard[0]
    if luck < 0.08:
        stranger = random.choice(random.choice(others).hypotheses).text.split()
        share = random.uniform(0.2, 0.8)
        words = [
            random.choice(stranger or [""]) if random.random() < share else word
            for word in first.text.split()
        ]
        heard[0] = Hypothesis(" ".join(words), source=first.source)
    elif luck < 0.11:
        words = first.text.split()
        start = random.randrange(len(words) + 1)
        del words[start : start + random.randint(3, 30)]
        heard[0] = Hypothesis(" ".join(words), source=first.source)
    elif luck < 0.17 and size > 2:  # one source brings a list
        heard[1] = replace(heard[1], source=first.source)
    elif luck < 0.21 and size > 2:  # one recognizer under two names
        heard.append(replace(first, source="twin"))
    return replace(record, hypotheses=heard)


def _with_other_words(hypothesis: Hypothesis, random: Random) -> Hypothesis:
    """Lest having times or confidences should mark out one recognizer."""
    luck = random.random()
    if luck < 0.3 or not hypothesis.words:
        return replace(hypothesis, words=None)
    if luck < 0.5 and hypothesis.words[0].confidence is None:
        return replace(hypothesis, words=[replace(one, confidence=1.0) for one in hypothesis.words])
    return hypothesis


def examples(records: Sequence[Record]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, whether each choice is right, and its weight."""
    model, random, numbers = Rescorer.load(), Random(0), np.random.default_rng(0)
    found = []
    for record in variants(records, random):
        lm = model.lm if random.random() > 0.1 else None
        ballot = ballot_of(rows_of(record)[0], record.language)
        features, rivals = evidence_of(ballot, model.moment(record), lm)
        right = right_choices(ballot, record.text, record.language)
        agreed = rivals == np.arange(len(right))
        kept = ~agreed | (numbers.random(len(right)) < _AGREED_SHARE)
        weights = np.where(agreed, 1 / _AGREED_SHARE, 1.0)
        found.append((features[kept], right[kept], weights[kept]))
    features, right, weights = map(np.concatenate, zip(*found, strict=True))
    return features, right, weights


def fit(features: np.ndarray, right: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """The layers' weights and biases, in turn."""
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.05
    scaled = (features - mean) / spread
    network = MLPClassifier(_LAYERS, alpha=0.02, batch_size=512, random_state=0, warm_start=True)
    for rate, passes in _EPOCHS:
        network.set_params(learning_rate_init=rate, max_iter=passes).fit(scaled, right, weights)
    first = network.coefs_[0] / spread[:, None]
    layers = [(first, network.intercepts_[0] - mean @ first)]
    layers += zip(network.coefs_[1:], network.intercepts_[1:], strict=True)
    return [array.astype(np.float32) for layer in layers for array in layer]


def main(shared: Path) -> None:
    files = ("earnings21/train.jsonl.gz", "primock57/dev.jsonl.gz")
    sets = [examples(list(read_records(shared / "data" / file))) for file in files]
    np.savez(GENERAL_FILE, *fit(*map(np.concatenate, zip(*sets, strict=True))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
