import json
import re
from pathlib import Path

import pytest

from rescorer import InputError, Rescorer, train
from rescorer.cli import main
from rescorer.formats.glossaries import read_phrases
from rescorer.glossary.documents import terms_in
from rescorer.records import Phrase
from tests.support.serving import serving

ROOT = Path(__file__).parents[2]
PLAIN = ["Xarelto", "Stifel, Nicolaus", "José"]
DETAILED = [Phrase("Siobhan", 4.5, ["shiv on", "chevonne"]), "Xarelto"]


@pytest.mark.parametrize(
    ("name", "text", "right"),
    [
        ("a.txt", "\ufeff# drugs\r\nXarelto\r\n\r\n Stifel, Nicolaus \r\nJosé", PLAIN),
        ("a.csv", 'Terms\nXarelto\n"Stifel, Nicolaus"\nJosé\n', PLAIN),
        ("a.csv", "Xarelto\nStifel, Nicolaus\nJosé\n", PLAIN),
        ("a.csv", "Staff;\n;\nTeam;Name\nx;Xarelto\n;\ny;Stifel, Nicolaus\n;José\n", PLAIN),
        ("a.json", json.dumps(PLAIN), PLAIN),
        ("a.csv", 'phrase,sounds like,boost\nSiobhan,"shiv on, chevonne",4.5\nXarelto,,', DETAILED),
        ("a.txt", "Boost\tSoundsLike\tTERM\n4,5\tshiv on|chevonne\tSiobhan\n\t\tXarelto", DETAILED),
        ("a.tsv", "Siobhan\t2\nXarelto\n", [Phrase("Siobhan", 2), "Xarelto"]),
        ("a.csv", "First Name,Last Name,Email\nKathryn,Meyers,k@m\n", ["Kathryn Meyers"]),
    ],
)
def test_a_glossary_is_read_as_people_save_it(tmp_path, name, text, right):
    (tmp_path / name).write_bytes(text.encode())
    assert read_phrases(tmp_path / name) == right


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phrase,boost\nXarelto,high\n", "a.csv:2: the boost 'high' is not a number"),
        ("phrase,boost\nStifel, Nicolaus,2\n", "a.csv:2: 3 cells under a header of 2"),
        ("Drug,Dose\nXarelto,20 mg\n", "a.csv:1: several columns, and no header says"),
        ('phrase,boost\n"Xarelto,2\nb,1\n', "a.csv:2: unbalanced quotes"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_phrases(tmp_path / "a.csv")


def test_a_documents_terms_are_its_rare_words_and_names():
    slides = """OZEMPIC AND THE MARKET
    Ozempic's sales, by Kathryn Meyers (kmeyers@zorvik.com, https://zorvik.com/semaglutide).
    Amortization rose. We don't expect amortization in Q3FY20; see EBITDA."""
    expected = {"Ozempic", "Kathryn Meyers", "Kathryn", "Meyers", "amortization", "EBITDA"}
    assert set(terms_in([slides])) == expected


def test_the_manuals_examples_run(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = Path("docs/names.md").read_text(encoding="utf-8")
    command, printed = re.search(r"```console\n\$ rescorer (.*?)\n(.*?)```", page, re.S).groups()
    assert main(command.split()) == 0
    assert capsys.readouterr().out == printed
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("drugs.txt").write_text("Xarelto\n")
    Path("agenda.txt").write_text("First we discuss Wegovy and beclomethasone.")
    record = {"hypotheses": [{"text": "Zarelto or beclomethazone"}]}
    Path("dev.jsonl").write_text(json.dumps(record | {"text": "Xarelto or beclomethasone"}))
    return record, ["--phrases", "drugs.txt", "--document", "agenda.txt"]


def test_eval_uses_both_options_and_counts_the_phrases_as_terms(files, capsys):
    assert main(["eval", "dev.jsonl", "--json", *files[1]]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["first_pass"]["errors"], report["rescored"]["errors"]) == (2, 0)
    assert report["first_pass"]["terms"]["words"] == 1


def test_the_service_uses_both_options(files, toy_path):
    record, options = files
    with serving("--model", toy_path, *options) as service:
        answer = service.client.post("/v1/rescore", json=record).json()
    assert answer["text"] == "Xarelto or beclomethasone"


def _calls(said):
    return [{"hypotheses": [{"text": "ask Katherine today"}], "text": f"ask {said} today"}] * 200


@pytest.mark.parametrize("said", ["Kathryn", "Katherine"])
def test_tune_learns_whether_near_matches_are_right(tmp_path, toy_path, monkeypatch, said):
    monkeypatch.chdir(tmp_path)
    Path("names.txt").write_text("Kathryn\n")
    Path("dev.jsonl").write_text("\n".join(map(json.dumps, _calls(said))))
    command = f"tune dev.jsonl --model {toy_path} --phrases names.txt --out tuned"
    assert main(command.split()) == 0
    result = Rescorer.load("tuned").rescore(_calls(said)[0] | {"phrases": ["Kathryn"]})
    assert result.text == f"ask {said} today"


def test_train_adapts_the_judge_too():
    records = [record | {"phrases": ["Kathryn"]} for record in _calls("Katherine")]
    model = train(["ask them today"], records, context="none")
    assert model.rescore(records[0]).text == "ask Katherine today"


def test_a_no_break_space_is_a_space(tmp_path):
    (tmp_path / "names.txt").write_text("Kathryn\xa0Meyers\n", encoding="utf-8")
    assert read_phrases(tmp_path / "names.txt") == ["Kathryn Meyers"]
