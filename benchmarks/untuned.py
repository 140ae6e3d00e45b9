"""What a model with no training does to many recognizers, against each one's own answer."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.beams import HEARD, beams
from benchmarks.harness import Figure, records
from rescorer import Hypothesis, Record, Rescorer, train
from rescorer.engine.first_pass import by_source
from rescorer.evaluation.wer import word_errors
from rescorer.text.normalisation import normalise

_SOUNDS = {
    "names": "synthetic names",
    "numbers": "synthetic numbers",
    "languages": "five other languages, synthetic and untagged",
    "noise": "silence and noise",
    "read": "read speech",
    "hard": "hard read speech",
}
_IN_DOMAIN_WEIGHT = 0.5


class Set(NamedTuple):
    recognizer: str
    name: str
    records: Sequence[Record]
    normalisation: str | None = None


def lists(shared: Path, split: str) -> Iterator[Set]:
    """Whisper's beams come twice: without capitals and punctuation, less shows what they are."""
    yield Set("ESPnet", "`librispeech-nbest`", records(shared, "librispeech-nbest", split))
    yield Set("DSTC2", "`dstc2`", records(shared, "dstc2", split))
    yield Set("DSTC2", "`dstc2` lattices", records(shared, "dstc2", f"{split}.lattices"))
    for recognizer, sounds in HEARD.items():
        heard = []
        for sound in sounds:
            some = [replace(one, language=None) for one in beams(shared, recognizer, sound, split)]
            yield Set(recognizer, f"{recognizer}, {_SOUNDS[sound]}", some, "whisper")
            heard += some
        if recognizer.startswith("whisper"):
            name = f"{recognizer}, all of these in lower case"
            yield Set(recognizer, name, [_with(one, _bare) for one in heard], "whisper")


def other_kinds(shared: Path, split: str) -> Iterator[Set]:
    """The same lists, with their scores given in other ways."""
    for corpus in ("librispeech-nbest", "dstc2"):
        unscored = [_with(one, _unscored) for one in records(shared, corpus, split)]
        yield Set(corpus, f"`{corpus}`, with no scores", unscored)
    for recognizer, sounds in HEARD.items():
        heard = [one for sound in sounds for one in beams(shared, recognizer, sound, split)]
        unscored = [replace(_with(one, _unscored), language=None) for one in heard]
        yield Set(recognizer, f"{recognizer}, in lower case with no scores", unscored, "whisper")
        if recognizer == "wav2vec2":
            acoustic = [_with(one, _acoustic) for one in heard]
            yield Set(recognizer, f"{recognizer}, as acoustic scores", acoustic, "whisper")
    yield Set("DSTC2", "`dstc2`, in parts, with its domain's trigram", _in_parts(shared, split))


def measure(shared: Path) -> Iterator[Figure]:
    model = Rescorer.load()
    yield from (row(model, one) for one in (*lists(shared, "test"), *other_kinds(shared, "test")))
    lattices = records(shared, "pocketsphinx", "lattices")
    errors = word_errors(_references(lattices), [one.text for one in model.rescore_many(lattices)])
    yield Figure("`pocketsphinx` lattices", f"{errors.wer:.2%}", "60.9%")
    for corpus in ("earnings21", "primock57"):
        alone = [
            replace(one, hypotheses=heard, conversation=f"{source} {one.conversation}")
            for one in records(shared, corpus, "test")
            for source, heard in by_source(one.hypotheses).items()
        ]
        results = zip(alone, model.rescore_many(alone), strict=True)
        changed = sum(result.text != one.hypotheses[0].shown for one, result in results)
        yield Figure(f"`{corpus}`, each recognizer alone", f"{changed} of {len(alone):,} changed")


def row(model: Rescorer, of: Set) -> Figure:
    results = list(model.rescore_many(replace(one, top=1, explain=True) for one in of.records))
    own = [(one.explanation.first_pass or one.hypotheses[0]).text for one in results]
    cells = []
    for texts in ([one.text for one in results], own):
        counts = word_errors(_references(of.records), texts, normalisation=of.normalisation)
        rate = f"{counts.wer:.2%}, " if counts.words else ""
        cells.append(f"{rate}{counts.errors:,} errors")
    return Figure(of.name, *cells)


def _references(some: Sequence[Record]) -> list[str]:
    return [one.text or "" for one in some]


def _in_parts(shared: Path, split: str) -> list[Record]:
    """As from a decoder whose own LM knows the domain."""
    lm = train([one.text for one in records(shared, "dstc2", "train")], context="none")

    def in_parts(one: Hypothesis) -> Hypothesis:
        own = _IN_DOMAIN_WEIGHT * max(lm.score([one.text]).item(), -200.0)
        return Hypothesis(one.text, acoustic=one.score, lm=own)

    return [_with(one, in_parts) for one in records(shared, "dstc2", split)]


def _with(record: Record, change) -> Record:
    return replace(record, hypotheses=[change(one) for one in record.hypotheses])


def _bare(one: Hypothesis) -> Hypothesis:
    return Hypothesis(normalise(one.text), one.score)


def _unscored(one: Hypothesis) -> Hypothesis:
    return Hypothesis(normalise(one.text))


def _acoustic(one: Hypothesis) -> Hypothesis:
    return Hypothesis(one.text, acoustic=one.score)
