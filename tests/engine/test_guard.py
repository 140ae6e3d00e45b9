"""A change must be earned."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer import Rescorer, train, tune
from rescorer.columns.guard import LENIENT
from rescorer.columns.weights import Tuning
from tests.support.toy import PLAIN, nbest

SENTENCES = [
    "Thank you.", "I don't know.", "Talk to you later.", "Yes.", "Turn on the lights.",
    "That is a lot of money.", "I live in New York.", "Give her the sertraline.",
]  # fmt: skip
TAILS = [*SENTENCES, "very much", "city", "of the United States", "you know", "zorp"]
KINDS = {
    "total": lambda score: {"score": score},
    "acoustic": lambda score: {"acoustic": score},
    "parts": lambda score: {"acoustic": score, "lm": -4.0},
    "ranks": lambda score: {},
}


def bare(text):
    return text.lower().replace(".", "")


def lead(model, texts, kind, context):
    """Of the second text over the first, beyond what the decoder gave it."""
    said = " ".join(texts)
    state = model.remember(None, None, None, said) if "memory" in context else None
    record = {"hypotheses": [{"text": text, **KINDS[kind](-3.0)} for text in texts]}
    result = model.rescore(record | ({"prompt": said} if "prompt" in context else {}), state)
    first, second = sorted(result.hypotheses, key=lambda one: one.first_pass_rank)
    return second.score - first.score - (second.scores["first_pass"] - first.scores["first_pass"])


@pytest.fixture(params=["builtin", "toy"])
def untuned(request):
    return request.getfixturevalue(request.param)


contexts = st.sets(st.sampled_from(["memory", "prompt"]))
sentences, tails = st.sampled_from(SENTENCES), st.lists(st.sampled_from(TAILS), min_size=1)
styles, kinds = st.sampled_from([str, bare]), st.sampled_from(list(KINDS))


@given(sentences, tails, st.integers(1, 30), styles, kinds, contexts)
def test_adding_or_repeating_words_gains_nothing(
    untuned, sentence, tail, times, style, kind, context
):
    short, long = style(sentence), style(" ".join([sentence, *tail * times]))
    assert lead(untuned, [short, long], kind, context) <= 0
    assert lead(untuned, [long, short], kind, context) >= -0.5 - 1e-6


@given(st.lists(sentences, min_size=1, max_size=4), st.data(), kinds, contexts)
def test_dropping_a_sentence_gains_nothing(untuned, said, data, kind, context):
    at = data.draw(st.integers(0, len(said) - 1))
    whole, cut = " ".join(said), " ".join(said[:at] + said[at + 1 :])
    assert lead(untuned, [whole, cut], kind, context) <= 0
    if " " in said[at]:
        assert lead(untuned, [bare(whole), bare(cut)], kind, context) <= 0


@pytest.mark.parametrize(
    ("choice", "rival"),
    [
        ("", "Thanks for listening."),
        ("you", "thank you very much"),
        ("the vicar sold nine old mangles", "thank you thank you thank you"),
        ("She is on Farxiga now.", "She is on for sure now."),
        ("Ask Mr. Obi about it.", "Ask Mr. President about it."),
        ("Tell Ines to call me.", "Tell him to call me."),
        ("Jardiance is out of stock.", "Gardens is out of stock."),
        ("we had a café there", "we had a cafe there"),
        ("my seat is 14c", "my seat is empty"),
        ("It was $40.", "It was for sale."),
        ("it goes to 15", "it goes to him"),
    ],
)
def test_the_decoder_keeps_a_call_that_only_looks_unlikely(builtin, choice, rival):
    record = nbest((choice, -1), (rival, -1.05))
    assert builtin.rescore(record).text == choice
    assert builtin.rescore(record | {"weights": {"lm": 1}}).text == choice
    assert builtin.rescore(record | {"weights": {"guard": 0}}).text == rival


def test_an_unknown_word_stays_only_if_the_decoder_insists(builtin):
    odd, usual = "we had a wonderfol time", "we had a wonderful time"
    assert builtin.rescore(nbest((odd, -1), (usual, -1.3))).text == usual
    assert builtin.rescore(nbest((odd, -1), (usual, -2.5))).text == odd
    in_most = nbest((odd, -1), (usual, -1.3), (f"{odd} too", -4))
    assert builtin.rescore(in_most).text == odd


def test_a_decoder_that_punctuates_is_overruled_only_on_strong_evidence(builtin):
    def is_changed(choice, rival):
        return builtin.rescore(nbest((choice, -1), (rival, -1.2))).text == rival

    assert is_changed("He was very sat.", "He was very sad.")
    assert is_changed("turn on the lice", "turn on the lights")
    assert not is_changed("Turn on the lice.", "Turn on the lights.")


@pytest.mark.parametrize("how", ["prompt", "memory"])
def test_context_settles_only_close_calls_and_never_a_denial(builtin, how):
    def chosen(choice, rival, gap, respell=False):
        said, record = "Is that Hartwell?", nbest((choice, -1), (rival, -1 - gap), respell=respell)
        if how == "prompt":
            return builtin.rescore(record | {"prompt": said}).text
        return builtin.rescore(record, builtin.remember(None, None, None, said)).text

    assert chosen("Yes, Cartwell.", "Yes, Hartwell.", 0.5) == "Yes, Hartwell."
    assert chosen("Yes, Cartwell.", "Yes, Hartwell.", 0.8) == "Yes, Cartwell."
    for denial in ("No, {}.", "i said {}", "It's not that, it's {}."):
        choice = denial.format("cartwell")
        assert chosen(choice, denial.format("hartwell"), 0.05, respell=True) == choice


def test_the_guard_is_a_column_of_the_sum(builtin):
    result = builtin.rescore(nbest(("Bye.", -2), ("Bye. Bye. Bye.", -3), explain=True))
    choice, loop = result.hypotheses
    assert choice.scores["guard"] == 0 > loop.scores["guard"]
    weights = result.explanation.weights
    assert loop.score == pytest.approx(sum(weights[name] * loop.scores[name] for name in weights))
    assert loop.score == pytest.approx(choice.score - 1)


def test_a_phrase_still_wins(builtin):
    record = nbest(("Call Anna.", -1), ("Call Anna Maria Zelenka.", -2), respell=False)
    assert builtin.rescore(record | {"phrases": [{"text": "Zelenka", "boost": 8}]}).text.endswith(
        "Zelenka."
    )


def test_the_lms_offsets_move_with_its_weight(toy):
    record = nbest(("turn on sconce", -1), ("turn on zzz", -1), explain=True)
    own = toy.rescore(record).explanation.weights
    result = toy.rescore(record | {"weights": {"lm": 1}})
    assert result.text == "turn on sconce"
    for name in ("lm", "words", "oov"):
        assert result.explanation.weights[name] == pytest.approx(own[name] / own["lm"])
    silent = toy.with_tunings({"total": Tuning({"lm": 0, "words": 0, "oov": 0})})
    assert silent.rescore(record | {"weights": {"lm": 1}}).text == "turn on sconce"


def test_a_formula_of_the_records_own_is_left_alone(toy):
    result = toy.rescore(nbest(("turn", -1), ("turn on", -1), weights=PLAIN | {"words": 5}))
    assert (result.text, "guard" in result.hypotheses[0].scores) == ("turn on", False)


@pytest.fixture(scope="module")
def clipped():
    """Tuned on a decoder that loses the last word, so that words are worth a great deal."""
    said = ["thank you", "good bye", "see you", "all right", "no thanks"]
    dev = [nbest((text.split()[0], -1), (text, -2), text=text) for text in said * 8]
    return tune(train(said * 5, context="none"), dev)


def test_tuning_relaxes_only_what_dev_shows(clipped, tmp_path):
    clipped.save(tmp_path / "model")
    model = Rescorer.load(tmp_path / "model")
    guard = model.tuning("total").guard
    assert (guard.added, guard.dropped, guard.names, guard.denial) == (1, 1, True, True)
    assert model.rescore(nbest(("thank", -1), ("thank you", -2))).text == "thank you"
    assert model.rescore(nbest(("see you", -1), ("see you " * 9, -1.1))).text == "see you"
    assert model.rescore(nbest(("", -1), ("thank you", -1.1))).text == ""


def test_weights_that_were_stored_with_no_guard_do_not_loop(toy):
    model = toy.with_tunings({"total": Tuning({"lm": 0.1, "words": 2})})
    assert model.tuning("total").guard == LENIENT
    assert model.rescore(nbest(("turn", -1), ("turn on", -1.5))).text == "turn on"
    assert model.rescore(nbest(("turn on", -1), ("turn on " * 2, -1.5))).text == "turn on"


def test_a_lattice_is_guarded_too(builtin):
    words = ["thank", "you", "very", "much"]
    links = [f"J={at} S={at} E={at + 1} W={word} a=-1 l=-1" for at, word in enumerate(words)]
    links[2:] = [link.replace("a=-1 l=-1", "a=-0.1 l=0") for link in links[2:]]
    nodes = [f"I={at}" for at in range(5)]
    data = "\n".join(["N=5 L=5", *nodes, *links, "J=4 S=2 E=4 W=!NULL a=0 l=0"])
    generous = builtin.with_tunings(
        {"parts": Tuning({"words": 5}, guard=builtin.tuning("x").guard)}
    )
    record = {"lattice": {"format": "slf", "data": data}}
    assert generous.rescore(record).text == "thank you"
    assert generous.rescore(record | {"weights": {"guard": 0}}).text == "thank you very much"


def test_a_general_model_leaves_most_of_the_weight_to_the_decoders_own_lm(builtin):
    parts = [("cheap thai food", -6.0, -3.0), ("keep my food", -5.0, -7.0)]
    hypotheses = [{"text": text, "acoustic": acoustic, "lm": lm} for text, acoustic, lm in parts]
    record = {"hypotheses": hypotheses}
    assert builtin.rescore(record).text == "cheap thai food"
    even = {"first_pass_lm": 0.5, "lm": 0.5, "words": 0}
    assert builtin.rescore(record | {"weights": even}).text == "keep my food"
