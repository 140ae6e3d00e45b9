import math
from itertools import islice, pairwise, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer.combination.units import units_of
from rescorer.errors import LimitError
from rescorer.features.keys import encode
from rescorer.text.alignment import DELETION, INSERTION, MATCH
from rescorer.text.long_alignment import steps_between
from rescorer.text.normalisation import normalise
from tests.support.transcripts import misheard, sentences

REPORT = (
    "Please send the port to Anna by Friday.",
    "please sand the report to anna by friday",
    "please send the report to hannah by friday",
)
SPEECH = " ".join(sentences(40))
WORDS = SPEECH.split()


def test_the_result_is_a_text_that_no_source_gave(combine):
    best, *others = combine(*REPORT).hypotheses
    assert best.text == "Please send the report to Anna by Friday."
    assert (best.origin, best.first_pass_rank, best.source) == ("combination", None, "a")
    assert [(edit.before, edit.after) for edit in best.edits] == [("port", "report")]
    assert sorted((one.first_pass_rank, one.source, one.text, one.origin) for one in others) == [
        (rank, source, text, "decoder")
        for rank, source, text in zip((1, 2, 3), "abc", REPORT, strict=True)
    ]


def test_the_order_of_the_sources_does_not_matter(combine):
    assert combine(*REPORT[::-1]).text == combine(*REPORT).text


def test_nor_does_it_for_how_sure_short_texts_are(combine):
    heard = "yes please", "yes", "oh yes please"
    sure = [combine(*order).hypotheses[0].confidence for order in permutations(heard)]
    assert sure == pytest.approx([sure[0]] * 6)


def test_a_disputed_word_is_less_sure(combine):
    best = combine(*REPORT).hypotheses[0]
    sure = {word.word: word.confidence for word in best.words}
    assert 0.3 < sure["report"] < 0.9 < sure["Friday."] < 1
    assert best.confidence == pytest.approx(math.prod(sure.values()), abs=0.02)


def test_a_text_that_all_gave_is_the_decoders(combine):
    (only,) = combine("Thank you.", "thank you", "THANK YOU").hypotheses
    assert (only.text, only.origin, only.edits) == ("Thank you.", "decoder", None)


def test_one_source_is_an_ordinary_list(builtin):
    plain = [{"text": "turn on the lights"}, {"text": "turn on the light"}]
    named = [one | {"source": "a"} for one in plain]
    assert builtin.rescore({"hypotheses": named}) == builtin.rescore({"hypotheses": plain})


@pytest.mark.parametrize(
    "ways",
    [
        ("$25", "twenty five dollars", "25 dollars", "twenty-five dollars"),
        ("$1.5 million", "one point five million dollars"),
        ("150", "a hundred and fifty", "one hundred fifty"),
        ("2019", "two thousand nineteen", "two thousand and nineteen", "twenty nineteen"),
        ("6%", "six percent"),
        ("OK", "okay", "O.K."),
        ("we're gonna", "we are going to"),
        ("IBM", "i b m", "I.B.M."),
        ("COVID-19", "covid nineteen"),
    ],
)
def test_ways_to_write_the_same_words_vote_together(ways):
    keys, bounds = units_of([normalise(way) for way in ways]).sentences
    assert len({keys[a:b].tobytes() for a, b in pairwise(bounds)}) == 1


def test_the_language_model_settles_a_tie(combine):
    pair = "thank you very much for coming", "thank you vary much for coming"
    assert combine(*pair).text == combine(*pair[::-1]).text == pair[0]


def test_word_confidences_settle_a_tie(combine):
    def heard(name, confidence):
        words = [{"word": word, "confidence": 0.99} for word in ("please", "call", "today")]
        words.insert(2, {"word": name, "confidence": confidence})
        return {"words": words}

    assert "zorbin" in combine(heard("zorbin", 0.99), heard("zorbyn", 0.3)).text
    assert "zorbyn" in combine(heard("zorbin", 0.3), heard("zorbyn", 0.99)).text


def test_a_source_may_bring_a_list_whose_scores_are_its_own(builtin):
    def chosen(second_score):
        hypotheses = [
            {"source": "a", "text": "please call zorbin today", "score": -500},
            {"source": "a", "text": "please call zorbyn today", "score": second_score},
            {"source": "b", "text": "please call zorbyn today", "score": -1},
            {"source": "c", "text": "please call zorbin today", "score": -2},
        ]
        return builtin.rescore({"hypotheses": hypotheses}).text.split()[2]

    assert (chosen(-520), chosen(-480)) == ("zorbin", "zorbyn")


def test_the_whole_of_a_long_list_is_returned(builtin):
    listed = [{"source": "a", "text": text} for text in sentences(9)]
    result = builtin.rescore({"hypotheses": [*listed, {"source": "b", "text": sentences(1)[0]}]})
    assert [one.text for one in result.hypotheses][-4:] == sentences(9)[-4:]
    assert len(result.hypotheses) == 9


def test_a_phrase_lifts_the_one_source_that_heard_it(combine):
    heard = (
        "Ask Dr. Vanoosten about it.",
        "ask dr van austin about it",
        "ask dr van austin about it",
    )
    assert "Vanoosten" not in combine(*heard).text
    assert combine(*heard, phrases=["Vanoosten"], respell=False).text == heard[0]


def test_a_negative_boost_bars_a_word(combine):
    phrases = [{"text": "report", "boost": -10}]
    assert "the port" in combine(*REPORT, phrases=phrases).text


def test_the_combination_is_respelled(combine):
    heard = [f"{text} and to zorvick" for text in REPORT]
    phrases = [{"text": "Zorvik", "sounds_like": ["zorvick"]}]
    best = combine(*heard, phrases=phrases).hypotheses[0]
    assert (best.text, best.origin) == (
        "Please send the report to Anna by Friday. and to Zorvik",
        "phrase",
    )
    assert [edit.after for edit in best.edits] == ["report", "Zorvik"]


@pytest.mark.parametrize(
    "broken",
    [
        "",
        "Thanks for watching!",
        " ".join(WORDS[:50] + WORDS[46:50] * 60 + WORDS[50:]),
        " ".join(WORDS[:30] + WORDS[180:]),
        " ".join(WORDS[:30])
        + " so please like and subscribe if you enjoyed it "
        + " ".join(WORDS[30:]),
        "lorem ipsum dolor sit amet consectetur adipiscing elit sed " * 3 + " ".join(WORDS[::-7]),
    ],
    ids=["empty", "sign-off", "loop", "skip", "invention", "unrelated"],
)
def test_a_broken_source_does_no_harm(combine, broken):
    assert combine(broken, SPEECH, SPEECH).text.lower().strip("!") == SPEECH


@pytest.mark.parametrize(
    "broken",
    ["", " ".join(WORDS[:50] + WORDS[46:50] * 60 + WORDS[50:]), " ".join(WORDS[:30] + WORDS[180:])],
    ids=["empty", "loop", "skip"],
)
def test_nor_as_one_of_two(combine, broken):
    assert combine(broken, SPEECH).text == combine(SPEECH, broken).text == SPEECH


def test_a_short_loop_is_dropped(combine):
    looped = "okay thank you thank you thank you for coming"
    assert combine(looped, "okay thank you for coming").text == "okay thank you for coming"


def test_a_loop_that_nothing_opposes_is_said_once(combine):
    assert combine("please hold the line " * 5, "").text.strip() == "please hold the line"


@pytest.mark.parametrize("doubled", ["i i don't care", "post post code", "north north"])
def test_one_source_alone_does_not_double_a_word_of_a_short_reply(combine, doubled):
    said = doubled.partition(" ")[2]
    assert combine(doubled, said, said).text == said


def test_a_repetition_that_all_heard_stays(combine):
    text = "no " * 14 + "stop"
    assert combine(text, text.title(), text).text.lower() == text


def test_a_few_words_against_silence_are_dropped_but_a_passage_is_not(combine):
    assert combine("", "Thank you.", "").text == ""
    assert combine("", SPEECH, "").text == SPEECH


def test_a_long_recording_with_a_long_gap(combine):
    names = ("".join(letters) for letters in permutations("bdgkaeo"))
    speech = " ".join(f"{text} {' '.join(islice(names, 6))}" for text in sentences(500))
    first, second, third, fourth = (misheard(speech, 8, 2 * at) for at in range(4))
    gapped = " ".join(fourth.split()[:1000] + fourth.split()[2500:])
    assert combine(first, second, third, gapped).text == speech


def test_windows_find_their_way_past_a_gap():
    words = [f"w{number}" for number in range(6000)]
    steps, _ = steps_between(
        encode([" ".join(words)]), encode([" ".join(words[:700] + words[3000:])])
    )
    assert [(steps == step).sum() for step in (MATCH, DELETION, INSERTION)] == [3700, 2300, 0]


def test_too_many_sources_are_refused(builtin):
    with pytest.raises(LimitError, match="40 recognizers"):
        builtin.rescore({"hypotheses": [{"text": "a", "source": str(n)} for n in range(41)]})


def test_one_long_source_among_many_short_ones_is_refused(builtin):
    texts = [" ".join([SPEECH] * 100), *["yes"] * 39]
    with pytest.raises(LimitError, match="once lined up"):
        builtin.rescore(
            {"hypotheses": [{"text": t, "source": str(n)} for n, t in enumerate(texts)]}
        )


_TOKENS = "the cat Cat. $25 million a hundred and five two thousand i b m IBM "
_TOKENS += "we're um, [noise] - 北京 <unk>"
_TEXTS = st.lists(st.sampled_from(_TOKENS.split()), max_size=14).map(" ".join)


@given(texts=st.lists(_TEXTS, min_size=2, max_size=5), timed=st.booleans())
def test_any_texts_give_a_sound_result(builtin, texts, timed):
    hypotheses = [{"source": str(at), "text": text} for at, text in enumerate(texts)]
    if timed:
        spelled = enumerate(texts[-1].split())
        hypotheses[-1]["words"] = [{"word": w, "start": at, "end": at + 1} for at, w in spelled]
    result = builtin.rescore({"hypotheses": hypotheses, "explain": True})
    best = result.hypotheses[0]
    said = normalise(best.text).split()
    assert set(said) <= set(normalise(" ".join(texts)).split())
    assert normalise(" ".join(word.word for word in best.words)).split() == said
    assert all(0 <= word.confidence <= 1 for word in best.words)
    times = [time for word in best.words for time in (word.start, word.end) if time is not None]
    assert times == sorted(times)
    assert sum(one.confidence for one in result.hypotheses) <= 1 + 1e-6
    assert best.score == pytest.approx(best.scores["first_pass"])
