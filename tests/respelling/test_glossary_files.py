import json
import re
from pathlib import Path

import pytest

from rescorer import Rescorer, train
from rescorer.cli import main
from rescorer.glossary.documents import terms_in
from tests.support.serving import serving

ROOT = Path(__file__).parents[2]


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
