"""Below the limits, memory and the reply follow the size of the request, whatever grows."""

import json
import tracemalloc
from itertools import combinations

import pytest

from rescorer import limits
from rescorer.errors import LimitError
from rescorer.records import parse_record

_WORDS = [
    "turn",
    "on",
    "the",
    "light",
    "in",
    "the",
    "hall",
    "and",
    "play",
    "some",
    "music",
    "after",
    "that",
]
_SIZES = {
    "hypotheses": 40,
    "timed words": 200,
    "word length": 30,
    "phrases": 30,
    "phrase length": 90,
    "prompt": 100,
    "speaker": 100,
}


def spoken(count, first=0):
    return [_WORDS[(at * at + first * at + first) % len(_WORDS)] for at in range(count)]


def name(number):
    return "zor" + "".join("bdfgklmnpt"[int(digit)] + "a" for digit in str(number))


def listed(sizes):
    timed = ["x" * sizes["word length"], *spoken(sizes["timed words"])]
    words = [{"word": word, "start": at, "end": at + 1} for at, word in enumerate(timed)]
    others = [f"turn on {name(at)}" for at in range(sizes["hypotheses"])]
    padded = "turn on".ljust(sizes["phrase length"], "!")
    return {
        "hypotheses": [{"words": words, "score": 0}, *({"text": t, "score": -1} for t in others)],
        "phrases": [padded, *(name(at + 7000) for at in range(sizes["phrases"]))],
        "prompt": " ".join(spoken(sizes["prompt"], 3)),
        "speaker": "s" * sizes["speaker"],
        "mbr": True,
        "explain": True,
    }


def sausage(slots, **fields):
    lines = [f"I={node} t={node / 10}" for node in range(slots + 1)]
    for link, word in enumerate(spoken(2 * slots)):
        lines.append(f"J={link} S={link // 2} E={link // 2 + 1} W={word}{'s' * (link % 2)} a=-1")
    return {"lattice": {"format": "slf", "data": "\n".join(lines)}, **fields}


def cost(model, record):
    """The request's bytes, the most memory held, and the reply's bytes."""
    body = json.dumps(record)
    tracemalloc.start()
    try:
        reply = model.rescore(parse_record(body)).to_json()
        return len(body), tracemalloc.get_traced_memory()[1], len(reply)
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def usual(builtin):
    cost(builtin, listed(_SIZES))  # loads what is loaded once
    return cost(builtin, listed(_SIZES))


@pytest.mark.parametrize("grown", [*combinations(_SIZES, 1), *combinations(_SIZES, 2)], ids=str)
def test_growing_any_field_or_pair_tenfold_costs_about_tenfold(builtin, usual, grown):
    _, memory, reply = cost(builtin, listed(_SIZES | {name: 10 * _SIZES[name] for name in grown}))
    assert memory < 15 * usual[1]
    assert reply < 15 * usual[2]


def test_mbr_on_a_long_list_compares_only_the_likeliest(builtin):
    hypotheses = [{"text": f"turn on {name(at)}", "score": -at} for at in range(3000)]
    plain, mbr = (cost(builtin, {"hypotheses": hypotheses, "mbr": on})[1] for on in (False, True))
    assert mbr < plain + 2_000_000


def test_a_long_lattice_gives_as_many_texts_as_a_record_may_hold(builtin, monkeypatch):
    monkeypatch.setattr(limits, "WORDS", limits.WORDS._replace(most=2000))
    result = builtin.rescore(sausage(200, top=1000))
    assert 2 < len(result.hypotheses) < 7
    assert result.text == builtin.rescore(sausage(200, top=1)).text


def test_a_search_with_no_beam_is_refused_long_before_it_reaches_the_limit(builtin, monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_ARCS", limits.SEARCH_ARCS._replace(most=2000))
    assert builtin.rescore(sausage(200, beam=0)).text
    with pytest.raises(LimitError, match="narrower beam") as refusal:
        builtin.rescore(sausage(5000, beam=0))
    assert int(str(refusal.value).split()[0].replace(",", "")) > 10_000  # as foreseen, not reached
