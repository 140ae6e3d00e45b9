"""What feedback teaches at once."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.household import speech
from rescorer import InputError, train
from rescorer.profiles import Profile


def heard(*texts, **fields):
    hypotheses = [{"text": text, "score": -5.0 - at} for at, text in enumerate(texts)]
    return {"hypotheses": hypotheses, **fields}


def answer(profile, *texts, **fields):
    return profile.model.rescore(heard(*texts, **fields)).text


@pytest.mark.parametrize(
    ("wrong", "name"),
    [
        ("shivon", "Siobhan"),
        ("neeve", "Niamh"),
        ("Catherine", "Kathryn"),
        ("sir shah", "Saoirse"),
        ("zor vick", "zorvik"),
        ("John", "Jon"),
    ],
)
def test_one_corrected_name_is_right_in_another_sentence(builtin, wrong, name):
    profile = Profile(builtin).with_feedback([heard(f"call {wrong}", text=f"call {name}")])
    result = profile.model.rescore(heard(f"Tell {wrong} that dinner is ready."))
    assert result.text == f"Tell {name} that dinner is ready."
    assert result.hypotheses[0].edits[0].reason
    assert result.model == builtin.fingerprint
    assert name in profile.terms


def test_a_corrected_name_is_found_when_misheard_another_way(builtin):
    profile = Profile(builtin).with_feedback([heard("call zor vick", text="call Zorvik")])
    assert answer(profile, "a message for zorvick please") == "a message for Zorvik please"


@pytest.mark.parametrize(("wrong", "name"), [("Boston", "Austin"), ("mom", "Tom")])
def test_one_slip_between_two_known_words_does_not_replace_the_first(builtin, wrong, name):
    profile = Profile(builtin).with_feedback([heard(f"call {wrong}", text=f"call {name}")])
    assert answer(profile, f"how is {wrong} today") == f"how is {wrong} today"


def test_a_name_that_opens_its_sentence_is_learned(builtin):
    profile = Profile(builtin).with_feedback([heard("John is home.", text="Jon is home.")])
    assert answer(profile, "Call John.") == "Call Jon."


def test_a_mistyped_name_does_not_respell_a_word_that_is_really_said(builtin):
    slip = heard("i want zor vick", text="i want Zarelto")
    profile = Profile(builtin).with_feedback([slip])
    assert answer(profile, "she takes xarelto daily") == "she takes Zarelto daily"
    confirmed = profile.with_feedback([{"text": "more xarelto please"}])
    assert answer(confirmed, "she takes xarelto daily") == "she takes xarelto daily"


def test_respell_false_brings_in_no_words(builtin):
    profile = Profile(builtin).with_feedback([heard("call shivon", text="call Siobhan")])
    assert answer(profile, "text shivon", respell=False) == "text shivon"


def test_a_word_of_the_feedback_wins_in_a_list(builtin):
    rivals = "is the scones on", "is the sconce on"
    assert answer(Profile(builtin), *rivals) == rivals[0]
    assert (
        answer(Profile(builtin).with_feedback([{"text": "dim the sconce"}]), *rivals) == rivals[1]
    )


def test_common_words_change_only_when_corrected_again_and_in_their_place(builtin):
    told = heard("set a timer for to minutes", text="set a timer for two minutes")
    once = Profile(builtin).with_feedback([told])
    assert answer(once, "wait for to minutes") == "wait for to minutes"
    often = once.with_feedback([told] * 3)
    assert answer(often, "wait for to minutes") == "wait for two minutes"
    assert answer(often, "i want to go") == "i want to go"


def test_a_real_word_is_mended_only_beside_a_word_that_it_was_corrected_beside(builtin):
    told = heard("turn on the dan light", text="turn on the den light")
    profile = Profile(builtin).with_feedback([told] * 3)
    assert answer(profile, "dim the dan lamp") == "dim the den lamp"
    assert answer(profile, "call Dan") == "call Dan"


def test_a_missing_word_is_put_back(builtin):
    told = heard("turn the kitchen lights", text="turn on the kitchen lights")
    profile = Profile(builtin).with_feedback([told] * 4)
    assert answer(profile, "turn the kitchen lights") == "turn on the kitchen lights"


@pytest.mark.parametrize("slip", ["order some ffood", "order some foo", "order some Zorvik"])
def test_one_wrong_correction_leaves_a_common_word_alone(builtin, slip):
    profile = Profile(builtin).with_feedback([heard("order some food", text=slip)])
    assert answer(profile, "the food is cold") == "the food is cold"


def test_corrections_that_contradict_the_rest_are_outvoted(builtin):
    on, off = "turn on the lights", "turn off the lights"
    profile = Profile(builtin).with_feedback(
        [heard(on, off, text=on)] * 5 + [heard(on, off, text=off)] * 3
    )
    assert answer(profile, on, off) == on


def test_the_same_id_again_undoes_what_the_first_taught(builtin):
    wrong, right = (heard("call zor vick", id=1, text=text) for text in ("call Zorvik", "call Vic"))
    replaced = Profile(builtin).with_feedback([wrong]).with_feedback([right | {"id": "1"}])
    asked = heard("call zor vick", "call zorvik")
    fresh = Profile(builtin).with_feedback([right])
    assert replaced.model.rescore(asked).to_json() == fresh.model.rescore(asked).to_json()


def test_a_household_learns_its_hours_and_rooms(builtin):
    profile = Profile(builtin).with_feedback(speech(range(14)))
    for drinks in (("cocoa", "coffee"), ("coffee", "cocoa")):
        tied = [{"text": f"i would like some {drink}", "score": -5} for drink in drinks]
        for hour, room, drink in (("07:30", "Kitchen", "coffee"), ("21:00", "bedroom", "cocoa")):
            record = {"hypotheses": tied, "timestamp": f"2026-06-01T{hour}", "room": room}
            result = profile.model.rescore(record)
            assert result.text.endswith(drink)
            assert (result.context_used, result.warnings) == (["profile", "time", "room"], [])


_WORDS = ["turn", "on", "off", "lights", "zorvik", "quux"]
_TOLD = st.fixed_dictionaries(
    {
        "id": st.integers(0, 4),
        "text": st.lists(st.sampled_from(_WORDS), max_size=5).map(" ".join),
        "room": st.sampled_from([None, "hall", "den"]),
        "timestamp": st.sampled_from([None, "2026-01-01T00:10", "2026-01-01T23:50"]),
    }
)


@pytest.fixture(scope="module")
def small():
    return train(["turn on the lights", "turn off the radio", "lights on"], context="none")


@given(st.lists(_TOLD, min_size=1, max_size=8), st.sampled_from(["", "turn", "on zorvik"]))
def test_probabilities_sum_to_one_however_the_feedback_arrived(small, feedback, history):
    one_by_one = Profile(small)
    for record in feedback:
        one_by_one = one_by_one.with_feedback([record])
    learned = {word for one in one_by_one.summaries.values() for word in one.text.split()}
    words = ["", "unheard", *sorted({*small.lm.ngram.vocabulary.words[3:], *learned})]
    record = heard(*(f"{history} {word}" for word in words), explain=True, room="hall")
    record["timestamp"] = "2026-01-01T00:20"

    def chances(profile):
        ranked = sorted(profile.model.rescore(record).hypotheses, key=lambda one: one.text)
        return np.exp([one.tokens[len(history.split())].logprob for one in ranked])

    assert chances(one_by_one) == pytest.approx(chances(Profile(small).with_feedback(feedback)))
    assert chances(one_by_one).sum() == pytest.approx(1, abs=1e-4)


def test_the_library_says_that_it_looks_up_no_profile(builtin):
    (warning,) = builtin.rescore(heard("call the vet", profile="home")).warnings
    assert "`profile` was not used" in warning


def test_feedback_needs_the_right_text(builtin):
    with pytest.raises(InputError, match="needs the right `text`"):
        Profile(builtin).with_feedback([heard("call the vet")])


def test_another_language_is_not_taken_for_a_row_of_names(builtin):
    profile = Profile(builtin).with_feedback([heard("他在那里等我们", text="她在那里等我们")])
    assert answer(profile, "他是我的哥哥") == "他是我的哥哥"
