import pytest

from tests.support.toy import nbest


def test_a_phrase_lifts_the_hypothesis_that_holds_it(toy):
    result = toy.rescore(
        nbest(("turn on scones", -1), ("turn on sconce", -2), phrases=["On Sconce"])
    )
    assert [(one.text, one.phrases) for one in result.hypotheses] == [
        ("turn On Sconce", ["On Sconce"]),
        ("turn on scones", []),
    ]


def test_only_whole_words_match(toy):
    record = nbest(("turn off lights", -1), ("turn online", -1))
    boosted = toy.rescore(record | {"phrases": ["on", "sconce", "turn lights", ""]}).hypotheses
    assert [one.score for one in boosted] == [one.score for one in toy.rescore(record).hypotheses]
    assert [one.phrases for one in boosted] == [[], []]


def test_a_boost_counts_once_and_may_be_negative(toy):
    phrases = [{"text": "on", "boost": 2}, {"text": "off", "boost": -0.5}]
    best = toy.rescore(nbest(("on on off", 0), phrases=phrases)).hypotheses[0]
    assert best.scores["phrases"] == pytest.approx(1.5)


def test_a_name_that_the_lm_lacks_is_not_penalised(toy):
    record = nbest(
        ("turn on lights", 0), ("turn on zorp", 0), phrases=["zorp"], weights={"oov": -99}
    )
    assert toy.rescore(record).text == "turn on zorp"


@pytest.mark.parametrize(
    ("phrase", "unknown"), [("zorp", 0), ({"text": "zorp", "boost": -1}, 1), ("zarp labs", 1)]
)
def test_only_a_favoured_phrase_that_is_found_excuses_an_unknown_word(toy, phrase, unknown):
    links = "J=0 S=0 E=1 W=turn a=-1 l=-1\nJ=1 S=1 E=2 W=zorp a=-1 l=-1"
    lattice = {"lattice": {"data": f"N=3 L=2\nI=0\nI=1\nI=2\n{links}"}}
    for record in (nbest(("turn zorp", 0)), lattice):
        result = toy.rescore(record | {"phrases": [phrase], "respell": False})
        assert result.hypotheses[0].scores["oov"] == unknown
