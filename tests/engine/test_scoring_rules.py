"""Each test here fails if one rule of scoring is taken out."""

import math
from dataclasses import replace

import numpy as np
import pytest

from rescorer import Rescorer
from rescorer.columns.weights import Tuning
from rescorer.lm.combined import LanguageModel
from rescorer.lm.memory import Memory
from tests.support.toy import PLAIN, nbest

BY_FIRST_PASS = PLAIN | {"lm": 0}


@pytest.fixture
def scaling(toy):
    """With memory's views of the conversation, the speaker and the last moments, and no more."""

    def model(*strengths):
        ngram = toy.lm.ngram
        frequency = np.full(len(ngram.vocabulary), 1e-4)
        return Rescorer(LanguageModel(ngram, (Memory(frequency=frequency, strengths=strengths),)))

    return model


def logprob_of_sconce(model, *turns, speaker=None):
    state = None
    for who, text in turns:
        state = model.remember(state, None, who, text)
    return model.rescore(nbest(("sconce", 0), speaker=speaker), state).hypotheses[0].scores["lm"]


def test_the_view_of_the_last_moments_fades(scaling):
    model, said, others = scaling(0, 0, 1), (None, "sconce"), (None, "zzz " * 400)
    assert logprob_of_sconce(model, others, said) > logprob_of_sconce(model, said, others) + 0.5


def test_the_view_of_the_speaker_holds_only_their_own_words(scaling):
    own, other = (logprob_of_sconce(scaling(0, 1, 0), ("a", "sconce"), speaker=s) for s in "ab")
    assert own > other + 0.5


def test_scale_multiplies_the_first_pass(toy):
    assert toy.rescore(nbest(("on", -20), scale=0.1)).hypotheses[0].scores["first_pass"] == -2


def test_the_sentence_end_is_not_a_word(toy):
    assert toy.rescore(nbest(("turn on", -1))).hypotheses[0].scores["words"] == 2


def test_an_unknown_word_costs_more_than_the_rarest_known_one(toy):
    result = toy.rescore(nbest(("turn on zzz", -1), ("turn on sconce", -1), weights={"guard": 0}))
    assert result.text == "turn on sconce"


def test_confidences_follow_their_scale_and_the_chance_that_the_list_holds_the_answer(toy):
    tuning, record = Tuning(BY_FIRST_PASS, 2.0), nbest(("on", -1), ("off", -2))
    share = 1 / (1 + math.exp(-2))
    for listed, expected in (([], share), ([0.0] * 5, share / 2)):
        model = toy.with_tunings({"total": replace(tuning, listed=listed)})
        assert model.rescore(record).hypotheses[0].confidence == pytest.approx(expected)


def test_mbr_weighs_the_other_texts_by_their_chances(toy):
    unlikely = [("off off", -9), ("off off on", -9), ("off off off", -9)]
    record = nbest(("turn on lights", -1), *unlikely, mbr=True, weights=BY_FIRST_PASS)
    assert toy.rescore(record).mbr_text == "turn on lights"


def test_context_steers_the_lattice_search_to_a_text_that_the_ngram_would_not_list(scaling):
    slots = 8  # so that hundreds of texts are ahead of the one with only the remembered word
    links = [
        f"J={2 * slot + at} S={slot} E={slot + 1} W={word} a={-0.3 * at}"
        for slot in range(slots)
        for at, word in enumerate(("scones", "sconce"))
    ]
    data = "\n".join([*(f"I={node}" for node in range(slots + 1)), *links])
    model = scaling(1, 0, 0)
    state = model.remember(None, None, None, "sconce sconce")
    result = model.rescore({"lattice": {"data": data}, "weights": PLAIN}, state)
    assert result.text.split() == ["sconce"] * slots
