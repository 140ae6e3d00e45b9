"""`toy.klm` is the toy bigram of tests/support, through KenLM's `build_binary`."""

from pathlib import Path

import pytest

from rescorer import InputError, Rescorer, train
from rescorer.cli import main
from tests.support.toy import nbest

BINARY = Path(__file__).with_name("toy.klm")
LATTICE = "N=3 L=3\nJ=0 S=0 E=1 W=turn a=-1\nJ=1 S=1 E=2 W=off a=-1\nJ=2 S=1 E=2 W=on a=-3\n"


@pytest.mark.parametrize(
    "record",
    [
        nbest(("Turn on lights.", -12), ("turn off lights", -10), ("turn on zzz", -9)),
        nbest(("turn on scones", -5), ("turn on sconce", -5.1), prompt="which sconce?"),
        {"lattice": {"format": "slf", "data": LATTICE}},
    ],
)
def test_a_binary_scores_as_its_arpa_does(toy, record):
    ours, expected = (model.rescore(record).hypotheses for model in (Rescorer.load(BINARY), toy))
    assert [one.text for one in ours] == [one.text for one in expected]
    assert [one.score for one in ours] == pytest.approx([one.score for one in expected], abs=1e-5)


def test_a_binary_as_base_is_mixed_in_and_saved_with_the_model(tmp_path):
    copy = tmp_path / "base.klm"
    copy.write_bytes(BINARY.read_bytes())
    train(["open the door"] * 3, ["turn on lights", "open the door"], base=copy).save(
        tmp_path / "m"
    )
    copy.unlink()
    from_base, from_corpus, neither = Rescorer.load(tmp_path / "m").score(
        ["turn on lights", "open the door", "door lights open"]
    )
    assert min(from_base, from_corpus) > neither + 2


def test_a_binary_cannot_be_exported(capsys):
    assert main(["export", "--model", str(BINARY)]) == 1
    assert "cannot list its n-grams" in capsys.readouterr().err


def test_a_cut_off_binary_is_refused(tmp_path):
    (tmp_path / "cut.klm").write_bytes(BINARY.read_bytes()[:200])
    with pytest.raises(InputError, match=r"cut\.klm: .*cut off"):
        Rescorer.load(tmp_path / "cut.klm")
