"""What browsers and phones record, which soundfile does not read: decoded by FFmpeg, in PyAV."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from rescorer import limits
from rescorer.errors import InputError, import_extra

# FFmpeg is told the container, and never guesses it: its playlists would open files and addresses.
_CONTAINERS = {
    "matroska": re.compile(rb"\x1aE\xdf\xa3"),
    "mov": re.compile(rb"....ftyp", re.DOTALL),
    "aac": re.compile(rb"\xff[\xf0\xf1\xf8\xf9]"),
    "amr": re.compile(rb"#!AMR"),
    "flac": re.compile(rb"fLaC"),  # for one that does not state its length
}
_CODECS = "aac,alac,amrnb,amrwb,flac,libopus,opus,vorbis,mp3float,pcm_f32le,pcm_s16le,pcm_s16be"
_OPTIONS = {"protocol_whitelist": "none", "codec_whitelist": _CODECS}
_LEAD_SECONDS = 0.5  # a decoder needs some sound before it gives the right samples


class Stream(NamedTuple):
    rate: int
    channels: int
    position: int  # of the first block, in frames
    blocks: Iterator[np.ndarray]  # frames by channels


def container_of(head: bytes) -> str | None:
    return next((name for name, magic in _CONTAINERS.items() if magic.match(head)), None)


@contextmanager
def open_container(file: IO[bytes], container: str, start: float) -> Iterator[Stream]:
    """The first audio track, from `start` seconds or a little before."""
    av = import_extra("av", "media")
    file.seek(0)
    # Before release 19, which has no such argument, a tag that is not UTF-8 would fail the file.
    lenient = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        with av.open(file, "r", container, options=_OPTIONS, **lenient) as opened:
            track = next(iter(opened.streams.audio), None)
            if track is None or track.codec_context is None:
                raise InputError("holds no audio track that can be decoded")
            if track.codec_context.name not in _CODECS.split(","):
                raise InputError(f"its codec, {track.codec_context.name}, is not one that is read")
            yield _from(start, opened, track, av.AudioResampler)
    except av.FFmpegError as error:
        raise InputError(f"cannot be decoded ({error.strerror})") from None


def _from(start: float, opened: Any, track: Any, resampler: Any) -> Stream:
    frames = opened.decode(track)
    if (first := next(frames, None)) is None:
        raise InputError("holds no sound")
    position, origin = 0, first.time
    if start > _LEAD_SECONDS and origin is not None:
        opened.seek(int((origin + min(start, 1e7) - _LEAD_SECONDS) / track.time_base), stream=track)
        frames = opened.decode(track)
        if (first := next(frames, None)) is None or first.time is None:
            raise InputError("`start` is past its end")
        position = max(round((first.time - origin) * first.sample_rate), 0)
    blocks = _blocks(chain([first], frames), resampler("flt"))
    return Stream(first.sample_rate, first.layout.nb_channels, position, blocks)


def _blocks(frames: Iterator[Any], to_floats: Any) -> Iterator[np.ndarray]:
    shape, samples = None, 0
    for frame in frames:
        its_shape = (frame.format.name, frame.layout.name, frame.sample_rate)
        if (shape := shape or its_shape) != its_shape:
            raise InputError("changes its rate or its channels part of the way through")
        limits.AUDIO_SAMPLES.check(samples := samples + frame.samples * frame.layout.nb_channels)
        for converted in to_floats.resample(frame):
            yield converted.to_ndarray().reshape(-1, frame.layout.nb_channels)
