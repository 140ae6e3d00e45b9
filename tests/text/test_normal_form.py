import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.features.keys import encode, keys_of
from rescorer.text.normalisation import normalise, normalise_lines
from rescorer.text.spans import word_spans

ALPHABETS = ("aB1 '\n.-<>[]é", "aB'- ", "aB'- .,!?\"", "a .:!", "a10 ,.-'?")
TRICKY = "aİ1 '’.,-−$%+#<>[]()\"½²ﬁ\u0301\u00ad\u202f你，ำน\u0e49ｶﾞאﷺ\u1100\u1161\0"


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("Turn on, LIGHTS.", "turn on lights"),
        ("“It’s 7:30,” she said—‘go’", "it's 7:30 she said go"),
        ("'cause mm-hmm dogs'", "'cause mm-hmm dogs'"),
        ("<s> [door slams] read(2) <sil> ++UM++ !NULL </s>", "read"),
        ("a [UNK] b", "a <unk> b"),
        ("E\u0301te\u0301\u00a0ﬁn", "été fin"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        ("... --", ""),
        ("well...okay ‚Tür‘ geht´s", "well okay tür geht's"),
        ("İstanbul i\u0307zmir Işığı Is it I", "istanbul izmir ışığı is it i"),
        ("-5 −3 +2 .5 $5 €5 5€ -$2 50% 20°C #1", "-5 -3 +2 .5 $5 €5 5€ -$2 50% 20°c #1"),
        ("C++, C#. A+ R&D me@x.net", "c++ c# a+ r&d me @ x.net"),
        ("if x < 5 and y > 3", "if x < 5 and y > 3"),
        ("a<b and c>d, 5 - 3 = 2*1, x != y", "a < b and c > d 5 − 3 = 2 * 1 x ≠ y"),
        ("wait...5 more--6 - or 5%-10%", "wait 5 more 6 or 5% 10%"),
        ("40,000 $1,234.50 1,00,000 40\u202f000", "40000 $1234.50 100000 40000"),
        ("3,5 and 1,2,3, or 1½, 10², 24/7", "3,5 and 1 2 3 or 1 1/2 10^2 24/7"),
        ("(555) 0100 [1, 2] [00:12] [ Silence ] <|en|> >> hi", "555 0100 1 2 hi"),
        ("She said 'go home' to 'em, 'now!'", "she said go home to 'em now"),
        ("‘the dogs’ bowls’ of the '90s", "the dogs' bowls of the '90s"),
        ('Ո՞վ է։ צה"ל col·legi Slack™', "ով է צהל col·legi slack"),
        ("今天-5度，用iPhone拍。", "今 天 -5 度 用 iphone 拍"),
        ("コーヒー・ｶﾞｽ", "コ ー ヒ ー ガ ス"),
        ("สวัสดี 안녕 하세요", "ส วั ส ดี 안녕 하세요"),
    ],
)
def test_normal_form(written, normal):
    assert normalise(written) == normal


@settings(max_examples=300)
@given(st.lists(st.one_of(st.text(letters, max_size=8) for letters in ALPHABETS), max_size=3))
def test_the_fast_path_agrees_with_the_rule(written):
    keys, bounds = encode(written)
    lines = normalise_lines(written).decode().split("\n")[: len(written)]
    assert [" ".join(line.split()) for line in lines] == list(map(normalise, written))
    assert len(bounds) == len(written) + 1
    for text, begin, end in zip(written, bounds, bounds[1:], strict=False):
        assert keys[begin:end].tolist() == keys_of(normalise(text).split()).tolist()


@settings(max_examples=500)
@given(st.text(TRICKY, max_size=12))
def test_spans_hold_the_normal_words_in_order(written):
    spans = word_spans(written)
    assert [span.word for span in spans] == normalise(written).split()
    assert all(0 <= span.start < span.end <= len(written) for span in spans)
    assert [span.start for span in spans] == sorted(span.start for span in spans)


def test_a_span_is_the_word_as_written():
    written = "[cough] “Ne\u0301e, ﬁve: 'pay $1,200.' 你好，Bob™!"
    found = [written[start:end] for _, start, end in word_spans(written)]
    assert found == ["Ne\u0301e", "ﬁve", "pay", "$1,200", "你", "好", "Bob"]


def test_long_words_are_not_kept():
    tracemalloc.start()
    for letter in "abcdefgh":
        normalise(letter * 100_000 + ".")
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 100_000


@settings(max_examples=60)
@given(st.lists(st.one_of(st.text(letters, max_size=8) for letters in ALPHABETS), max_size=30))
def test_odd_lines_among_many_are_normalised(odd):
    written = ["Plain words", *odd, ""] + ["it's Plain"] * 100
    lines = normalise_lines(written).decode().split("\n")
    assert [" ".join(line.split()) for line in lines] == list(map(normalise, written))


@pytest.mark.parametrize("odd", ["It's $5, isn't it?", "two\nlines", "'quoted'", "ÉTÉ"])
@pytest.mark.parametrize("place", [0, 1, 57, 298, 299])
def test_one_odd_text_among_many_plain_ones_is_found(odd, place):
    texts = [f"Turn on light number {number}" for number in range(300)]
    texts[place] = odd
    lines = normalise_lines(texts).decode().split("\n")
    assert [" ".join(line.split()) for line in lines] == list(map(normalise, texts))
