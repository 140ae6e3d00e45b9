"""Word error rates on test, with everything fitted on train and chosen on dev."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, race, records, wer
from rescorer import Record, Rescorer, train, tune

PLAIN = {"reranker": False}


def measure(shared: Path) -> Iterator[Figure]:
    yield from _dstc2(shared)
    corpus, dev, test = (records(shared, "librispeech-nbest", s) for s in ("train", "dev", "test"))
    peer = "KenLM 16.32%"
    yield _row("`librispeech-nbest`, built-in model, tuned", tune(Rescorer.load(), dev), test, peer)
    yield _row(
        "`librispeech-nbest`, `--base builtin`", train(corpus, dev, base="builtin"), test, peer
    )


def _row(what: str, model: Rescorer, test: Sequence[Record], peer: str) -> Figure:
    return Figure(what, f"{wer(test, model.rescore_many(test)):.2%}", peer)


def _dstc2(shared: Path) -> Iterator[Figure]:
    splits = ("train", "dev", "test", "dev.lattices", "test.lattices")
    corpus, dev, test, dev_lattices, lattices = (records(shared, "dstc2", s) for s in splits)
    for what, options in [
        ("trigram", {"context": "none", "settings": PLAIN}),
        ("all contexts", {"settings": PLAIN}),
        ("default training", {}),
        ("`--corrections`", {"settings": {"corrections": True}}),
        ("`--corrections --neural`", {"settings": {"corrections": True, "neural": True}}),
    ]:
        model = train(corpus, dev, **options)
        yield _row(f"`dstc2`, {what}", model, test, "KenLM 27.32%")
        if "neural" not in what:
            tuned = tune(model, dev_lattices)
            yield _row(f"`dstc2` lattices, {what}", tuned, lattices, "KenLM 30.42%")
        if not options:
            error = f"{_calibration_error(model, test):.3f}"
            yield Figure("`dstc2`, calibration error of the top confidence", error)
    (seconds,) = race(lambda: list(model.rescore_many(test[:1000])), rounds=2)
    yield Figure("A 10-best list with that last model", f"{seconds:.2f} ms")

    few = corpus[:200]
    for what, given in (("with dev", dev), ("and no dev", None)):
        plain = train(few, given, context="none", settings=PLAIN)
        baseline = f"a tuned trigram {wer(test, plain.rescore_many(test)):.2%}"
        yield _row(f"`dstc2`, 200 records {what}", train(few, given), test, baseline)


def _calibration_error(model: Rescorer, test: Sequence[Record]) -> float:
    """Over ten equal bins: the mean gap between confidence and how often the text is right."""
    results = list(model.rescore_many(test))
    confidence = np.array([result.hypotheses[0].confidence for result in results])
    right = np.array([result.text == one.text for result, one in zip(results, test, strict=True)])
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(test)
