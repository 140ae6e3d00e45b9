import json
import logging
import os

import pytest

from rescorer import Rescorer, train
from rescorer.cli import main


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


def save(folder, *words):
    for word in words:
        train([f"say {word}"], context="none").save(folder)


def word_of(folder):
    [word] = set(filter(str.isalpha, Rescorer.load(folder).lm.ngram.vocabulary.words)) - {"say"}
    return word


def kept(folder):
    return {one.name: word_of(one) for one in folder.glob("replaced/*")}


def test_training_over_a_model_says_how_to_get_it_back(folder, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    save(folder, "good")
    before = Rescorer.load(folder).fingerprint
    (tmp_path / "wrong.txt").write_text("say wrong\n")
    assert main(["train", str(tmp_path / "wrong.txt"), "--out", str(folder)]) == 0
    assert f"rescorer rollback {folder}" in caplog.text
    assert main(["rollback", str(folder)]) == 0
    assert Rescorer.load(folder).fingerprint == before
    assert kept(folder) == {"2": "wrong"}
    assert main(["rollback", str(folder)]) == 0
    assert (word_of(folder), kept(folder)) == ("wrong", {"3": "good"})


def test_three_are_kept_and_saving_the_same_model_costs_none(folder):
    save(folder, "a", "b", "c", "d", "e", "e")
    assert kept(folder) == {"2": "b", "3": "c", "4": "d"}
    assert main(["rollback", str(folder), "--to", "2"]) == 0
    assert (word_of(folder), kept(folder)) == ("b", {"3": "c", "4": "d", "5": "e"})
    named = (folder / "model.json").read_text()
    assert all(file.name in named for file in folder.glob("*.npy"))


def test_weights_edited_by_hand_come_back(folder):
    save(folder, "a")
    manifest = json.loads((folder / "model.json").read_text())
    manifest["tunings"] = {"total": {"weights": {"lm": 2}}}
    (folder / "model.json").write_text(json.dumps(manifest))
    save(folder, "a")
    assert main(["rollback", str(folder)]) == 0
    assert Rescorer.load(folder).weights["total"]["lm"] == 2


@pytest.mark.parametrize("damaged", ["model.json", "*.npy"])
def test_a_damaged_model_can_be_rolled_back(folder, damaged):
    save(folder, "a", "b")
    for file in folder.glob(damaged):
        file.unlink()
        file.write_text("{")
    assert main(["rollback", str(folder)]) == 0
    assert word_of(folder) == "a"


def test_what_cannot_be_restored_changes_nothing(folder, capsys):
    save(folder, "a")
    assert main(["rollback", str(folder)]) == 1
    assert "no replaced model" in capsys.readouterr().err
    save(folder, "b")
    assert main(["rollback", str(folder), "--to", "7"]) == 1
    assert "those kept are 1" in capsys.readouterr().err
    next(folder.glob("replaced/1/*.npy")).unlink()
    assert main(["rollback", str(folder)]) == 1
    assert "damaged" in capsys.readouterr().err
    assert word_of(folder) == "b"


def test_it_works_where_files_cannot_be_linked(folder, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    save(folder, "a", "b")
    assert main(["rollback", str(folder)]) == 0
    assert word_of(folder) == "a"
