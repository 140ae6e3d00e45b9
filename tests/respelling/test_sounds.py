import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer.glossary.near import LANE, hear, lengths_near, mark_near
from rescorer.sounds.phones import LONGEST, PHONES, distance, numbered
from rescorer.sounds.pronouncing import pronounce


def phones(word, english=True):
    return " ".join(PHONES[phone] for phone in pronounce([word], english).phones)


@pytest.mark.parametrize(
    ("word", "right"),
    [
        ("colonel", "K AH R N AH L"),
        ("zorvik", "Z AO R V IH K"),
        ("blaxton", "B L AE K S T AH N"),
        ("zorvik's", "Z AO R V IH K Z"),
        ("rex's", "R EH K S IH Z"),
        ("a-b", "EY B IY"),
        ("xqz", "EH K S K Y UW Z IY"),
        ("b12", "B IY T W EH L V"),
        ("josé", "HH OW Z EY"),
    ],
)
def test_english_words_are_pronounced(word, right):
    assert phones(word) == right


def test_other_words_sound_as_they_are_spelled():
    assert phones("мир", english=False) == "M IY R"
    assert phones("娜", english=False) == phones("那", english=False) == "N AA"


def test_like_sounds_are_nearer():
    def apart(first, second):
        pair = (np.array(numbered(one), np.uint8) for one in (first, second))
        return distance(*pair, np.inf, np.empty((2, LONGEST), np.float32))

    assert 0 == apart("K AE T", "K AE T") < apart("K AE T", "G AE T") < apart("K AE T", "M AE T")
    assert apart("K AE T", "K AE T S") == apart("K AE T S", "K AE T") > 0


_SYMBOLS = st.lists(st.integers(0, 3), min_size=1, max_size=LANE)


@given(_SYMBOLS, _SYMBOLS, st.integers(0, 100))
def test_the_index_counts_the_longest_common_subsequence(term, text, handicap):
    common = np.zeros((len(term) + 1, len(text) + 1), int)
    for i, j in np.ndindex(len(term), len(text)):
        common[i + 1, j + 1] = max(
            common[i, j] + (term[i] == text[j]), common[i, j + 1], common[i + 1, j]
        )
    lanes, marks = np.zeros(1, np.uint16), np.zeros(1, np.uint8)
    for at, symbol in enumerate(text):
        masks = np.array([sum(1 << i for i, s in enumerate(term) if s == symbol)], np.uint16)
        hear(lanes, masks, 0, at == 0)
    mark_near(lanes, np.array([len(term)], np.int16), len(text), handicap, marks, 0, 1)
    both = len(term) + len(text)
    assert marks[0] == (16 * (both - 2 * common[-1, -1]) <= max(7 * both - handicap, 0))
    if marks[0] and 2 * len(text) <= 3 * len(term) <= 4 * len(text):
        shortest, longest = lengths_near(len(text), handicap)
        assert shortest <= len(term) <= longest


@given(_SYMBOLS, _SYMBOLS, st.floats(0, 4))
def test_a_distance_is_given_up_only_past_its_bound(first, second, most):
    pair, rows = [np.array(one, np.uint8) for one in (first, second)], np.empty((2, LONGEST), "f4")
    whole, bounded = distance(*pair, np.inf, rows), distance(*pair, most, rows)
    assert bounded == whole or (whole > most and bounded == np.inf)
