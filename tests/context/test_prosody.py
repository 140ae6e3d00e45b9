import math

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from examples import household
from rescorer import Rescorer
from rescorer.acoustics.rate import TIMING, mean_durations, timing
from rescorer.errors import InputError
from rescorer.evaluation.perplexity import perplexity
from rescorer.lm.corpus import Corpus
from rescorer.lm.prosody.ratios import Sample
from rescorer.records import parse_record
from rescorer.training.train import train
from tests.support.distributions import next_word_total

STOP, STAY = map(household.PLEA.format, ("stop", "stay"))
PLEAS = [{"text": text, "score": -5, "words": household.timed_words(text)} for text in (STOP, STAY)]


def voice(lead_in_db, gain_db=0):
    levels = household.level_track(PLEAS[0]["words"], lead_in_db, np.random.default_rng(0))
    return {"step": household.STEP, "db": (levels + gain_db).tolist()}


def scores(model, state=None, **record):
    result = model.rescore({"hypotheses": PLEAS, **record}, state)
    return {one.text: one.scores["lm"] for one in result.hypotheses}


def spoken(*spans):
    words = [{"word": word, "start": start, "end": end} for word, start, end in spans]
    return {"text": " ".join(word for word, _, _ in spans), "words": words}


def hurried(count, seed):
    """After a quick `go` comes `now`, after a drawn-out one `later`, and else either."""
    rng = np.random.default_rng(seed)
    kinds = [(0.2, "now"), (0.6, "later"), (0.4, "now"), (0.4, "later")]
    return [
        spoken(("go", 0, length), (word, length, length + 0.3))
        for length, word in (kinds[kind] for kind in rng.integers(4, size=count))
    ]


def added(model, record):
    """What prosody adds to each token."""
    result = model.rescore({"hypotheses": [record], "explain": True})
    return [token.context.get("prosody", 0) for token in result.hypotheses[0].tokens]


@pytest.fixture(scope="module")
def paper():
    settings = {"prosody_recipe": "paper"}
    return train(hurried(400, 0), hurried(100, 1), context="prosody", settings=settings)


def test_changing_only_the_audio_changes_the_ranking(home, tmp_path):
    for word, text in (("stop", STOP), ("stay", STAY)):
        household.write_buzz(tmp_path / "a.wav", np.array(voice(household.LEAD_IN_DB[word])["db"]))
        audio = {"base64": (tmp_path / "a.wav").read_bytes()}
        result = home.rescore({"hypotheses": PLEAS, "audio": audio})
        assert (result.text, result.context_used, result.warnings) == (text, ["prosody"], [])


def test_gain_does_not_change_the_scores(home):
    assert scores(home, volume=voice(9, gain_db=37)) == pytest.approx(scores(home, volume=voice(9)))


def test_the_paper_s_volume_labels_are_learned(fit, corpus):
    model = fit("prosody", prosody_recipe="paper", prosody_cues="volume")
    assert model.rescore({"hypotheses": PLEAS, "volume": voice(-14)}).text == STAY
    described = model.lm.parts[0].describe(model.lm.ngram.vocabulary.words)["words by context"]
    assert next(iter(described["volume label loud"]["most"])) == "stop"


def test_the_paper_tweaks_fast_and_slow_but_not_middling_or_none(paper):
    def after(length, pause=0.0):
        return added(
            paper, spoken(("go", 0, length), ("now", length + pause, length + pause + 0.3))
        )

    assert after(0.2)[1] > 0.3 > -0.3 > after(0.6)[1]
    assert after(0.4)[:2] == pytest.approx([0, 0], abs=1e-5)
    assert after(0.2, pause=1.1)[1] == pytest.approx(after(0.2)[1])
    assert after(0.2, pause=1.3)[1] == pytest.approx(0, abs=0.01)  # only `</s>` keeps its tweak


def test_the_default_learns_the_rate_too():
    model, test = train(hurried(400, 0), hurried(100, 1), context="prosody"), hurried(200, 2)
    best = math.exp(math.log(2) / 2 / 3)  # half the sentences leave one choice in three tokens
    assert perplexity(model, test).perplexity == pytest.approx(best, rel=0.03)


def test_timing_measures(paper):
    record = parse_record(spoken(("go", 1, 1.2), ("now", 1.3, 1.9), ("go", 4, 4.4)))
    tokens = Corpus.of([record], paper.lm.ngram).tokens
    means = np.full(len(paper.lm.ngram.vocabulary), 0.4, np.float32)
    measures = dict(zip(TIMING, timing(tokens, means).T, strict=True))
    np.testing.assert_allclose(measures["rate"], [np.nan, 0.5, 1.5, 1], rtol=1e-5)
    np.testing.assert_allclose(measures["pause"], [np.nan, 0.1, 2.1, np.nan], rtol=1e-5)
    np.testing.assert_allclose(measures["time into utterance"], [np.nan, 0.2, 0.9, 0.4], rtol=1e-5)


def test_a_word_never_timed_gets_a_mean_from_its_length(home, corpus):
    words = home.lm.ngram.vocabulary.words
    tokens = Corpus.of(list(map(parse_record, corpus[0])), home.lm.ngram).tokens
    tokens.times[tokens.word == words.index("toothpaste")] = np.nan
    assert mean_durations(tokens, words)[words.index("toothpaste")] == pytest.approx(0.6, abs=0.01)


@given(
    st.lists(st.sampled_from(["i", "would", "please", "zzz"]), max_size=3),
    st.lists(st.floats(0, 1.5), min_size=8, max_size=8),
    st.none() | st.floats(-30, 30).map(voice),
)
def test_probabilities_sum_to_one_whatever_the_onset(home, paper, prefix, gaps, volume):
    """So the pause and volume that only a real word has cannot give away the sentence's end."""
    times = np.cumsum(gaps).reshape(-1, 2).tolist()
    for model in (home, paper):
        total = next_word_total(model, prefix, times=times, volume=volume)
        assert total == pytest.approx(1, abs=1e-5)


def test_fitting_maximises_what_scoring_computes(home, corpus):
    (part,) = (one for one in home.lm.parts if one.name == "prosody")
    records = [{**record, "volume": None} for record in corpus[2][:20]]
    tokens = Corpus.of(list(map(parse_record, records)), home.lm.ngram).tokens
    rows = part._layout.rows(timing(tokens, part.mean_durations))
    sample, logs = Sample.of(home.lm.ngram, part.groups, tokens, rows), np.log(part._factors)
    gain, gradient = sample.likelihood(logs)
    scored = perplexity(home.without("time_place"), records).logprob
    assert gain == pytest.approx(scored - tokens.logprob.sum(), abs=1e-3)
    direction = np.random.default_rng(0).normal(size=logs.shape)
    (slope,) = approx_fprime([0.0], lambda t: sample.likelihood(logs + t * direction)[0], 1e-3)
    assert slope == pytest.approx((gradient * direction).sum(), abs=0.3)


def test_each_speaker_carries_their_own_volume(home):
    def second_turn(speaker):
        first = {"id": 1, "speaker": "a", "hypotheses": PLEAS, "volume": voice(0, gain_db=8)}
        return scores(home, home.rescore(first).state, id=2, speaker=speaker, volume=voice(0))

    alone = scores(home, volume=voice(0))
    assert second_turn("b") == alone
    assert second_turn("a")[STAY] - second_turn("a")[STOP] > alone[STAY] - alone[STOP] + 0.5


def test_having_times_is_no_advantage(home):
    lent = [PLEAS[0], {"text": STAY, "score": -5}]
    assert scores(home, hypotheses=lent, volume=voice(-14)) == scores(home, volume=voice(-14))


@pytest.mark.parametrize(
    ("record", "used", "cause"),
    [
        ({"hypotheses": [{"text": STOP}], "volume": voice(0)}, [], "the words have no times"),
        ({"volume": {"step": 0.05, "db": [-30] * 50}}, ["prosody"], "too short, or too even"),
        ({"volume": {**voice(0), "step": 0.0075}}, ["prosody"], "most words start after it ends"),
    ],
)
def test_sound_that_cannot_be_used_draws_a_warning(home, record, used, cause):
    result = home.rescore({"hypotheses": PLEAS, **record})
    (warning,) = result.warnings
    assert warning.startswith("`volume` was not used")
    assert cause in warning
    assert result.context_used == used


def test_a_model_of_word_times_says_that_it_ignored_the_sound(paper):
    result = paper.rescore({"hypotheses": hurried(1, 0), "audio": {"base64": b"unread"}})
    assert result.warnings == ["`audio` was not used: the model was trained on word times alone"]


def test_explain_shows_the_track_and_survives_saving(home, tmp_path):
    home.save(tmp_path)
    record = {"hypotheses": PLEAS, "volume": voice(9), "explain": True}
    result = Rescorer.load(tmp_path).rescore(record)
    unsaved = home.rescore(record)
    assert (result.hypotheses, result.explanation) == (unsaved.hypotheses, unsaved.explanation)
    track = result.explanation.context["prosody"]
    assert track["db"] == pytest.approx(voice(9)["db"], abs=0.06)
    assert track["labels"][0] == "silent"
    assert "loud" in track["labels"]


def test_a_lattice_is_searched_with_prosody(home):
    words = PLEAS[0]["words"]
    nodes = [f"I={i} t={t}" for i, t in enumerate([words[0]["start"], *(w["end"] for w in words)])]
    links = [(i, word["word"]) for i, word in enumerate(words)] + [(len(words) - 1, "stay")]
    lines = [f"J={j} S={i} E={i + 1} W={word} a=-1" for j, (i, word) in enumerate(links)]
    lattice = {"data": "\n".join([f"N={len(nodes)} L={len(links)}", *nodes, *lines])}
    found = [home.rescore({"lattice": lattice, "volume": voice(db)}).text for db in (9, -14)]
    assert found == [STOP, STAY]


def test_pitch_is_an_option(tmp_path):
    def sung(number, high):
        hertz = np.repeat([0, 150, 220 if high else 100, 150, 0], 4800)
        samples = 0.3 * np.sin(2 * np.pi * np.cumsum(hertz) / 16_000) * (hertz > 0)
        soundfile.write(path := tmp_path / f"{number}.wav", samples, 16_000)
        spans = ("is", 0.3, 0.6), ("it", 0.6, 0.9), ("up" if high else "down", 0.9, 1.2)
        return {**spoken(*spans), "audio": {"path": str(path)}}

    records = [sung(number, number % 2) for number in range(80)]
    gains = [
        perplexity(
            train(records[:40], records[40:60], context="prosody", settings={"prosody_cues": cues}),
            records[60:],
        ).perplexity
        for cues in ("timing", "pitch")
    ]
    assert gains[1] < 1.1 < gains[0]


@pytest.mark.parametrize("settings", [{"prosody_recipe": "x"}, {"prosody_cues": "timing,x"}])
def test_bad_settings_are_refused(fit, settings):
    with pytest.raises(InputError, match=r"unknown prosody_\w+ 'x'"):
        fit("prosody", **settings)


def test_warm_up_s_example_reaches_the_audio(home):
    (part,) = (one for one in home.lm.parts if one.name == "prosody")
    record = {"hypotheses": [spoken(("i", 0.1, 0.4), ("said", 0.4, 0.6))], "explain": True}
    assert "prosody" in home.rescore(record | part.example_context).explanation.context
    home.warm_up()
