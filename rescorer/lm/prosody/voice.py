"""Volume and pitch before each word, relative to a speaker whom the conversation remembers."""

from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rescorer.acoustics import pitch, volume
from rescorer.acoustics.audio import decode_audio
from rescorer.acoustics.volume import Levels, Loudness
from rescorer.lm.state import speaker_hash
from rescorer.records import Record

_WINDOW_END = 0.02  # seconds
_SPEAKERS_KEPT = 16
_REMEMBERED_PITCHES = 1200
_MOST_SHOWN_LEVELS = 2000


class _Voice(NamedTuple):
    speaker: int
    moments: list[list[float]] = volume.NEW_TRACK.tolist()
    pitch_count: float = 0.0
    mean_pitch: float = 0.0


_VOICES = msgspec.msgpack.Decoder(list[_Voice])


class Hearing(NamedTuple):
    """One utterance's sound."""

    levels: Levels
    loudness: Loudness
    semitones: np.ndarray | None  # from the speaker's mean
    carried: bytes  # the voices of the conversation, this utterance included

    def measures(self, onsets: np.ndarray) -> np.ndarray:
        """The columns of `MEASURES` that follow the timing."""
        db = self.levels.before(onsets)
        measures = np.full((len(onsets), 4), np.nan, np.float32)
        measures[:, 0] = self.loudness.label(db)
        measures[:, 1] = self.loudness.score(db)
        start_of_window = self.levels.before(onsets - _WINDOW_END, volume.WINDOW - _WINDOW_END)
        measures[:, 2] = self.levels.before(onsets, _WINDOW_END) - start_of_window
        if self.semitones is not None:
            measures[:, 3] = pitch.pitch_before(self.semitones, onsets)
        return measures

    def track(self) -> dict[str, Any]:
        """The level and label of each region, thinned if there are too many to draw."""
        db = self.levels.regions()
        every = 1 + len(db) // _MOST_SHOWN_LEVELS
        labels = self.loudness.label(db[::every]).astype(int) + 1
        return {
            "step": volume.WINDOW * every,
            "db": db[::every].round(1).tolist(),
            "labels": [volume.LABELS[label] for label in labels],
            "silence_db": round(self.loudness.silence, 1),
            "speech_db": round(self.loudness.speech, 1),
        }


def listen(record: Record, carried: bytes | None, cues: Collection[str]) -> Hearing | None:
    """From `audio`, else `volume`. None if it does not tell speech from silence."""
    sound = decode_audio(record.audio) if record.audio else None
    if sound is not None:
        levels = volume.levels_of_sound(sound)
    else:
        levels = volume.levels_of_track(record.volume) if record.volume else None
    if levels is None:
        return None
    voices = {voice.speaker: voice for voice in _VOICES.decode(carried)} if carried else {}
    speaker = speaker_hash(record.speaker)
    voice = voices.pop(speaker, _Voice(speaker))
    loudness = volume.fit_loudness(levels, np.array(voice.moments))
    if loudness is None:
        return None
    voice, semitones = voice._replace(moments=loudness.moments.tolist()), None
    if sound is not None and "pitch" in cues:
        track = pitch.pitch_track(sound)
        voice = _with_pitches(voice, track[np.isfinite(track)])
        semitones = track - voice.mean_pitch
    latest = [*voices.values(), voice][-_SPEAKERS_KEPT:]
    return Hearing(levels, loudness, semitones, msgspec.msgpack.encode(latest))


def _with_pitches(voice: _Voice, pitches: np.ndarray) -> _Voice:
    earlier = min(voice.pitch_count, _REMEMBERED_PITCHES)
    count = earlier + len(pitches)
    mean = (earlier * voice.mean_pitch + float(pitches.sum())) / max(count, 1)
    return voice._replace(pitch_count=float(count), mean_pitch=mean)
