"""ESPnet2's decoding directory: `1best_recog/`, `2best_recog/`..., each with `text` and `score`."""

import re
from collections.abc import Iterator
from pathlib import Path

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Utterance, as_records, read_score
from rescorer.formats.source import Source, natural_order, visible_files
from rescorer.records import Record

READS_DIRECTORIES = True

_TENSOR = re.compile(r"tensor\(\[?([^,\])]*)[^)]*\)")


def read(source: Source) -> Iterator[Record]:
    if source.path is None:
        raise InputError(
            f"{source}: ESPnet's output is a directory; give that to `rescorer rescore`, "
            "or send each list as a record's `hypotheses`"
        )
    jobs = {
        str(file.parent.parent)
        for file in visible_files(source.path)
        if file.parent.name == "1best_recog"
    }
    if not jobs:
        raise InputError(f"{source}: expected a directory that holds 1best_recog/")
    for job in sorted(jobs, key=natural_order):
        yield from as_records(source, _utterances(Path(job)))


def _utterances(job: Path) -> Iterator[Utterance]:
    lists: dict[str, Utterance] = {}
    for rank in sorted(job.glob("[0-9]*best_recog"), key=lambda path: natural_order(path.name)):
        scored = Source(str(rank / "score")).keyed_lines()
        scores = {key: _score(value, place) for place, key, value in scored}
        for place, key, text in Source(str(rank / "text")).keyed_lines():
            if key not in scores:
                raise InputError(f"{place}: {key!r} has no line of its own in {rank / 'score'}")
            # A transducer, or `normalize_length`, ranks by score over length, and writes the score.
            empty = {"id": key, "hypotheses": [], "ordered": True}
            _, fields = lists.setdefault(key, (place, empty))
            fields["hypotheses"].append({"text": text, "score": scores.pop(key)})
        if scores:
            raise InputError(f"{rank / 'text'}: no line for {next(iter(scores))!r}; is it cut off?")
    return iter(lists.values())


def _score(value: str, place: str) -> float:
    if found := _TENSOR.match(value):
        return read_score(found[1], place)
    if value.startswith("tensor"):
        raise InputError(f"{place}: the score has no closing bracket; is the file cut off?")
    return read_score(value, place)
