"""Terms, Whisper's normalisation, the mixed error rate, and folders."""

import json

import pytest

from rescorer.cli import main
from rescorer.evaluation.terms import Missed
from rescorer.evaluation.wer import word_errors
from tests.support.toy import nbest


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def command(line, **files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        main(line.split())
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in line else printed

    monkeypatch.chdir(tmp_path)
    return command


def test_signs_are_errors_and_separators_are_not():
    said = ["it is -7", "$9", "9%", "F#", "sold 12,500 'to go'"]
    assert word_errors(said, ["it is 7", "£9", "$9", "F", "sold 12500 to go"]).errors == 4


def test_an_error_belongs_to_the_word_that_was_said_or_inserted():
    found = word_errors(
        ["ask Zorvik about Acme now", "buy it", "Zorvik left"],
        ["ask sorvic about acme", "acme buy zorvik", "left"],
        terms=["Ann Zorvik", "ACME"],
    )
    terms, other = found.terms, found.other
    assert (terms.words, terms.substitutions, terms.deletions, terms.insertions) == (3, 1, 1, 1)
    assert (other.words, other.errors) == (6, 2)
    assert (terms.recall, terms.false_alarms) == (pytest.approx(1 / 3), 2)
    assert terms.missed == [Missed("zorvik", 2, 2)]


def test_a_character_is_a_term_only_inside_its_name():
    found = word_errors(["王小明很小"], ["王晓明很少"], terms=["王小明"])
    assert (found.terms.words, found.terms.errors, found.other.errors) == (3, 1, 1)


def test_the_mixed_error_rate_is_named(run):
    files = {"r": "我用，iPhone 拍照。\n", "h": "我 用iphone拍找\n"}
    found = run("wer r h --json --cer", **files)
    assert (found["measure"], found["errors"], found["words"]) == ("mixed error rate", 1, 5)
    assert (found["characters"]["errors"], found["characters"]["characters"]) == (1, 10)
    assert "MER 20.00%" in run("wer r h")


def test_whisper_evens_out_styles_and_is_suggested_only_where_they_differ():
    said, heard = ["Um, it's twenty five dollars for the colour"], ["It is $25 for the color."]
    assert word_errors(said, heard, normalisation="whisper").errors == 0
    assert "numbers in digits" in word_errors(said, heard).warnings[0]
    assert not word_errors(said, heard, normalisation="standard").warnings
    assert not word_errors(["two of 25"], ["2 of 25"]).warnings


def test_whisper_keeps_vowel_signs_and_accents_in_other_languages():
    assert word_errors(["काम"], ["कम"], normalisation="whisper").errors == 1
    assert word_errors(["où"], ["ou"], normalisation="whisper", language="fr").errors == 1


def test_folders_are_paired_by_file_name(run):
    files = {
        "r/a.txt": "\ufeffgood morning\r\n\r\nall\r\n",
        "r/b.1.txt": "good night",
        "r/a.wav": "\0",
        "h/A.wav.txt": "good morning all",
        "h/A.wav.srt": "1",
        "h/c.txt": "hello",
    }
    found = run("wer r h --json", **files)
    assert (found["errors"], found["words"]) == (2, 5)
    assert (found["missing"], found["extra"]) == (["b.1"], ["c"])


def test_a_recognizers_own_file_is_one_transcript(run):
    segments = [
        {"start": at, "end": at + 1, "text": text} for at, text in enumerate(["Hi all,", "by."])
    ]
    files = {
        "r/a.txt": "hi\nall\nbye\n",
        "h/a.json": json.dumps({"text": "", "segments": segments}),
    }
    for found in (run("wer r h --json", **files), run("wer r/a.txt h/a.json --json")):
        assert (found["errors"], found["words"]) == (1, 3)


def test_eval_counts_terms_from_phrases_or_a_file(run):
    listed = nbest(("call sorvic at 5", -1), ("call Zorvik at 5", -1.1), phrases=["Zorvik"])
    records = [listed | {"text": "call Zorvik at five"}, nbest(("no", 0)) | {"text": "know"}]
    found = run(
        "eval in --json --normalisation whisper", **{"in": "\n".join(map(json.dumps, records))}
    )
    assert (found["first_pass"]["terms"]["errors"], found["terms"]["errors"]) == (1, 0)
    assert (found["other"]["words"], found["rescored"]["errors"]) == (4, 1)
    assert run("eval in --json --terms t", t="know\n")["terms"]["missed"][0]["term"] == "know"
    assert "false alarms" in run("eval in --html out.html")
