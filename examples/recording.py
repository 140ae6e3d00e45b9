"""What the decoder examples share: reading a recording, and posting it with what was heard."""

import argparse
import base64
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from examples.client import SERVICE, rescore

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
    parser.add_argument("--url", default=SERVICE, help=f"the service (default: {SERVICE})")
    args = parser.parse_args()
    decode = load_decoder()
    for path in args.audio:
        first_pass, record = decode(read_samples(path))
        record["audio"] = {"base64": base64.b64encode(path.read_bytes()).decode()}
        record["timestamp"] = datetime.now().astimezone().isoformat()
        print(f"decoder:  {first_pass}")
        print(f"rescored: {rescore(record, first_pass, args.url, timeout=30)}")
