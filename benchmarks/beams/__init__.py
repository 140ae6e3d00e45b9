"""Beams of recent recognizers, for recorded and synthetic sound. They are decoded once and kept.

Decoding needs ctranslate2, the `pretrained` extra, flite and espeak-ng.
"""

from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from benchmarks.beams.clips import clips
from benchmarks.beams.recognizers import load
from rescorer.formats import read_records
from rescorer.records import Record

FOLDER = user_cache_path("rescorer-benchmarks") / "beams"

# What each recognizer hears. wav2vec2 knows English alone.
HEARD = {
    "whisper-tiny": ("names", "numbers", "languages", "noise", "read", "hard"),
    "whisper-base": ("names", "numbers", "languages", "noise", "hard"),
    "wav2vec2": ("names", "numbers", "noise", "hard"),
}


def beams(shared: Path, recognizer: str, sound: str, split: str) -> list[Record]:
    """A record for each clip, with its reference, and its beams in the decoder's own order."""
    file = FOLDER / f"{recognizer}.{sound}.{split}.jsonl"
    if not file.exists():
        decode, lines = load(recognizer, FOLDER), []
        for record, samples in clips(shared, sound, split):
            record.hypotheses, record.ordered = decode(samples, record.language or "en"), True
            lines.append(msgspec.json.encode(record) + b"\n")
        FOLDER.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"".join(lines))
    return list(read_records(file))
