import json

import pytest

from rescorer.cli import main
from tests.support.transcripts import misheard, sentences

SAID = sentences(12)
SPEECH = " ".join(SAID)
HEARD = [misheard(SPEECH, 6, 2 * at) for at in range(3)]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, text in files.items():
            path = tmp_path / ".".join(name.replace("__", "/").rsplit("_", 1))
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return main(command.split()), *capsys.readouterr()

    return run


def cut(text, size):
    words = text.split()
    return [" ".join(words[at : at + size]) for at in range(0, len(words), size)]


def srt(text):
    return "".join(
        f"{at + 1}\n00:00:{at:02},000 --> 00:00:{at:02},900\n{cue}\n\n"
        for at, cue in enumerate(cut(text, 7))
    )


def ctm(text, name="call"):
    return "".join(f"{name} 1 {at}.0 0.5 {word}\n" for at, word in enumerate(text.split()))


def lines(texts, **fields):
    return "".join(
        json.dumps({"id": f"u{at}", "hypotheses": [{"text": text}], **fields}) + "\n"
        for at, text in enumerate(texts)
    )


def results(output):
    return {one["id"]: one["text"] for one in map(json.loads, output.splitlines())}


def test_files_of_any_format_and_segmentation(run):
    files = {"a_srt": srt(HEARD[0]), "b_ctm": ctm(HEARD[1]), "c_txt": "\n".join(cut(HEARD[2], 11))}
    status, output, _ = run("combine a.srt b.ctm c.txt", **files)
    (result,) = map(json.loads, output.splitlines())
    assert (status, result["text"]) == (0, SPEECH)
    assert [word["start"] for word in result["hypotheses"][0]["words"]] == [
        *range(len(SPEECH.split()))
    ]


def test_the_outputs_ending_chooses_its_format(run, tmp_path):
    run("combine a.txt b.txt c.txt -o out.txt", a_txt=HEARD[0], b_txt=HEARD[1], c_txt=HEARD[2])
    assert (tmp_path / "out.txt").read_text() == f"{SPEECH}\n"


def test_folders_are_matched_by_file_name(run, caplog):
    files = {
        "x__one_srt": srt(HEARD[0]),
        "x__two_srt": srt("good morning to all of you"),
        "y__one_txt": HEARD[1],
        "y__two_txt": "good morning to all of you",
        "z__one_txt": HEARD[2],
    }
    _, output, _ = run("combine x y z", **files)
    assert results(output) == {"one": SPEECH, "two": "good morning to all of you"}
    assert "z has no transcript of it" in caplog.text


def test_one_input_may_be_named_otherwise_than_the_rest(run):
    files = {"x__call_txt": HEARD[0], "y__call_txt": HEARD[1], "z__other_txt": HEARD[2]}
    _, output, _ = run("combine x/call.txt y/call.txt z/other.txt", **files)
    assert results(output) == {"call": SPEECH}


def test_an_empty_file_changes_nothing(run):
    _, output, _ = run("combine a.jsonl b.jsonl", a_jsonl=lines(SAID), b_jsonl="")
    assert list(results(output).values()) == SAID


def test_folders_with_other_names_are_refused(run):
    status, _, error = run(
        "combine x y", x__one_txt=HEARD[0], x__b_txt="hi", y__uno_txt=HEARD[1], y__c_txt="hi"
    )
    assert status == 1
    assert "the same name" in error


def test_utterances_are_matched_by_id(run):
    backwards = "".join(reversed(lines(SAID).splitlines(keepends=True)))
    _, output, _ = run("combine a.jsonl b.jsonl", a_jsonl=lines(SAID), b_jsonl=backwards)
    assert results(output) == {f"u{at}": text for at, text in enumerate(SAID)}


def test_ids_that_only_happen_to_be_equal_are_not_trusted(run):
    words = " ".join(f"word{number}x" for number in range(400))
    files = {
        "a_jsonl": lines(cut(words, 5), conversation="c"),
        "b_jsonl": lines(cut(words, 9), conversation="c"),
    }
    assert results(run("combine a.jsonl b.jsonl", **files)[1]) == {"c": words}


def test_records_for_training_carry_the_names_and_references(run):
    reference = json.dumps({"id": "u0", "text": "hello there"})
    files = {
        "a_jsonl": lines(["hello there"]),
        "b_jsonl": lines(["hello their"]),
        "r_jsonl": reference,
    }
    command = "combine a.jsonl b.jsonl --names x,y --join r.jsonl --output-format records"
    record = json.loads(run(command, **files)[1])
    assert (record["text"], [one["source"] for one in record["hypotheses"]]) == (
        "hello there",
        ["x", "y"],
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("combine a.txt", "two or more"),
        ("combine a.txt a.txt", "given twice"),
        ("combine a.txt b.txt --names x", "2 different names"),
        ("combine a.txt b.txt -o b.txt", "would replace an input"),
        ("combine a.txt missing.txt", "missing.txt"),
    ],
)
def test_mistakes_are_named(run, command, cause):
    status, _, error = run(command, a_txt=HEARD[0], b_txt=HEARD[1])
    assert status == 1
    assert cause in error


RECORD = json.dumps(
    {
        "text": SPEECH,
        "hypotheses": [{"source": a, "text": b} for a, b in zip("abc", HEARD, strict=True)],
    }
)


def test_source_picks_recognizers(run):
    assert json.loads(run("rescore r.jsonl --source b", r_jsonl=RECORD)[1])["text"] == HEARD[1]
    status, _, error = run("rescore r.jsonl --source b --source d")
    assert (status, error) == (1, "rescorer: no hypothesis has the source 'd'; there are a, b, c\n")


def test_eval_shows_each_source_alone(run):
    found = json.loads(run("eval r.jsonl --json", r_jsonl=RECORD)[1])
    assert {name: one["errors"] for name, one in found["sources"].items()} == {
        "a": 2,
        "b": 2,
        "c": 2,
    }
    assert found["rescored"]["errors"] == 0
    assert "the best recognizer alone, a" in found["verdict"]
    assert "c alone" in run("eval r.jsonl")[1]


def test_the_text_can_keep_the_speakers_turns_of_one_input(run):
    turns = [{"text": it, "speaker": at % 2} for at, it in enumerate(cut(HEARD[0], 20))]
    files = {"a_json": json.dumps({"segments": turns}), "b_txt": HEARD[1], "c_srt": srt(HEARD[2])}
    _, output, _ = run("combine a.json b.txt c.srt --like a.json", **files)
    assert output.splitlines() == [
        f"Speaker {at % 2}: {it}" for at, it in enumerate(cut(SPEECH, 20))
    ]
    assert run("combine a.json b.txt c.srt --like c.srt")[1] == srt(SPEECH)
