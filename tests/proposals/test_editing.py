import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.proposals.candidates import Edit
from rescorer.proposals.differences import edits_between
from rescorer.proposals.editing import Editor
from rescorer.records import Hypothesis, Word
from rescorer.text.normalisation import normalise


def edited(hypothesis, *edits):
    return Editor(hypothesis).edited([Edit(*edit, "why") for edit in edits])


@pytest.mark.parametrize(
    ("text", "edit", "right"),
    [
        ("Take lip it or, daily.", (1, 4, "Lipitor"), "Take Lipitor, daily."),
        ("TAKE OH ZEMPIC", (1, 3, "Ozempic"), "TAKE Ozempic"),
        ("THEM THE FAN", (0, 1, "dim"), "DIM THE FAN"),
        ("Yes. Them the fan.", (1, 2, "dim"), "Yes. Dim the fan."),
        ("He takes Met Foreman.", (2, 4, "metformin"), "He takes metformin."),
        ("Eye phone, please.", (0, 2, "iPhone"), "iPhone, please."),
        ("Uh, yes please.", (0, 1, ""), "Yes please."),
        ("Yes, uh, please.", (1, 2, ""), "Yes, please."),
        ("Yes please uh.", (2, 3, ""), "Yes please."),
        ("Uh.", (0, 1, ""), ""),
        ("Very good!", (2, 2, "bye"), "Very good bye!"),
        ("want food", (0, 0, "i"), "i want food"),
        ("", (0, 0, "yes"), "yes"),
        ('Say "tie food" [noise] now', (1, 2, "thai"), 'Say "thai food" [noise] now'),
    ],
)
def test_an_edit_keeps_the_case_and_punctuation_around_it(text, edit, right):
    assert edited(Hypothesis(text), edit)[0].text == right


@pytest.mark.parametrize(
    ("text", "edits", "right"),
    [
        ("Uh, them the fan.", [(0, 1, ""), (1, 2, "dim")], "Dim the fan."),
        ("No. Uh um yes.", [(1, 2, ""), (2, 3, "")], "No. Yes."),
        ("uh food", [(0, 1, ""), (1, 1, "thai")], "thai food"),
        ("Uh.", [(0, 0, "yes"), (0, 1, "")], "Yes."),
        ("Yes uh. Um no.", [(1, 2, ""), (2, 3, "")], "Yes. No."),
    ],
)
def test_edits_that_touch_leave_whole_words(text, edits, right):
    assert edited(Hypothesis(text), *edits)[0].text == right


def test_new_words_take_the_times_of_the_old_and_the_others_are_untouched():
    words = [
        Word(word, at, at + 1, None, 0.5)
        for at, word in enumerate(["Take", "lip", "it", "or,", "uh", "nowdaily."])
    ]
    result, changes = edited(
        Hypothesis(words=words), (1, 4, "Lipitor"), (4, 5, ""), (5, 6, "now daily")
    )
    assert result.text == "Take Lipitor now daily."
    assert result.words[0] is words[0]
    assert [word.word for word in result.words] == result.text.split()
    assert (result.words[1].start, result.words[-1].end) == (1, 6)
    assert [(one.before, one.after) for one in changes] == [
        ("lip it or", "Lipitor"),
        ("uh", ""),
        ("nowdaily", "now daily"),
    ]


def test_the_display_text_is_edited_too():
    hypothesis = Hypothesis("take twenty five oh zempic", display="Take 25 oh Zempic.")
    result, changes = edited(hypothesis, (3, 5, "Ozempic"))
    assert (result.shown, changes[0].before) == ("Take 25 Ozempic.", "oh Zempic")


WORDS = st.lists(st.sampled_from(["a", "be", "sea", "dee"]), max_size=8)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(WORDS, WORDS, st.lists(st.sampled_from(["", ",", ".", "?"]), min_size=8, max_size=8))
def test_the_edits_between_two_texts_make_the_second(old, new, marks):
    written = [word.title() + mark for word, mark in zip(old, marks, strict=False)]
    words = [Word(word, at, at + 1) for at, word in enumerate(written)]
    result, _ = Editor(Hypothesis(words=words)).edited(edits_between(old, new, "why"))
    assert normalise(result.text).split() == new
    if old:
        assert normalise(" ".join(word.word for word in result.words)).split() == new
        starts = [word.start for word in result.words]
        assert starts == sorted(starts)
