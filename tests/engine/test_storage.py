import json
import random
import tarfile
import zlib
from pathlib import Path

import pytest

from rescorer import InputError, Rescorer, State, train
from rescorer.io.array_folder import file_checksum
from tests.support.toy import nbest

RECORD = nbest(("turn on", -1), ("turn off", -1), prompt="off?")


@pytest.fixture
def model():
    return train(["turn on sconce", "turn off sconce"])


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_scores_the_same(model, saved):
    assert Rescorer.load(saved).rescore(RECORD).hypotheses == model.rescore(RECORD).hypotheses
    assert {file.suffix for file in saved.iterdir()} == {".json", ".npy"}


def test_saving_over_a_model_replaces_it_and_keeps_other_files(saved):
    (saved / "notes.txt").write_text("mine")
    before, count = Rescorer.load(saved), len(list(saved.glob("*.*")))
    expected = before.score(["turn on"])
    train(["something else"]).save(saved)
    assert "something" in Rescorer.load(saved).lm.ngram.vocabulary.words
    assert (saved / "notes.txt").read_text() == "mine"
    assert len(list(saved.glob("*.*"))) == count
    assert before.score(["turn on"]) == expected


def test_a_model_can_be_saved_over_itself(model, saved):
    Rescorer.load(saved).save(saved)
    assert Rescorer.load(saved).rescore(RECORD).hypotheses == model.rescore(RECORD).hypotheses


def test_an_interrupted_save_leaves_the_old_model(model, saved, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(json, "dump", interrupt)
        train(["something else"]).save(saved)
    assert Rescorer.load(saved).rescore(RECORD).hypotheses == model.rescore(RECORD).hypotheses


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_what_is_not_a_model_is_never_overwritten(model, tmp_path, name):
    (tmp_path / name).write_text("{}")
    for destination in (tmp_path, tmp_path / name):
        with pytest.raises(InputError):
            model.save(destination)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "{}")]


@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_any_damaged_array_is_refused_by_name(saved, damage):
    for file in sorted(saved.glob("*.npy")):
        whole = file.read_bytes()
        file.write_bytes(whole[:-1] + (bytes([whole[-1] ^ 1]) if damage == "flip" else b""))
        if damage == "remove":
            file.unlink()
        with pytest.raises(InputError, match=f"{file.name}.*damaged"):
            Rescorer.load(saved)
        file.write_bytes(whole)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text[:50], "damaged"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3"),
        (lambda text: text.replace('"size": 7', '"size": 9'), "checksum"),
    ],
)
def test_a_damaged_or_newer_manifest_is_refused(saved, edit, cause):
    manifest = saved / "model.json"
    manifest.write_text(edit(manifest.read_text()))
    with pytest.raises(InputError, match=f"model.json.*{cause}"):
        Rescorer.load(saved)


def test_weights_may_be_edited_by_hand(saved):
    manifest = json.loads((saved / "model.json").read_text())
    manifest["tunings"] = {"total": {"weights": {"lm": 2}}}
    (saved / "model.json").write_text(json.dumps(manifest))
    assert Rescorer.load(saved).weights["total"]["lm"] == 2


def test_a_model_and_a_conversation_of_format_1_still_open(tmp_path):
    """The archive was made from the synthetic household. Never make it again: migrate instead."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    model, state = Rescorer.load(tmp_path / "model"), (tmp_path / "state").read_bytes()
    result = model.rescore((tmp_path / "record.json").read_text(), State.from_bytes(state))
    expected = json.loads((tmp_path / "result.json").read_text())
    assert result.context_used == expected["context_used"]
    for found, stored in zip(result.hypotheses, expected["hypotheses"], strict=True):
        assert found.scores == pytest.approx(stored["scores"], abs=1e-3)


def test_turkish_words_of_the_first_release_are_still_found(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        for module in ("ngram.wording", "ngram.vocabulary"):
            earlier.setattr(f"rescorer.{module}.normalise", str.lower)
        train(["İstanbul güzel"], context="none").save(tmp_path / "old")
    old = Rescorer.load(tmp_path / "old")
    assert "i\u0307stanbul" in old.lm.ngram.vocabulary.words
    assert old.rescore({"hypotheses": [{"text": "İstanbul"}]}).hypotheses[0].scores["oov"] == 0


@pytest.mark.parametrize("size", [0, 999, 1000, 3001])
def test_a_checksum_taken_in_parts_is_the_whole_file_s(tmp_path, monkeypatch, size):
    monkeypatch.setattr("rescorer.io.array_folder._PART_BYTES", 1000)
    monkeypatch.setattr("rescorer.io.array_folder._BLOCK_BYTES", 300)
    content = random.Random(0).randbytes(size)
    (tmp_path / "file").write_bytes(content)
    assert file_checksum(tmp_path / "file") == f"{zlib.crc32(content):08x}"
