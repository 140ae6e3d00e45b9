"""One transcript with timed words, cut into its speakers' turns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rescorer.formats.decoders.common import Fields
from rescorer.records import Name

_PAUSE_SECONDS = 0.8  # ends a turn on one channel of several


def timed_word(
    word: str, start: float | None, end: float | None, confidence: float | None = None
) -> Fields:
    """Aligners now and then end a word before it starts, which is read as no length."""
    if start is not None and end is not None and end < start:
        end = start
    return {"word": word.strip(), "start": start, "end": end, "confidence": confidence}


def utterance(text: str, words: list[Fields], start: float | None = None, **more: object) -> Fields:
    """A record with one hypothesis. It begins at `start`, or else with its first word."""
    offset = words[0]["start"] if start is None and words else start
    return {
        "hypotheses": [{"text": text.strip(), "words": words or None}],
        "offset": offset,
        **more,
    }


def voice(channel: Name | None, speaker: Name | None) -> Name | None:
    """A record's `speaker`. Services number the speakers of each channel apart."""
    if channel is None or speaker is None:
        return speaker if channel is None else channel
    return f"{channel}-{speaker}"


def commonest(labels: Iterable[Name | None]) -> Name | None:
    """The speaker or channel of a list of alternatives, which cannot be cut where that changes."""
    counts = Counter(label for label in labels if label is not None)
    return counts.most_common(1)[0][0] if counts else None


def turns(
    text: str,
    words: list[Fields],
    speakers: Sequence[Name | None],
    channel: Name | None = None,
    language: str | None = None,
) -> list[Fields]:
    """A record for each run of one speaker's words.

    A `channel` is one of several, so its pauses also end turns, for the others to come between.
    """
    speakers = list(_carried_on(speakers))
    cuts = [
        at
        for at in range(1, len(words))
        if speakers[at] != speakers[at - 1]
        or (channel is not None and _pause(words[at - 1], words[at]) >= _PAUSE_SECONDS)
    ]
    return [
        utterance(piece, words[first:last], speaker=voice(channel, speaker), language=language)
        for (first, last), piece in zip(
            pairwise([0, *cuts, len(words)]), _cut(text, words, cuts), strict=True
        )
        for speaker in speakers[first : first + 1] or [None]
    ]


def in_spoken_order(records: Iterable[Fields]) -> list[Fields]:
    """Without the silent channels' records, unless all are silent."""
    ordered = sorted(records, key=lambda fields: fields.get("offset") or 0)
    return [one for one in ordered if any(it["text"] for it in one["hypotheses"])] or ordered[:1]


def _carried_on(speakers: Sequence[Name | None]) -> Iterator[Name | None]:
    """A word without a label belongs to whoever was speaking."""
    current = next((one for one in speakers if one is not None), None)
    for speaker in speakers:
        current = current if speaker is None else speaker
        yield current


def _pause(before: Fields, after: Fields) -> float:
    return 0 if before["end"] is None or after["start"] is None else after["start"] - before["end"]


def _cut(text: str, words: list[Fields], cuts: list[int]) -> list[str]:
    """`text`, cut before each of these words. If it does not spell them, they are joined."""
    if text and not cuts:
        return [text]
    starts, end = [], 0
    for word in words:
        start = text.find(word["word"], end)
        between = text[end:start]
        if start < 0 or (between != " " and any(map(str.isalnum, between))):
            edges = pairwise([0, *cuts, len(words)])
            return [" ".join(one["word"] for one in words[first:last]) for first, last in edges]
        starts.append(end + between.rfind(" ") + 1 if " " in between else start)
        end = start + len(word["word"])
    return [text[a:b] for a, b in pairwise([0, *(starts[at] for at in cuts), len(text)])]
