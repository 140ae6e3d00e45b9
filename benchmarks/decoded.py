"""Real decoders' output on librispeech-audio. Decoding is slow, so it is done once and kept."""

import gzip
import json
from importlib import import_module
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.harness import records
from examples.recording import read_samples
from rescorer.records import Record, parse_record


def decoded(shared: Path, decoder: str, split: str) -> list[tuple[str, Record]]:
    """For each utterance, the decoder's own best text and a record with the reference."""
    folder = user_cache_path("rescorer-benchmarks") / decoder
    folder.mkdir(parents=True, exist_ok=True)
    decode = None
    pairs = []
    for spoken in records(shared, "librispeech-audio", split):
        assert spoken.audio and spoken.audio.path
        kept = folder / f"{spoken.id}.json.gz"
        if not kept.exists():
            decode = decode or import_module(f"examples.with_{decoder}").load_decoder()
            output = decode(read_samples(spoken.audio.path))
            kept.write_bytes(gzip.compress(json.dumps(output).encode(), 1))
        text, fields = json.loads(gzip.decompress(kept.read_bytes()))
        record = parse_record(fields)
        for name in ("id", "conversation", "speaker", "text", "audio"):
            setattr(record, name, getattr(spoken, name))
        pairs.append((text, record))
    return pairs
