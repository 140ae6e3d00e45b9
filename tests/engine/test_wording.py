"""A model reads written words by one rule, wherever it meets them."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

from rescorer import Rescorer, train
from rescorer.evaluation.perplexity import perplexity
from rescorer.features.keys import encode
from rescorer.proposals.corrections import Corrections
from rescorer.proposals.editing import Editor
from rescorer.proposals.mining import Rule
from rescorer.records import Hypothesis, parse_record
from tests.support.toy import nbest

CORPUS = ["It costs $25.", "it costs nine dollars", "Come on the 11th at 7:30", "I write C++"] * 3


def columns(model, text, **fields):
    return model.rescore(nbest((text, 0), **fields)).hypotheses[0].scores


def lattice(*slots):
    links = [(at, word, score) for at, slot in enumerate(slots) for word, score in slot.items()]
    nodes = "".join(f"I={at} t={at}\n" for at in range(len(slots) + 1))
    rows = (f"J={j} S={s} E={s + 1} W={w} a={a}\n" for j, (s, w, a) in enumerate(links))
    return {"lattice": {"data": nodes + "".join(rows)}}


def arpa(path, words):
    rows = "".join(f"{-1 - at / 10}\t{word}\n" for at, word in enumerate(["</s>", *words, "<unk>"]))
    path.write_text(
        f"\\data\\\nngram 1={len(words) + 3}\n\n\\1-grams:\n-99\t<s>\n{rows}\n\\end\\\n", "utf-8"
    )
    return Rescorer.load(path)


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("25", "twenty five"),
        ("the 11th", "the eleventh"),
        ("the 20th", "the twentieth"),
        ("$2.5 million", "two point five million dollars"),
        ("-5%", "minus five percent"),
        ("07:30 in 1999", "seven thirty in nineteen ninety nine"),
    ],
)
def test_a_number_scores_as_its_whole_spoken_form(builtin, written, spoken):
    written, spoken = f"it was {written} today", f"it was {spoken} today"
    assert columns(builtin, written) == columns(builtin, spoken)
    assert builtin.score([written]) == pytest.approx(builtin.score([spoken]))
    assert perplexity(builtin, [{"text": written}]) == perplexity(builtin, [{"text": spoken}])


@pytest.mark.parametrize("copies", [1, 20])
def test_training_learns_the_spoken_form(tmp_path, copies):
    train(CORPUS * copies, context="none").save(tmp_path / "model")
    model = Rescorer.load(tmp_path / "model")
    words = model.lm.ngram.vocabulary.words
    assert {"twenty", "eleventh", "thirty", "c++"} <= set(words)
    assert not any(letter.isdigit() for word in words for letter in word)
    texts = ["it costs twenty five dollars", "it costs twenty-five dollars", "it costs $25"]
    assert len(set(model.score(texts))) == 1
    assert columns(model, "it costs $9")["oov"] == 0


def test_numbers_are_said_in_the_language_of_the_corpus():
    german = train([{"text": "zimmer 21", "language": "de"}] * 3, context="none")
    assert columns(german, "zimmer 21") == columns(german, "zimmer einundzwanzig")
    untagged = train(["bitte schließe fenster 3", "öffne tür 4"], context="none")
    assert "3" in untagged.lm.ngram.vocabulary.words
    chinese = train(["温度是25度"] * 3, context="none")
    assert columns(chinese, "25") == columns(chinese, "二十五")


def test_a_base_keeps_its_own_words_and_learns_new_ones(tmp_path):
    arpa(tmp_path / "base.arpa", ["25", "c", "打开"])
    model = train(["$25 for the C++", "打开灯"], base=tmp_path / "base.arpa", context="none")
    assert set(model.lm.ngram.vocabulary.words[3:]) == {
        "25",
        "c",
        "打开",
        "for",
        "the",
        "c++",
        "灯",
    }


def test_an_explanation_has_a_token_for_each_written_word(builtin):
    best = builtin.rescore(nbest(("Pay $25 now", -1), ("pay twenty now", -9), explain=True))
    first, second = best.hypotheses
    assert [(one.word, one.spoken) for one in first.tokens] == [
        ("pay", None),
        ("$25", "twenty five dollars"),
        ("now", None),
        ("</s>", None),
    ]
    assert second.tokens[1].word == "twenty"
    assert sum(one.logprob for one in first.tokens) == pytest.approx(first.scores["lm"])


def test_spoken_words_share_the_time_of_the_written_one(builtin):
    words = [{"word": "$25", "start": 1, "end": 4}, {"word": "now", "start": 4, "end": 5}]
    tokens, _, _ = builtin.read(parse_record({"text": "$25 now", "words": words}), None)
    assert tokens.times[:4].tolist() == [[1, 2], [2, 3], [3, 4], [4, 5]]


def test_a_conversation_remembers_the_spoken_form(builtin):
    states = [builtin.rescore(nbest((text, 0))).state for text in ("gate 87", "gate eighty seven")]
    states.append(builtin.remember(None, None, None, "gate 87"))
    after = [builtin.rescore(nbest(("eighty", 0)), state).hypotheses[0].scores for state in states]
    assert after[0] == after[1] == pytest.approx(after[2]) != columns(builtin, "eighty")


def test_a_lattice_is_searched_in_spoken_words(builtin):
    rivals = dict.fromkeys(("tin", "tan", "ton", "den", "pen"), -1)
    record = lattice({"for": 0}, {**rivals, "45": -1, "$7.25": -1}, {"minutes": 0})
    rescored = builtin.rescore(record | {"return_lattice": "slf"})
    assert rescored.text == "for 45 minutes"
    best = rescored.hypotheses[0]
    assert [(one.word, one.start, one.end) for one in best.words][1] == ("45", 1, 2)
    assert best.scores["lm"] == pytest.approx(builtin.score(["for forty five minutes"])[0])
    unaided = {"lattice": {"data": rescored.lattice.data}, "weights": {"first_pass_lm": 1, "lm": 0}}
    assert builtin.rescore(unaided).text == "for 45 minutes"


def test_chinese_words_in_a_lattice_are_read_by_character():
    model = train(["请打开厨房的灯"] * 3 + ["大凯出方"], context="none")
    slots = {"请": 0}, {"大凯": -1, "打开": -1.2}, {"出方的": -1, "厨房的": -1.2}, {"灯": 0}
    assert model.rescore(lattice(*slots)).text == "请 打开 厨房的 灯"


def test_a_vocabulary_made_without_signs_is_read_as_it_was_made(tmp_path):
    model = arpa(tmp_path / "lm.arpa", ["25", "40", "000", "5", "c", "twenty", "five", "dollars"])
    for written, known in [("$25", "25"), ("40,000", "40 000"), ("C++", "c"), ("-5 <", "5")]:
        assert model.score([written]) == model.score([known], normalise=False)
        assert columns(model, written) == columns(model, known)


def test_a_vocabulary_of_numerals_scores_one_word_for_a_numeral_that_it_lacks(tmp_path):
    model = arpa(
        tmp_path / "lm.arpa", ["1", "2", "3", "4", "5", "thirty", "seven", "eleventh", "and"]
    )
    for written, known in [
        ("$37", "thirty"),
        ("11th", "eleventh"),
        ("1 & 2", "1 2"),
        ("99", "zzz"),
    ]:
        assert columns(model, written) == columns(model, known)


def test_corrections_in_whole_chinese_words_still_apply():
    corrections = Corrections([Rule("攻击 金", "公积金", 5, 0.5)])
    texts = ["申请 攻击 金 贷款"]
    (proposal,) = corrections.propose(texts, encode(texts), np.ones(1))
    edited, _ = Editor(Hypothesis("申请 攻击 金 贷款")).edited(proposal.edits)
    assert edited.text == "申请 公积金 贷款"


def test_a_vocabulary_of_chinese_words_reads_text_with_or_without_spaces(tmp_path):
    model = arpa(tmp_path / "lm.arpa", ["打开", "厨房", "T恤", "打", "开", "的"])
    expected = model.score(["打开 厨房 的 T恤"], normalise=False)[0]
    for text in ("打开 厨房 的 T恤", "打开厨房的t恤。"):
        assert model.score([text])[0] == columns(model, text)["lm"] == pytest.approx(expected)
    assert model.score(["打 开"]) == model.score(["打 开"], normalise=False)
    assert columns(model, "打开 开打 的")["oov"] == 1
    tokens = model.rescore(nbest(("打开的", 0), explain=True)).hypotheses[0].tokens
    assert [token.word for token in tokens] == ["打开", "的", "</s>"]


@pytest.mark.parametrize("name", ["numerals", "chinese"])
def test_models_that_release_0_2_wrote_score_as_they_did(tmp_path, name):
    """The archive holds two models of made-up sentences, and that release's scores."""
    with tarfile.open(Path(__file__).with_name("wording-0.2.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    model = Rescorer.load(tmp_path / name)
    scores = json.loads((tmp_path / "scores.json").read_text("utf-8"))[name]
    assert model.score(list(scores)) == pytest.approx(list(scores.values()))
    assert {text: columns(model, text)["lm"] for text in scores} == pytest.approx(scores)
