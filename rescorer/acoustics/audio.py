"""Decoding a record's audio to one channel of samples."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from rescorer import limits
from rescorer.errors import InputError, located
from rescorer.records import Audio

_LOWEST_RATE = 4000
_UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's mark for it
_BLOCK_SAMPLES = 1 << 20


class Sound(NamedTuple):
    samples: np.ndarray  # float32, finite, with full scale at 1
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def resampled(self, rate: int) -> np.ndarray:
        return self.samples if rate == self.rate else soxr.resample(self.samples, self.rate, rate)


def decode_audio(audio: Audio) -> Sound:
    """The chosen channel, else the mean of all, between `start` and `end`."""
    with located(audio.path or "audio"):
        try:
            with soundfile.SoundFile(_source(audio)) as file:
                return Sound(_read(file, audio), file.samplerate)
        except soundfile.LibsndfileError as error:
            raise InputError(
                f"cannot be decoded ({error.error_string.rstrip('.')}); use WAV, FLAC, Ogg or MP3"
            ) from None


def example_audio() -> dict[str, bytes]:
    """A record's `audio`: one second of a tone that swells."""
    file, rate = io.BytesIO(), 16_000
    swell = np.geomspace(1e-3, 0.5, rate) * np.sin(np.arange(rate) / 10)
    soundfile.write(file, swell, rate, format="WAV")
    return {"base64": file.getvalue()}


def _source(audio: Audio) -> io.BytesIO | Path:
    if audio.base64 is not None:
        return io.BytesIO(audio.base64)
    if audio.path is None:
        raise InputError("needs `base64` or, in a file, `path`")
    if not Path(audio.path).is_file():
        raise InputError("no such audio file")
    if Path(audio.path).suffix.lower() == ".raw":
        raise InputError("raw samples do not state their rate; use WAV, FLAC, Ogg or MP3")
    return Path(audio.path)


def _read(file: soundfile.SoundFile, audio: Audio) -> np.ndarray:
    rate, channels = file.samplerate, file.channels
    if rate < _LOWEST_RATE:
        raise InputError(f"{rate} samples a second are too few for speech")
    if (audio.channel or 0) >= channels:
        raise InputError(f"has no channel {audio.channel}; its channels are 0 to {channels - 1}")
    if file.frames == _UNKNOWN_LENGTH:
        raise InputError("does not state its length, as if written to a pipe; write it to a file")
    first = round((audio.start or 0) * rate)
    if first > file.frames:
        raise InputError(f"`start` is past its end, at {file.frames / rate:.2f} s")
    left = (file.frames if audio.end is None else min(round(audio.end * rate), file.frames)) - first
    limits.AUDIO_SECONDS.check(left / rate)
    limits.AUDIO_SAMPLES.check(left * channels)
    if first:
        file.seek(first)

    pieces = [np.zeros(0, np.float32)]
    # A cut-off file holds fewer frames than its header says, so an empty block also ends it.
    while left and len(block := file.read(min(left, _BLOCK_SAMPLES // channels), "float32", True)):
        if not np.isfinite(block).all():
            raise InputError("holds samples that are not finite numbers")
        left -= len(block)
        if audio.channel is None and channels > 1:
            pieces.append(block @ np.full(channels, 1 / channels, np.float32))
        else:
            pieces.append(np.ascontiguousarray(block[:, audio.channel or 0]))
    return pieces[1] if len(pieces) == 2 else np.concatenate(pieces)
