import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.features.keys import encode, keys_of
from rescorer.text.normalisation import normalise, normalise_lines

ALPHABETS = ("aB1 '\n.-<>[]é", "aB'- ", "aB'- .,!?\"", "a .:!")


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
