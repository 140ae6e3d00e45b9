"""A request just over each of the service's limits."""

import io
from collections.abc import Iterator

import numpy as np
import soundfile
from msgspec.json import encode

from rescorer import limits
from rescorer_service.api import json_shape
from rescorer_service.settings import Settings

_RESCORE = "/v1/rescore"


def oversized() -> Iterator[tuple[str, str, bytes]]:
    """The words by which the refusal names its limit, the route, and the body."""
    one = {"text": "hello", "words": [{"word": "hello", "start": 0.1, "end": 0.5}]}
    short = {"hypotheses": [one]}
    yield "bytes", _RESCORE, encode(short).ljust(Settings.max_body_mb * 1_000_000 + 1)
    yield "records", f"{_RESCORE}/batch", encode([short] * (Settings.max_batch + 1))
    depth = json_shape.NESTING.most + 1
    yield json_shape.NESTING.unit, _RESCORE, b"[" * depth + b"]" * depth
    records = {
        json_shape.VALUES: lambda n: short | {"regions": [0] * n},
        limits.HYPOTHESES: lambda n: {"hypotheses": [one] * n},
        limits.WORDS: lambda n: {"hypotheses": [{"text": "hello " * n}]},
        limits.PHRASES: lambda n: short | {"phrases": ["hello"] * n},
        limits.LINKS: lambda n: {"lattice": {"format": "kaldi", "data": "0 1 a\n" * n + "1\n"}},
        limits.AUDIO_SECONDS: lambda n: short | {"audio": {"base64": _silence(n)}},
    }
    for limit, record in records.items():
        yield limit.unit, _RESCORE, encode(record(limit.most + 1))
    for limit, texts in (
        (limits.WER_PAIRS, ["a"] * (limits.WER_PAIRS.most + 1)),
        (limits.WER_CHARACTERS, ["a" * limits.WER_CHARACTERS.most]),
    ):
        yield limit.unit, "/v1/wer", encode({"references": texts, "hypotheses": ["a"] * len(texts)})


def _silence(seconds: int) -> bytes:
    """A small file that holds a long time."""
    file = io.BytesIO()
    soundfile.write(file, np.zeros(seconds * 8000, np.int16), 8000, format="FLAC")
    return file.getvalue()
