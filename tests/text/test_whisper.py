import random

import pytest
from whisper_normalizer.english import EnglishTextNormalizer

from rescorer.errors import InputError
from rescorer.text.whisper import language_for, whisper_texts

WORDS = """
    cat Colour, so. it's he'd won can let 's 't n't uh's been got gone. done's Mr. St cause y'all
    uh Um, mm-hmm and and a a half half. one ones two twenty thirty-five hundred million oh o point
    minus plus double dollars cents per cent percent first th s nd 1 5 0.5 1,000 $5 $0.50 5% % $ .5
    . , - ... so... … é it’s ½ £3 [laughs] [two words] <unk> ( ) (one) < > a(b and-a x-and and's
"""


def test_english_is_the_packages_own():
    rng, words, rules = random.Random(0), [*WORDS.split(), "", "\n"], EnglishTextNormalizer()
    texts = [" ".join(rng.choices(words + ["cat"] * 20, k=rng.randrange(9))) for _ in range(4000)]
    texts += ["qxz five qxz", "qxz-five", "five " + "uh " * 400 + "hundred " + "< ( " * 300 + "'s"]
    assert whisper_texts(texts) == [" ".join(rules(text).split()) for text in texts]


def test_other_languages_keep_their_vowel_signs_and_accents():
    assert whisper_texts(["नमस्ते, दुनिया।", "Été one!", "你好，AI"], "hi") == [
        "नमस्ते दुनिया",
        "été one",
        "你 好 ai",
    ]
    assert [language_for(text) for text in ("café", "नमस्ते ok")] == ["en", "und"]


def test_a_number_too_long_for_the_package_is_a_clear_error():
    with pytest.raises(InputError, match="number this long"):
        whisper_texts(["1" * 5000])
