"""Every context model, alone and with all the others, gives a true distribution in any moment."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import household
from rescorer import Rescorer, train
from rescorer.storage.registry import PARTS
from tests.support.distributions import next_word_total

WORDS = ["i", "would", "like", "some", "coffee", "please", "stop", "here"]
sentences = st.lists(st.sampled_from(WORDS), max_size=5)
moments = st.fixed_dictionaries(
    {},
    optional={
        "timestamp": st.datetimes().map(lambda time: time.isoformat()),
        "room": st.sampled_from(["kitchen", "attic", {"kitchen": 1, "bedroom": 3}]),
        "regions": st.lists(st.integers(0, 1), min_size=12, max_size=12),
        "speaker": st.sampled_from("abc"),
        "prompt": st.sampled_from(["what would you like", "anything", "i like coffee"]),
        "volume": st.lists(st.floats(-70, -10), min_size=60, max_size=60).map(
            lambda db: {"step": 0.1, "db": db}
        ),
    },
)


@pytest.fixture(scope="module")
def full_model():
    def records(days):
        for record in household.speech(days):
            prompt = "what would you like" if "like" in record["text"] else "here is anything"
            yield record | {"hypotheses": None, "prompt": prompt}

    context = "time,place,prosody,topic,memory"
    return train(records(range(20)), records(range(20, 26)), context=context)


def test_every_count_based_part_is_covered(full_model):
    assert set(full_model.contexts) == set(PARTS) - {"kenlm", "neural"}


@pytest.mark.parametrize("name", [*sorted(set(PARTS) - {"kenlm", "neural"}), "all"])
@settings(max_examples=15)
@given(
    prefix=sentences,
    earlier=st.lists(sentences, max_size=3),
    moment=moments,
    lengths=st.none() | st.lists(st.floats(0.01, 0.9), min_size=12, max_size=12),
)
def test_next_word_probabilities_sum_to_one(full_model, name, prefix, earlier, moment, lengths):
    parts = tuple(part for part in full_model.lm.parts if name in (part.name, "all"))
    model, state = Rescorer(replace(full_model.lm, parts=parts)), None
    for turn in earlier:
        state = model.remember(state, None, "a", " ".join(turn))
    edges = [sum(lengths[: count + 1]) for count in range(12)] if lengths else []
    times = list(zip(edges[::2], edges[1::2], strict=True))
    learned = ["anything"] * ("prompt" in moment and moment["prompt"] == "anything")
    taught = learned if name in ("prompt", "all") else []
    total = next_word_total(model, prefix, ["zzz", *taught], state, times, **moment)
    assert total == pytest.approx(1, abs=1e-4)
