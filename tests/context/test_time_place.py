import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples import household
from rescorer import Rescorer
from rescorer.errors import InputError
from rescorer.evaluation.perplexity import perplexity
from rescorer.features.clock import clock_features
from rescorer.training.train import train
from tests.support.distributions import next_word_total
from tests.support.motion import utterances, wrong_choices

DRINKS = [{"text": f"i would like some {drink}", "score": -5} for drink in ("cocoa", "coffee")]
MORNING, NIGHT = "2026-06-01T07:30:00", "2026-06-01T21:00:00"


def ask(model, **context):
    return model.rescore({"hypotheses": DRINKS, **context})


def lean(model, **context):
    """By how much the language model prefers coffee to cocoa."""
    lm = {one.text.split()[-1]: one.scores["lm"] for one in ask(model, **context).hypotheses}
    return lm["coffee"] - lm["cocoa"]


def without(*fields):
    return lambda record: {name: value for name, value in record.items() if name not in fields}


def motion(*regions):
    return [float(index in regions) for index in range(len(household.REGION_ROOMS))]


def test_the_same_list_resolves_by_time_and_place(home):
    morning, night = (
        ask(home, timestamp=MORNING, room="kitchen"),
        ask(home, timestamp=NIGHT, room="bedroom"),
    )
    assert (morning.text, night.text) == (DRINKS[1]["text"], DRINKS[0]["text"])
    assert (morning.context_used, morning.warnings) == (["time", "room"], [])


def test_either_context_serves_alone(home):
    assert lean(home, timestamp=MORNING) > 2 > -2 > lean(home, timestamp=NIGHT)
    assert lean(home, room="kitchen") > 2
    assert ask(home, timestamp=NIGHT).context_used == ["time"]
    assert ask(home).context_used == []


def test_a_date_alone_is_not_midnight(home):
    assert lean(home, timestamp=NIGHT) < lean(home, timestamp="2026-06-01") - 1
    assert lean(home, timestamp="2026-06-01") < lean(home, timestamp=MORNING) - 1


def test_nor_is_it_in_training(fit):
    def morning_as_a_date(record):
        is_morning = record["timestamp"][11:13] < "10" and record["timestamp"][9] in "02468"
        return record | {"timestamp": record["timestamp"][:10]} if is_morning else record

    model = fit("time", morning_as_a_date)
    assert lean(model, timestamp="2026-06-01T00:00:00") < 0 < lean(model, timestamp=MORNING)


def test_region_rooms_counted_from_one_are_refused(fit):
    shifted = {str(int(region) + 1): room for region, room in household.REGION_ROOMS.items()}
    with pytest.raises(InputError, match="counts from 1"):
        fit("place", region_rooms=shifted)


def test_a_missing_room_is_guessed_from_the_hour(home):
    late = {"timestamp": "2026-06-01T22:30:00", "hypotheses": [{"text": "we need more bread"}]}
    with_hour = home.rescore(late).hypotheses[0].scores["lm"]
    assert with_hour < home.score(["we need more bread"])[0] - 2


def test_the_wall_clock_counts_as_written():
    assert clock_features("2026-03-22T07:30:00+09:00") == clock_features("2026-03-22T07:30:00Z")
    assert clock_features("2026-03-22T07:30:00")[:5] == (2026, 3, 22, 6, 7.5)


def test_hours_wrap_at_midnight():
    """Trained only before midnight, the evening's word still holds just after it."""
    records = [
        {"text": f"say {word}", "timestamp": f"2026-01-{day:02}T{hour}:00", "conversation": day}
        for day in range(1, 29)
        for hour, word in (("09", "coffee"), ("12", "coffee"), ("22", "cocoa"), ("23", "cocoa"))
        for _ in range(3)
    ]
    hypotheses = [{"text": "say coffee", "score": 0}, {"text": "say cocoa", "score": 0}]
    model = train(records, context="time")
    assert (
        model.rescore({"timestamp": "2026-02-01T00:20", "hypotheses": hypotheses}).text
        == "say cocoa"
    )


def test_room_names_ignore_case_and_weights_lie_between(home):
    kitchen, bedroom = lean(home, room="kitchen"), lean(home, room="bedroom")
    assert lean(home, room=" Kitchen") == kitchen
    assert lean(home, room={"kitchen": 7, "bedroom": 0}) == pytest.approx(kitchen)
    assert bedroom < lean(home, room={"kitchen": 1, "bedroom": 1}) < kitchen


def test_an_unseen_room_is_unknown_with_a_warning(home):
    result = ask(home, timestamp=NIGHT, room="attic")
    assert result.context_used == ["time"]
    assert result.warnings == ["the room 'attic' was not seen in training; taken as unknown"]
    assert lean(home, timestamp=NIGHT, room="attic") == lean(home, timestamp=NIGHT)


def test_regions_are_mapped_to_rooms(fit):
    model = fit(
        "place",
        without("room"),
        region_rooms=household.REGION_ROOMS,
        time_place_recipe="paper",
        order=1,
    )
    kitchen = lean(model, room="kitchen")
    assert lean(model, regions=motion(1)) == lean(model, regions={"2": 0.3}) == kitchen > 0
    assert lean(model, regions=motion(1, 4)) == lean(model, room={"kitchen": 1, "bedroom": 1})
    assert ask(model, regions=motion(1)).context_used == ["room", "regions"]


def test_regions_serve_directly(fit):
    model = fit("place", without("room"))
    assert lean(model, regions=motion(0)) > lean(model, regions=motion(4)) + 2
    assert ask(model, regions=motion(0)).context_used == ["regions"]
    short = ask(model, regions=[1, 0, 0])
    assert short.context_used == []
    assert short.warnings == ["`regions` was not used: it has 3 values, not 12"]
    assert "'porch' was not seen" in ask(model, regions={"porch": 1}).warnings[0]


def test_any_few_of_a_place_s_sensors_mark_it(tmp_path):
    """Splits on single regions choose wrongly in 25 of these 400 trials."""
    train(list(utterances(1500, 1)), list(utterances(375, 2)), context="place").save(tmp_path)
    model = Rescorer.load(tmp_path)
    assert wrong_choices(model, list(utterances(400, 3))) == 0
    described = model.lm.parts[0].describe(model.lm.ngram.vocabulary.words)
    assert "areas" in described["splits"]
    assert any(name.endswith("more") for name in described["words by context"])


def test_a_context_that_was_not_trained_draws_a_warning(fit):
    result = ask(fit("time"), timestamp=MORNING, room="kitchen")
    assert result.context_used == ["time"]
    assert result.warnings == ["`room` was not used: the model was not trained for it"]


@pytest.mark.parametrize("order", [1, 2])
def test_the_paper_s_recipe_is_one_alpha(fit, corpus, order):
    model = fit("time,place", order=order, time_place_recipe="paper")
    (gate,) = model.lm.gates["time_place"]
    alpha = 1 / (1 + np.exp(gate))
    result = ask(model, timestamp=MORNING, room="kitchen", explain=True)
    # The tree gives a word that was never said at breakfast next to nothing.
    cocoa = next(one.tokens[-2] for one in result.hypotheses if "cocoa" in one.text)
    assert cocoa.logprob >= cocoa.ngram + np.log(alpha)
    assert next_word_total(model, ["i"], timestamp=MORNING) == pytest.approx(1, abs=1e-5)
    if order == 1:
        plain = perplexity(model.without("time_place"), corpus[2]).perplexity
        assert perplexity(model, corpus[2]).perplexity < 0.9 * plain


@given(
    st.lists(st.sampled_from(["i", "would", "like", "some", "zzz"]), max_size=3),
    st.none() | st.datetimes().map(lambda when: when.isoformat()),
    st.none() | st.dictionaries(st.sampled_from([*household.ROOMS, "attic"]), st.floats(0, 9)),
    st.none() | st.lists(st.floats(-1, 1), min_size=12, max_size=12),
)
def test_probabilities_sum_to_one(home, prefix, timestamp, room, regions):
    total = next_word_total(home, prefix, timestamp=timestamp, room=room, regions=regions)
    assert total == pytest.approx(1, abs=1e-5)


def dated_topics(days, seed):
    """Each day has a word of its own, and nothing else about the time matters."""
    rng = np.random.default_rng(seed)
    return [
        {
            "text": f"about w{day * 7 % 31} w{rng.integers(31)}",
            "timestamp": f"2026-01-{day:02}T10:00",
            "conversation": day,
        }
        for day in days
        for _ in range(20)
    ]


def test_a_date_that_never_comes_again_is_not_trusted(caplog):
    training = dated_topics(range(1, 22), 0)
    held_out = train(training, dated_topics(range(22, 32), 1), context="auto")
    assert "time_place" not in held_out.contexts
    leaky = train(training, dated_topics(range(1, 22), 1), context="time")
    assert "day" in leaky.lm.parts[0].describe(leaky.lm.ngram.vocabulary.words)["splits"]
    assert "shares conversations" in caplog.text


def test_a_saved_model_scores_the_same(home, tmp_path):
    home.save(tmp_path)
    context = {"timestamp": NIGHT, "regions": motion(4), "explain": True}
    saved, unsaved = ask(Rescorer.load(tmp_path), **context), ask(home, **context)
    assert (saved.hypotheses, saved.explanation) == (unsaved.hypotheses, unsaved.explanation)
    note = ask(home, **context).explanation.context["time_place"]
    assert (note["weekday"], note["hour"], note["rooms"]) == ("Monday", 21, {"bedroom": 1})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"region_rooms": ["kitchen"]}, "an object from region to room"),
        ({"region_rooms": {"porch": "outside"}}, "names none of the corpus's regions"),
        ({"time_place_recipe": "best"}, "use default or paper"),
    ],
)
def test_bad_settings_are_refused(fit, settings, cause):
    with pytest.raises(InputError, match=cause):
        fit("place", **settings)


def test_vectors_of_two_widths_are_refused(corpus):
    with pytest.raises(InputError, match="has 2 values, but in most records it has 12"):
        train([*corpus[0], {"text": "hello", "regions": [0, 1]}], corpus[1], context="place")


@pytest.mark.parametrize("count", [1, 2, 25])
def test_a_tiny_corpus_trains(corpus, count):
    model = train(corpus[0][:count], corpus[1][:1], context="time,place,prosody")
    assert next_word_total(model, [], timestamp=NIGHT, room="kitchen") == pytest.approx(1, abs=1e-5)
