import json
from pathlib import Path

import pytest

from rescorer.errors import InputError
from rescorer.formats.pasted import read_pasted

EXAMPLES = Path(__file__).parents[2] / "examples"
SCORED = [("turn on", -10.5), ("turn off 2", -12)]


def listed(text, numbers=None):
    [record] = read_pasted(text.encode(), numbers).records
    return [(one.text, one.score) for one in record.hypotheses]


@pytest.mark.parametrize(
    "text",
    [
        "set the thermostat to 21.5\nset the thermostat to 20.5",
        "1.5 hours\n2.5 hours",
        "1 hour\n2 hours",
        "call 911\ncall 912",
        "set the freezer to -18\nset the freezer to -80",
        "set the freezer to -18\nset a freezer to -18",
        "set the freezer to -18\nset the freezer to eighteen",
        "-18",
        "15\n50",
        "pay 1,500\npay 1,050",
        "[noise] turn on\n[laughter] turn off",
        "{breath} turn on",
    ],
)
def test_spoken_numbers_and_marks_stay_in_the_text(text):
    assert listed(text) == [(line, None) for line in text.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "turn on -10.5\nturn off 2 -12",
        "\ufeffturn on   −10.5\r\n\r\n  turn off 2 −12.  \r\n",
        "turn on\t-10,5\nturn off 2\t-1.2e1",
        "turn on,-10.5\nturn off 2,-12",
        "turn on; -10,5\nturn off 2; -12",
        '"turn on"\t"-10.5"\n"turn off 2"\t"-12"',
        "-10.5 turn on\n-12 turn off 2",
        "-10.5,turn on\n-12,turn off 2",
        "1. turn on -10.5\n2. turn off 2 -12",
        "0\t-10.5\tturn on\n1\t-12\tturn off 2",
        '[{"text": "turn on", "score": -10.5}, {"text": "turn off 2", "score": -12}]',
        '{"text": "turn on", "score": -10.5}\n{"text": "turn off 2", "score": -12}',
    ],
)
def test_scores_are_taken_where_they_are_evident(text):
    assert listed(text) == SCORED


def test_a_tie_and_a_lone_transcript():
    assert listed("cocoa -5.0\ncoffee -5.0") == [("cocoa", -5), ("coffee", -5)]
    assert listed('{"text": "Turn on."}') == [("Turn on.", None)]


@pytest.mark.parametrize("mark", ["\t", ". ", ") ", ": ", "  "])
def test_a_rank_is_not_a_score(mark):
    assert listed(f"1{mark}turn on\n2{mark}turn off") == [("turn on", None), ("turn off", None)]


def test_the_user_may_say_what_the_numbers_are():
    text = "1 on 0.5\n2 off 0.25"
    assert listed(text, "end") == [("1 on", 0.5), ("2 off", 0.25)]
    assert listed(text, "start") == [("on 0.5", 1), ("off 0.25", 2)]
    assert listed(text, "ranks") == [("on 0.5", None), ("off 0.25", None)]
    assert listed("1. on  -1\n2. off  -2", "none") == [("1. on  -1", None), ("2. off  -2", None)]


def test_records_are_never_rivals():
    lines = (EXAMPLES / "lists.jsonl").read_text().splitlines()
    for text in ("\n".join(lines), json.dumps([*map(json.loads, lines)], indent=2)):
        records = read_pasted(text.encode()).records
        assert [one.text for one in records] == [json.loads(line)["text"] for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:00,000 --> 00:00:01,000\nTurn on\n\n2\n00:00:01,000 --> 00:00:02,000\n"
        "the lights.",
        '{"text": " Turn on the lights.", "segments": [{"start": 0, "end": 1, "text": " Turn on"},'
        ' {"start": 1, "end": 2, "text": " the lights."}]}',
        '{"alternatives": [{"text": "Turn on the lights.", "confidence": 90}]}',
    ],
    ids=["srt", "whisper", "vosk"],
)
def test_a_recognizers_own_output_is_one_transcript(text):
    assert [text for text, _ in listed(text)] == ["Turn on the lights."]


def test_a_cut_off_lattice_is_still_a_lattice(toy):
    head = "".join((EXAMPLES / "lattice.slf").read_text().splitlines(keepends=True)[:11])
    with pytest.raises(InputError, match="links"):
        toy.rescore(read_pasted(head.encode()).records[0])


@pytest.mark.parametrize(
    "text, cause",
    [
        ("text\tscore\non\t-1\noff\t-2", "line 1: it has no score"),
        ("on\t-1,234\noff\t-2,345", "line 1: .* decimals or thousands"),
        ("on\t-1e999\noff\t-2", "finite"),
        ('[{"text": "turn on"}, {"text": "good night"}]', "may be references"),
        ('{"id": 1, "text": "turn on"}\n{"id": 2, "text": "hi"}', "line 1: .* no `hypotheses`"),
        ('{"hypotheses": [{"text": "on"}', "not valid JSON"),
        ("[{'text': 'on'}]", "JSON"),
        ("VERSION=1.0\nUTTERANCE=lights", "no nodes"),
        (" \n", "nothing to read"),
        ("[]", "no utterance"),
        ("on\n" * 50_000, "over the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_ranked_gets_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_pasted(text.encode())
