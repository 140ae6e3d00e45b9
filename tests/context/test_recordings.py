"""Audio as browsers, phones and pipes leave it."""

import io
import struct
import sys

import numpy as np
import pytest
import soundfile

from rescorer import limits
from rescorer.acoustics.audio import decode_audio
from rescorer.errors import InputError, LimitError
from rescorer.records import Audio

RATE = 48_000


def bursts(rate=RATE):
    """Four seconds, of which only the third is loud."""
    level = np.repeat([0.01, 0.01, 0.5, 0.01], rate)
    return (level * np.sin(2 * np.pi * 300 * np.arange(4 * rate) / rate)).astype("f4")


def written(samples, rate=RATE, kind="WAV", subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=kind)
    return file.getvalue()


def recorded(container, codec):
    """In stereo, with the left channel silent."""
    av = pytest.importorskip("av")
    file = io.BytesIO()
    with av.open(file, "w", container) as opened:
        opened.metadata["title"] = "cafe"
        track = opened.add_stream(codec, RATE, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.stack([0 * bursts(), bursts()]), "fltp", "stereo")
        frame.sample_rate, frame.pts = RATE, 0
        opened.mux([*track.encode(frame), *track.encode(None)])
    return file.getvalue()


def level(audio):
    return float(np.std(decode_audio(audio).samples)) * 2**0.5


@pytest.mark.parametrize("kind", [("webm", "libopus"), ("ipod", "aac"), ("adts", "aac")])
def test_what_browsers_and_phones_record(kind):
    data = recorded(*kind)
    assert decode_audio(Audio(data)).seconds == pytest.approx(4, abs=0.06)
    assert decode_audio(Audio(data, start=2.1, end=2.9)).seconds == pytest.approx(0.8)
    assert level(Audio(data, channel=1, start=2.05, end=2.15)) == pytest.approx(0.5, abs=0.05)
    assert level(Audio(data, channel=1, start=1.85, end=1.95)) < 0.05
    assert level(Audio(data, channel=0)) < 0.05
    with pytest.raises(InputError, match="past its end"):
        decode_audio(Audio(data, start=9))


def test_a_tag_that_is_not_utf8_does_no_harm():
    data = recorded("webm", "libopus")
    assert b"cafe" in data
    latin = Audio(data.replace(b"cafe", "café".encode("latin-1")))
    assert decode_audio(latin).seconds == pytest.approx(4, abs=0.06)


def test_a_recording_is_held_to_the_limits_and_names_its_extra(monkeypatch):
    data = recorded("webm", "libopus")
    with pytest.raises(InputError, match="cannot be decoded"):
        decode_audio(Audio(data[:40]))
    monkeypatch.setattr(limits, "AUDIO_SECONDS", limits.Limit(1, "seconds"))
    with pytest.raises(LimitError):
        decode_audio(Audio(data))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"\[media\]"):
        decode_audio(Audio(data))


def test_a_playlist_opens_no_file(tmp_path, monkeypatch):
    (tmp_path / "private.wav").write_bytes(written(bursts()))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="cannot be decoded"):
        decode_audio(Audio(b"ffconcat version 1.0\nfile private.wav\n"))


@pytest.mark.parametrize("stated", [0, 3200, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_streamed_wav_runs_to_the_end_of_the_file(stated, tmp_path):
    whole, length = written(bursts()), struct.pack("<I", stated)
    (tmp_path / "a.wav").write_bytes(data := whole[:4] + length + whole[8:40] + length + whole[44:])
    expected = decode_audio(Audio(whole, start=1)).samples
    for audio in (Audio(data, start=1), Audio(path=str(tmp_path / "a.wav"), start=1)):
        np.testing.assert_array_equal(decode_audio(audio).samples, expected)


@pytest.mark.parametrize("tag", [b"LIST\4\0\0\0INFO", b"ID3\4\0\0\0\0\0\0", b"TAG" + bytes(125)])
def test_a_tag_after_the_samples_is_not_sound(tag):
    assert decode_audio(Audio(written(bursts()) + tag)).seconds == 4


def test_a_streamed_flac_is_read():
    pytest.importorskip("av")
    data = written(bursts(), kind="FLAC")
    assert decode_audio(Audio(data[:22] + bytes(4) + data[26:])).seconds == 4


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32", "IMA_ADPCM"])
def test_a_span_of_a_codec_that_cannot_seek(subtype):
    data = written(bursts(8000), 8000, subtype=subtype)
    span = decode_audio(Audio(data, start=2, end=3)).samples
    np.testing.assert_array_equal(span, decode_audio(Audio(data)).samples[16_000:24_000])
