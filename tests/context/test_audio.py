import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from rescorer import limits
from rescorer.acoustics import pitch, volume
from rescorer.acoustics.audio import Sound, decode_audio
from rescorer.errors import InputError, LimitError
from rescorer.records import Audio, Volume

# Half a second each. Most speech is moderate, so the other two lie beyond one deviation.
PLAN = ["silent", "moderate", "moderate", "quiet", "moderate", "loud", "moderate", "silent"]
DECIBELS = {"silent": -66, "quiet": -34, "moderate": -22, "loud": -10}
MIDDLES = 0.5 * np.arange(len(PLAN)) + 0.3


def tone(rate=16_000, hertz=200):
    amplitude = np.repeat([10 ** (DECIBELS[label] / 20) for label in PLAN], rate // 2)
    return (amplitude * np.sin(2 * np.pi * hertz * np.arange(len(amplitude)) / rate)).astype("f4")


def encoded(samples, rate=16_000, kind="WAV", subtype=None, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=kind)
    return Audio(file.getvalue(), **options)


def labels(levels, times=MIDDLES, earlier=volume.NEW_TRACK):
    loudness = volume.fit_loudness(levels, earlier)
    return [volume.LABELS[int(label) + 1] for label in loudness.label(levels.before(times))]


def heard(samples, rate=16_000):
    return volume.levels_of_sound(Sound(np.asarray(samples, "f4"), rate))


@pytest.mark.parametrize(
    ("kind", "subtype", "rate"),
    [
        ("WAV", "PCM_16", 16_000),
        ("WAV", "ULAW", 8_000),
        ("WAV", "FLOAT", 22_050),
        ("FLAC", "PCM_24", 48_000),
        ("OGG", "VORBIS", 44_100),
        ("OGG", "OPUS", 16_000),
        ("MP3", "MPEG_LAYER_III", 32_000),
    ],
)
def test_every_format_gives_the_same_labels(kind, subtype, rate):
    sound = decode_audio(encoded(tone(rate), rate, kind, subtype))
    assert labels(volume.levels_of_sound(sound)) == PLAN


def test_a_channel_and_a_span_are_chosen():
    stereo = np.column_stack([np.zeros(64_000, "f4"), tone()])
    cut = decode_audio(encoded(stereo, subtype="FLOAT", channel=1, start=1, end=9))
    np.testing.assert_array_equal(cut.samples, tone()[16_000:])
    np.testing.assert_allclose(decode_audio(encoded(stereo, subtype="FLOAT")).samples, tone() / 2)


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (Audio(b"not audio at all"), "cannot be decoded"),
        (Audio(b""), "cannot be decoded"),
        (Audio(), "needs `base64`"),
        (Audio(path="missing.wav"), "missing.wav: no such audio file"),
        (encoded(tone(), channel=1), "no channel 1"),
        (encoded(tone(), start=60), "past its end"),
        (encoded(np.array([0, np.nan]), subtype="FLOAT"), "not finite"),
        (encoded(np.zeros(100), rate=10), "too few for speech"),
    ],
)
def test_bad_audio_is_refused_with_its_cause(audio, cause):
    with pytest.raises(InputError, match=cause):
        decode_audio(audio)


def test_long_audio_is_refused_but_a_span_of_it_is_read():
    long = np.zeros(8000 * (limits.AUDIO_SECONDS.most + 1), np.int16)
    audio = encoded(long, 8000, "FLAC")
    with pytest.raises(LimitError, match="seconds of audio"):
        decode_audio(audio)
    assert decode_audio(Audio(audio.base64, start=1000, end=1002)).seconds == 2


@given(st.sampled_from(["WAV", "FLAC", "OGG"]), st.integers(0, 3000), st.binary(max_size=6))
def test_a_damaged_file_is_read_in_part_or_refused(kind, at, noise):
    whole = encoded(tone(8000)[:8000], 8000, kind).base64
    for data in (whole[:at], whole[: at % 60] + noise + whole[at % 60 + len(noise) :]):
        try:
            sound = decode_audio(Audio(data))
        except InputError:
            continue
        assert np.isfinite(sound.samples).all()


@given(st.floats(1e-4, 1e4), st.floats(-0.01, 0.01))
def test_gain_and_offset_do_not_change_the_labels(gain, offset):
    assert labels(heard((tone() + offset) * gain)) == PLAN


def test_padding_with_digital_silence_does_not_turn_room_noise_into_speech():
    padded = heard(np.concatenate([tone(), np.zeros(48_000)]))
    assert labels(padded, np.append(MIDDLES, 6)) == [*PLAN, "silent"]


def test_clipped_speech_is_still_told_from_silence():
    found = labels(heard((100 * tone()).clip(-1, 1)))
    assert [label == "silent" for label in found] == [label == "silent" for label in PLAN]


def test_a_level_track_gives_the_labels_of_its_audio():
    for step, repeats in ((0.01, 50), (0.25, 2)):
        db = np.repeat([DECIBELS[label] + 90 for label in PLAN], repeats).tolist()
        assert labels(volume.levels_of_track(Volume(step, db))) == PLAN


def test_sound_without_contrast_or_length_has_no_fit():
    assert heard(np.zeros(16_000)) is None
    assert heard([]) is None
    assert volume.levels_of_track(Volume(0.01, [])) is None
    for samples in (tone()[8000:24_000], tone()[7200:8800], tone()[:200]):
        assert volume.fit_loudness(heard(samples)) is None


def test_times_outside_the_track_have_no_level():
    assert np.isnan(heard(tone()).before(np.array([-1, 0, 4.1, 1e12, np.nan]))).all()


def test_the_speaker_s_earlier_speech_sets_the_scale():
    earlier = volume.fit_loudness(heard(np.tile(tone(), 5))).moments
    murmur, middle = heard(np.append(tone()[:8000], tone()[24_000:32_000])), np.array([0.8])
    assert labels(murmur, middle) == ["moderate"]
    assert labels(murmur, middle, earlier) == ["quiet"]


def test_a_jump_in_gain_starts_a_new_track():
    earlier = volume.fit_loudness(heard(np.tile(tone(), 5))).moments
    assert labels(heard(tone() / 100), earlier=earlier) == PLAN


@pytest.mark.parametrize("hertz", [80, 125, 200, 320])
def test_pitch_is_the_fundamental(hertz):
    voiced = sum(tone(hertz=hertz * harmonic) / harmonic for harmonic in (1, 2, 3))
    track = pitch.pitch_track(Sound(voiced, 16_000))
    np.testing.assert_allclose(pitch.pitch_before(track, MIDDLES), 12 * np.log2(hertz), atol=0.3)


def test_noise_has_no_pitch():
    noise = np.random.default_rng(0).normal(size=16_000).astype("f4")
    track = pitch.pitch_track(Sound(noise, 16_000))
    assert np.isnan(pitch.pitch_before(track, np.array([0.5, 99, np.nan]))).all()
