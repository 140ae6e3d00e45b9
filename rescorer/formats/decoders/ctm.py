"""A recognizer's words in CTM, as ROVER takes them. Each channel of a recording is a record."""

from collections import Counter
from collections.abc import Iterator

from rescorer.formats import ctm
from rescorer.formats.decoders.common import Fields, Utterance, as_records
from rescorer.formats.decoders.turns import timed_word, utterance
from rescorer.formats.source import Source
from rescorer.records import Record


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source))


def _utterances(source: Source) -> Iterator[Utterance]:
    channels: dict[tuple[str, str], list[Fields]] = {}
    for word in ctm.plain_words(source, source.lines()):
        timed = timed_word(word.text, word.start, round(word.end, 6), word.confidence)
        channels.setdefault((word.recording, word.channel), []).append(timed)
    counts = Counter(recording for recording, _ in channels)
    for (recording, channel), words in channels.items():
        words.sort(key=lambda word: word["start"])
        name = recording if counts[recording] == 1 else f"{recording}-{channel}"
        text = " ".join(word["word"] for word in words)
        yield f"{source}, recording {name[:80]}", utterance(text, words, id=name)
