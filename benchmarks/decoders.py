"""What rescoring does to two real decoders on librispeech-audio.

Language models are fitted on train and weights on dev; every figure is on test. The first run
decodes dev and test, which takes about 20 minutes of one core.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.decoded import decoded
from benchmarks.harness import Figure, records
from rescorer import Rescorer, train, tune
from rescorer.evaluation.perplexity import perplexity
from rescorer.evaluation.significance import paired_gain
from rescorer.evaluation.wer import word_errors
from rescorer.records import Record

CORPUS = "librispeech-audio"


class Trial:
    """One decoder's output on dev and test."""

    def __init__(self, shared: Path, decoder: str) -> None:
        self.dev = [record for _, record in decoded(shared, decoder, "dev")]
        pairs = decoded(shared, decoder, "test")
        self.first_pass = [text for text, _ in pairs]
        self.test: list[Record] = [record for _, record in pairs]

    def rescored(self, model: Rescorer) -> list[str]:
        return [result.text for result in model.rescore_many(self.test)]

    def tuned(self, model: Rescorer) -> list[str]:
        return self.rescored(tune(model, self.dev))

    def compare(self, what: str, texts: list[str], baseline: list[str], label: str) -> Figure:
        """The interval resamples utterances: test has too few chapters to resample those."""
        (errors, words), (before, _) = self._counts(texts), self._counts(baseline)
        gain = paired_gain(before, errors, words, np.arange(len(words)))
        low, high = (100 * end for end in gain.interval or (0, 0))
        ours = f"{errors.sum() / words.sum():.2%} (gain {low:+.2f} to {high:+.2f}, 95%)"
        return Figure(what, ours, f"{before.sum() / words.sum():.2%} ({label})")

    def _counts(self, texts: list[str]) -> np.ndarray:
        pairs = zip(self.test, texts, strict=True)
        counts = [word_errors([record.text or ""], [text]) for record, text in pairs]
        return np.array([(one.errors, one.words) for one in counts]).T


def measure(shared: Path) -> Iterator[Figure]:
    corpus, dev, test = (records(shared, CORPUS, split) for split in ("train", "dev", "test"))
    built_in = Rescorer.load()
    adapted = train(corpus, dev, base="builtin", context="memory")
    with_prosody = train(corpus, dev, base="builtin", context="memory,prosody")
    ours, theirs = (perplexity(model, test).perplexity for model in (with_prosody, adapted))
    yield Figure(
        "Perplexity of the references with prosody", f"{ours:.1f}", f"{theirs:.1f} (without)"
    )

    for name, decoder in (("PocketSphinx lattices", "pocketsphinx"), ("Whisper beams", "whisper")):
        trial = Trial(shared, decoder)
        without = trial.tuned(adapted)
        for how, texts in (
            ("built-in model, untuned", trial.rescored(built_in)),
            ("built-in model, tuned", trial.tuned(built_in)),
            ("adapted to train, tuned", without),
        ):
            yield trial.compare(f"{name}, WER: {how}", texts, trial.first_pass, "decoder")
        if decoder == "pocketsphinx":  # Whisper's beams have no word times
            what = f"{name}, WER: adapted, with prosody, tuned"
            yield trial.compare(what, trial.tuned(with_prosody), without, "without prosody")
