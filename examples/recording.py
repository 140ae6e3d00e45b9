"""What the decoder examples share: reading a recording, and posting it with what was heard."""

import argparse
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from rescorer.client import DEFAULT_URL, Client

SAMPLE_RATE = 16_000

# Takes samples; returns the decoder's own best text, and a record for Rescorer.
Decode = Callable[[np.ndarray], tuple[str, dict[str, Any]]]


def read_samples(path: Path | str) -> np.ndarray:
    """One channel at 16 kHz, between -1 and 1."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate, SAMPLE_RATE)


def main(load_decoder: Callable[[], Decode], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("audio", type=Path, nargs="+", help="WAV, FLAC, Ogg or MP3 files")
    parser.add_argument("--url", default=DEFAULT_URL, help=f"the service (default: {DEFAULT_URL})")
    args = parser.parse_args()
    decode = load_decoder()
    with Client(args.url) as client:
        for path in args.audio:
            first_pass, record = decode(read_samples(path))
            record["audio"] = {"base64": path.read_bytes()}
            record["timestamp"] = datetime.now().astimezone()
            print(f"decoder:  {first_pass}")
            print(f"rescored: {client.best_text(record, first_pass, timeout=30)}")
