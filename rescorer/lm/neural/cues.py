"""What the network is told about a whole utterance. Each cue has an embedding of its own."""

import math
from collections.abc import Container, Mapping
from itertools import pairwise, repeat
from typing import NamedTuple

from rescorer.features.clock import CLOCK_FEATURES, HOUR, WEEKDAY, clock_features
from rescorer.features.place import active_regions, room_weights
from rescorer.lm.state import speaker_hash
from rescorer.records import Record
from rescorer.text.normalisation import normalise

SPEAKERS_KEPT = 4
_PROMPT_WORDS = 64


class Source(NamedTuple):
    context: str  # the `--context` name that allows it
    field: str  # of the record
    used: str  # its name in `context_used`
    needs_past: bool = False


# Cues of one source go missing together.
SOURCES = {
    "prompt": Source("memory", "prompt", "prompt"),
    "speaker": Source("memory", "speaker", "memory"),
    "last_spoke": Source("memory", "speaker", "memory", needs_past=True),
    "since_start": Source("prosody", "offset", "prosody", needs_past=True),
    "since_end": Source("prosody", "offset", "prosody", needs_past=True),
    "clock": Source("time", "timestamp", "time"),
    "room": Source("place", "room", "room"),
    "region": Source("place", "regions", "regions"),
}


class Cue(NamedTuple):
    source: str
    value: str


class Earlier(NamedTuple):
    """The last turns: who spoke them, latest first, and when the very last began and ended."""

    speakers: tuple[int, ...] = ()
    start: float = math.nan
    end: float = math.nan

    def followed_by(self, record: Record, seconds: float) -> "Earlier":
        start = math.nan if record.offset is None else record.offset
        speakers = (speaker_hash(record.speaker), *self.speakers)[:SPEAKERS_KEPT]
        return Earlier(speakers, start, start + seconds)


def cues_of(
    record: Record,
    earlier: Earlier,
    region_rooms: Mapping[str, str],
    sources: Container[str] = SOURCES,
) -> dict[tuple[str, str], float]:
    """The weight of each cue. Those that are not of these `sources` may be left out."""
    cues: dict[tuple[str, str], float] = {}
    if record.prompt and "prompt" in sources:
        words = normalise(record.prompt).split()[-_PROMPT_WORDS:]
        grams = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
        cues = dict.fromkeys(zip(repeat("prompt"), grams), max(len(grams), 1) ** -0.5)
    if record.speaker is not None:
        cues["speaker", str(record.speaker)] = 1
        if (speaker := speaker_hash(record.speaker)) in earlier.speakers:
            cues["last_spoke", str(earlier.speakers.index(speaker))] = 1
        elif earlier.speakers:
            cues["last_spoke", "long ago"] = 1
    if record.offset is not None:
        for source, then in (("since_start", earlier.start), ("since_end", earlier.end)):
            if math.isfinite(then):  # Bins are narrow near 0, and negative for an overlap.
                cues[source, str(round(2 * math.asinh(4 * (record.offset - then))))] = 1
    if record.timestamp and "clock" in sources:
        # No dates: they would name the conversation, and never come again.
        clock = clock_features(record.timestamp)
        cues["clock", "weekend" if clock[WEEKDAY] >= 5 else "weekday"] = 0.5
        if not math.isnan(clock[HOUR]):
            cues["clock", f"hour {int(clock[HOUR])}"] = 0.5
            for name, nearness in zip(CLOCK_FEATURES[HOUR + 1 :], clock[HOUR + 1 :], strict=True):
                cues["clock", name] = 0.25 * nearness
    if "region" in sources or "room" in sources:
        active = active_regions(record) or []
        cues |= {("region", region): len(active) ** -0.5 for region in active}
        rooms = room_weights(record, active, region_rooms)
        cues |= {("room", room): share for room, share in rooms.items()}
    return cues
