import io
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr

from rescorer.acoustics.forced_alignment import align_words
from rescorer.records import Audio

pytestmark = pytest.mark.skipif(not shutil.which("flite"), reason="needs flite to make speech")

WORDS = ["i", "said", "would", "you", "please", "stop"]


def wav(samples, rate=16_000):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples, 16_000, rate), rate, format="WAV")
    return Audio(file.getvalue())


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    """Synthetic speech: `i said` in the first two seconds, and the rest after them."""
    halves = []
    for text in (" ".join(WORDS[:2]), " ".join(WORDS[2:])):
        path = tmp_path_factory.mktemp("speech") / "half.wav"
        subprocess.run(["flite", "-voice", "slt", "-t", text, "-o", path], check=True)
        samples, _ = soundfile.read(path)
        halves.append(np.pad(samples, (0, 32_000 - len(samples))))
    return np.concatenate(halves) + np.random.default_rng(0).normal(0, 1e-3, 64_000)


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
def test_words_are_found_where_they_were_said(speech, rate):
    found = align_words(wav(speech, rate), WORDS)
    assert [word.word for word in found] == WORDS
    assert found[1].end < 1.3
    assert 2 < found[2].start < 2.4


def test_a_word_outside_the_dictionary_keeps_its_place(speech):
    right = align_words(wav(speech), WORDS)
    odd = align_words(wav(speech), [*WORDS[:4], "pleeez", "stop"])
    assert odd[4].start == pytest.approx(right[4].start, abs=0.06)


def test_threads_and_earlier_calls_do_not_change_the_times(speech):
    noisy = speech + np.random.default_rng(1).normal(0, 0.02, len(speech))
    clips = [wav(speech), wav(noisy)]
    expected = [align_words(clip, WORDS) for clip in clips]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(align_words, clips[::-1] * 3, [WORDS] * 6)) == expected[::-1] * 3


def test_what_cannot_be_aligned_gives_none(speech):
    assert align_words(wav(speech), []) is None
    assert align_words(wav(speech), ["включи", "свет", "пожалуйста"]) is None
    assert align_words(wav(speech[:800]), WORDS) is None
    assert align_words(wav(np.zeros(16_000)), WORDS) is None


def test_a_list_without_times_gets_them_from_the_audio(home, speech):
    hypotheses = [{"text": " ".join([*WORDS[:-1], last])} for last in ("stop", "stay")]
    result = home.rescore({"hypotheses": hypotheses, "audio": {"base64": wav(speech).base64}})
    assert (result.context_used, result.warnings) == (["prosody"], [])
    assert all(one.times_borrowed and one.words[-1].start > 2 for one in result.hypotheses)

    failed = home.rescore({"hypotheses": hypotheses, "audio": {"base64": wav(speech[:800]).base64}})
    assert failed.context_used == []
    assert "could not be aligned" in failed.warnings[0]
