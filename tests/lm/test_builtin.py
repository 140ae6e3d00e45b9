import math
from pathlib import Path

import numpy as np
import pocketsphinx
import pytest

from rescorer import InputError, Rescorer
from tests.support.toy import nbest

SPHINX_FILE = pocketsphinx.get_model_path("en-us/en-us.lm.bin")


def test_it_scores_as_pocketsphinx_does(builtin):
    peer = pocketsphinx.NGramModel.readfile(SPHINX_FILE)
    words = [
        "<s>",
        "turn",
        "on",
        "the",
        "kitchen",
        "lights",
        "and",
        "butter",
        "the",
        "scones",
        "</s>",
    ]
    steps = [words[max(at - 2, 0) : at + 1][::-1] for at in range(1, len(words))]
    expected = sum(map(peer.prob, steps)) * math.log(1.0001)
    assert builtin.score([" ".join(words[1:-1])])[0] == pytest.approx(expected, abs=0.01)


def test_it_is_useful_untrained(builtin):
    record = nbest(("turn on the lice", -10.0), ("turn on the lights", -10.4))
    assert builtin.rescore(record).text == "turn on the lights"


def test_an_unknown_word_loses_to_the_rarest(builtin):
    ngram = builtin.lm.ngram
    rarest = ngram.vocabulary.words[3 + np.argmin(ngram.unigram[3:])]
    assert (
        builtin.rescore(nbest(("i like zzqzz", 0), (f"i like {rarest}", 0))).text != "i like zzqzz"
    )


def test_setting_the_lm_weight_leaves_no_other_trace_of_the_lm(builtin):
    weights = {"lm": 0, "words": 0}
    result = builtin.rescore(nbest(("the", -1), ("sconce", -2), weights=weights))
    assert [one.score for one in result.hypotheses] == [-1, -2]


def test_a_cut_off_sphinx_file_is_refused(tmp_path):
    with Path(SPHINX_FILE).open("rb") as whole:
        (tmp_path / "cut.lm.bin").write_bytes(whole.read(900_000))
    with pytest.raises(InputError, match=r"cut\.lm\.bin: .*cut off"):
        Rescorer.load(tmp_path / "cut.lm.bin")
