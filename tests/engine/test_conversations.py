import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer import InputError, State, train
from tests.support.distributions import next_word_total
from tests.support.toy import nbest, texts

BROKEN = nbest(("the sconce is broken", 0), id="a1", conversation="A")
CLOSE = nbest(("turn on scones", -5.0), ("turn on sconce", -5.1))


def test_a_conversation_remembers_and_others_do_not(toy):
    records = [BROKEN, CLOSE | {"conversation": "B"}, CLOSE | {"conversation": "A"}]
    _, other, same = toy.rescore_many(records)
    assert (same.text, same.context_used) == ("turn on sconce", ["memory"])
    assert (other.text, other.context_used) == ("turn on scones", [])


def test_a_model_with_no_context_keeps_the_names_in_the_states_that_it_is_given():
    plain = train([{"text": "more tea please"}, {"text": "i take tea"}], context="none")
    states = {"A": plain.remember(None, 0, None, "I take Xarelto")}
    later = nbest(("more Zarelto please", 0), conversation="A")
    [result] = plain.rescore_many([later], dict(states))
    assert result.text == plain.rescore(later, states["A"]).text == "more Xarelto please"


def test_state_is_a_value(toy):
    state = toy.rescore(BROKEN).state
    saved = state.to_bytes()
    first = toy.rescore(CLOSE, state)
    assert first.state != state
    assert state.to_bytes() == saved
    assert toy.rescore(CLOSE, State.from_bytes(saved)) == first


def test_resending_a_turn_changes_nothing(toy):
    first = toy.rescore(BROKEN)
    second = toy.rescore(CLOSE | {"id": "a2"}, first.state)
    for record, original in ((BROKEN, first), (CLOSE | {"id": "a2"}, second)):
        again = toy.rescore(record, second.state)
        assert again == original
        assert again.state == second.state


def test_a_turn_sent_again_with_other_words_replaces_the_first(toy):
    state = toy.rescore(nbest(("turn on scones", 0), id="a1")).state
    assert toy.rescore(BROKEN, state).state == toy.rescore(BROKEN).state


def test_a_retry_does_not_undo_a_correction(toy):
    guess = nbest(("turn on scones", 0), id="a1")
    corrected = toy.remember(toy.rescore(guess).state, "a1", None, "turn on sconce")
    assert toy.rescore(guess, corrected).state == corrected


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [(7, "7", True), (0, "0", True), ("", "", False), (" ", " ", False)],
)
def test_which_conversation_ids_are_one(toy, first, second, are_one):
    records = [BROKEN | {"conversation": first}, CLOSE | {"conversation": second}]
    assert ("memory" in list(toy.rescore_many(records))[1].context_used) == are_one


def test_turns_with_an_empty_id_do_not_replace_each_other(toy):
    state = toy.rescore(BROKEN | {"id": ""}).state
    assert toy.rescore(CLOSE | {"id": ""}, state).text == "turn on sconce"


def test_a_known_turn_replaces_our_guess(toy):
    guessed = toy.rescore(nbest(("turn on scones", 0), id="a1")).state
    corrected = toy.remember(guessed, "a1", None, "turn on sconce")
    assert corrected == toy.remember(None, "a1", None, "turn on sconce")
    assert toy.rescore(CLOSE, corrected).text == "turn on sconce"


def test_a_doubtful_result_teaches_less(toy):
    def sconce_after(margin):
        state = toy.rescore(nbest(("turn on sconce", 0), ("turn on scones", -margin))).state
        return toy.rescore(nbest(("sconce", 0)), state).hypotheses[0].scores["lm"]

    assert sconce_after(0.1) < sconce_after(10)


def test_memory_fades_by_words_spoken(toy):
    def score_after(*turns):
        state = None
        for turn in turns:
            state = toy.remember(state, None, None, turn)
        return toy.rescore(nbest(("turn zorp", 0)), state).hypotheses[0].scores["lm"]

    others = "lights on " * 1000  # two half-lives
    lately, long_ago = score_after(others, "on zorp " * 9), score_after("on zorp " * 9, others)
    assert lately > long_ago + 0.02


def test_state_stays_bounded(toy):
    state = None
    for turn in range(300):
        state = toy.remember(state, turn, "a", "turn on lights " * 20)
    assert len(state.to_bytes()) < 60_000


def test_memory_learns_words_that_the_lm_lacks(toy):
    state = toy.remember(None, None, None, "call zorp")
    result = toy.rescore(nbest(("turn on zarp", 0), ("turn on zorp", 0)), state)
    assert texts(result) == ["turn on zorp", "turn on zarp"]
    assert [one.scores["oov"] for one in result.hypotheses] == [0, 1]


words = st.lists(st.sampled_from(["turn", "on", "off", "zorp", "<unk>"]), max_size=5)


@given(st.lists(words, max_size=4), words, words)
def test_learned_words_take_their_share_from_the_unknown_word(turns, prompt, prefix):
    model, state = train(["turn on", "turn off", "on off"]), None
    for turn in turns:
        state = model.remember(state, None, None, " ".join(turn))
    learned = ["zorp"] * any("zorp" in said for said in [*turns, prompt])
    total = next_word_total(model, prefix, ["zzz", *learned], state, prompt=" ".join(prompt))
    assert total == pytest.approx(1, abs=1e-5)


def test_a_prompt_favours_its_own_words(toy):
    result = toy.rescore(CLOSE | {"prompt": "Which sconce?"})
    assert (result.text, result.context_used) == ("turn on sconce", ["prompt"])


def test_a_damaged_state_is_refused():
    with pytest.raises(InputError, match="not a conversation state"):
        State.from_bytes(State().to_bytes()[:-1])
