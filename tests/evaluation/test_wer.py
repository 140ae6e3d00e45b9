import jiwer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.errors import InputError, LimitError
from rescorer.evaluation.wer import Confusion, word_errors

sentences = st.lists(st.sampled_from(["a", "b", "cd", "été", "ü"]), max_size=12).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(sentences, sentences), max_size=5))
def test_totals_equal_jiwers(pairs):
    references, hypotheses = map(list, zip(("a", "a"), *pairs, strict=True))
    found = word_errors(references, hypotheses, cer=True)
    assert found.wer == pytest.approx(jiwer.wer(references, hypotheses))
    theirs = jiwer.process_words(references, hypotheses)
    assert (found.deletions, found.insertions) == (theirs.deletions, theirs.insertions)
    assert found.characters.cer == pytest.approx(jiwer.cer(references, hypotheses))


def test_the_rule_changes_the_count_and_is_named():
    texts = ["a b c d e"], ["x y z a b"]
    counted = [word_errors(*texts), word_errors(*texts, rule="sclite")]
    assert [(one.rule, one.errors) for one in counted] == [("edit-distance", 5), ("sclite", 6)]


def test_words_in_a_silent_utterance_are_insertions():
    found = word_errors(["", "turn on"], ["thank you", "turn on"], ids=["u1", "u2"])
    assert (found.insertions, found.words, found.wer, found.ser) == (2, 2, 1.0, 0.5)
    assert found.warnings[0].endswith(": u1")


@pytest.mark.parametrize("rule", ["edit-distance", "sclite"])
@pytest.mark.parametrize("references, hypotheses", [([""], ["hello"]), ([], [])])
def test_no_reference_words_give_no_rate(references, hypotheses, rule):
    found = word_errors(references, hypotheses, rule=rule, cer=True, alignments=True)
    assert (found.wer, found.errors) == (None, len(hypotheses))


def test_normalisation_can_be_switched_off():
    texts = ["Turn on\tlights. [noise]"], ["turn\non\u00a0lights"]
    assert word_errors(*texts).errors == 0
    assert word_errors(*texts, normalisation="none").errors == 3


def test_alignments_confusions_and_speakers_are_views_of_one_count():
    found = word_errors(
        ["turn on the lights", "lights on", "stop"],
        ["turn off lights", "lights off", "stop it"],
        speakers=["b", "a", "b"],
        confusions=1,
        alignments=True,
    )
    assert found.confusions[0].count == 2
    assert [one.steps for one in found.alignments] == ["CSDC", "CS", "CI"]
    assert found.alignments[2].pairs == [("stop", "stop"), (None, "it")]
    assert {name: one.wer for name, one in found.speakers.items()} == {"a": 0.5, "b": 0.6}


def test_the_commonest_confusion_comes_first():
    found = word_errors(["a on", "b on", "c"], ["a off", "b off", ""], confusions=5)
    assert found.confusions == [Confusion("on", "off", 2), Confusion("c", None, 1)]


@pytest.mark.parametrize(
    "arguments, options, message",
    [
        ((["a", "b"], ["a"]), {}, "2 references but 1 hypotheses"),
        (("ab", "ab"), {}, "list of strings"),
        ((["a"], ["a"]), {"rule": "fuzzy"}, "not one of"),
        ((["{ a / b }"], ["a"]), {}, "needs the rule sclite"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(InputError, match=message):
        word_errors(*arguments, **options)


def test_a_bounded_call_limits_all_its_pairs_together():
    texts = ["a " * 100_000] * 3
    assert word_errors(texts, texts).errors == 0
    with pytest.raises(LimitError):
        word_errors(texts, texts, bounded=True)
