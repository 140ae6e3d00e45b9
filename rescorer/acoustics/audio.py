"""Decoding a record's audio to one channel of samples."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import soundfile
import soxr

from rescorer import limits
from rescorer.acoustics.containers import Stream, container_of, open_container
from rescorer.acoustics.wav import with_true_length
from rescorer.errors import InputError, located
from rescorer.records import Audio

_LOWEST_RATE = 4000
_UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's mark for it
_BLOCK_SAMPLES = 1 << 20
_USUAL = "WAV, FLAC, Ogg, MP3, WebM or M4A"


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
    with located(audio.path or "audio"), _open(audio) as file:
        container = container_of(file.read(12))
        if container in (None, "flac"):
            try:
                mended = with_true_length(file)
                file.seek(0)
                source = mended or (file if audio.base64 is not None else str(audio.path))
                with soundfile.SoundFile(source) as sound:
                    if sound.frames != _UNKNOWN_LENGTH:
                        return _cut(_stream(sound, audio), audio)
            except soundfile.LibsndfileError as error:
                cause = error.error_string.rstrip(".")
                raise InputError(f"cannot be decoded ({cause}); use {_USUAL}") from None
        if container is None:
            raise InputError(
                "does not state its length, as if written to a pipe; save it to a file"
            )
        with open_container(file, container, audio.start or 0) as stream:
            return _cut(stream, audio)


def example_audio() -> dict[str, bytes]:
    """A record's `audio`: one second of a tone that swells."""
    file, rate = io.BytesIO(), 16_000
    swell = np.geomspace(1e-3, 0.5, rate) * np.sin(np.arange(rate) / 10)
    soundfile.write(file, swell, rate, format="WAV")
    return {"base64": file.getvalue()}


def _open(audio: Audio) -> IO[bytes]:
    if audio.base64 is not None:
        return io.BytesIO(audio.base64)
    if audio.path is None:
        raise InputError("needs `base64` or, in a file, `path`")
    if not Path(audio.path).is_file():
        raise InputError("no such audio file")
    if Path(audio.path).suffix.lower() == ".raw":
        raise InputError(f"raw samples do not state their rate; use {_USUAL}")
    return Path(audio.path).open("rb")


def _stream(file: soundfile.SoundFile, audio: Audio) -> Stream:
    """The header gives the length, so what is too long is refused before it is decoded."""
    rate, channels = file.samplerate, file.channels
    _check_shape(rate, channels, audio)
    first = min(round((audio.start or 0) * rate), file.frames)
    last = file.frames if audio.end is None else min(round(audio.end * rate), file.frames)
    position = first if file.seekable() else 0  # GSM and some ADPCM are read from their start
    limits.AUDIO_SECONDS.check((last - first) / rate)
    limits.AUDIO_SAMPLES.check((last - position) * channels)
    if position:
        file.seek(position)

    def blocks(left: int) -> Iterator[np.ndarray]:
        most = _BLOCK_SAMPLES // channels
        # A cut-off file holds fewer frames than its header says, so an empty block also ends it.
        while left and len(block := file.read(min(left, most), "float32", True)):
            left -= len(block)
            yield block

    return Stream(rate, channels, position, blocks(last - position))


def _check_shape(rate: int, channels: int, audio: Audio) -> None:
    if rate < _LOWEST_RATE:
        raise InputError(f"{rate} samples a second are too few for speech")
    if (audio.channel or 0) >= channels:
        raise InputError(f"has no channel {audio.channel}; its channels are 0 to {channels - 1}")


def _cut(stream: Stream, audio: Audio) -> Sound:
    rate, channels, position, blocks = stream
    _check_shape(rate, channels, audio)
    first = round((audio.start or 0) * rate)
    last = _UNKNOWN_LENGTH if audio.end is None else round(audio.end * rate)
    pieces = [np.zeros(0, np.float32)]
    for whole in blocks:
        block = whole[max(first - position, 0) : max(last - position, 0)]
        position += len(whole)
        limits.AUDIO_SECONDS.check((min(position, last) - first) / rate)
        if not np.isfinite(block).all():
            raise InputError("holds samples that are not finite numbers")
        if audio.channel is None and channels > 1:
            pieces.append(block @ np.full(channels, 1 / channels, np.float32))
        else:
            pieces.append(np.ascontiguousarray(block[:, audio.channel or 0]))
        if position >= last:
            break
    if first > position:
        raise InputError(f"`start` is past its end, at {position / rate:.2f} s")
    return Sound(pieces[1] if len(pieces) == 2 else np.concatenate(pieces), rate)
