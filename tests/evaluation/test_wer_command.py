import json

import pytest

from rescorer.cli import main

REFERENCES = {
    "plain": "turn on the lights\nturn off\n",
    "kaldi": "ann-1 turn on the lights\nbob-1 turn off\n",
    "trn": "turn on the lights (ann-1)\nturn off (bob-1)\n",
    "jsonl": '{"id": "ann-1", "text": "turn on the lights"}\n{"id": "bob-1", "text": "turn off"}\n',
    "csv": "id,text\nann-1,turn on the lights\nbob-1,turn off\n",
}
HYPOTHESES = {
    "plain": "turn on lights\nturn on\n",
    "kaldi": "BOB-1 turn on\nann-1 turn on lights\n",
    "trn": "turn on (bob-1)\nturn on lights (ann-1)\n",
    "ctm": "".join(
        f"{name} 1 {start}.0 0.5 {word}\n"
        for name, text in (("ann-1", "turn on lights"), ("bob-1", "turn on"))
        for start, word in enumerate(text.split())
    ),
    "jsonl": '{"id": "bob-1", "text": "turn on", "hypotheses": [], "context_used": []}\n'
    '{"id": "ann-1", "text": "turn on the lights", "hypotheses": '
    '[{"text": "turn", "score": -2}, {"text": "turn on lights", "score": -1}]}\n',
}
STM = ";; a comment\nf A ann 0.0 2.0 <o,f0> turn on\nf A - 2.0 3.0 IGNORE_TIME_SEGMENT_IN_SCORING\n"


@pytest.fixture
def wer(tmp_path, capsys):
    def run(references, hypotheses, *options):
        for name, text in (("ref", references), ("hyp", hypotheses)):
            (tmp_path / name).write_bytes(text.encode())
        status = main(["wer", str(tmp_path / "ref"), str(tmp_path / "hyp"), *options])
        output = capsys.readouterr()
        if status:
            return output.err
        return json.loads(output.out) if "--json" in options else output.out

    return run


@pytest.mark.parametrize(
    "said, heard",
    [(said, heard) for said in list(REFERENCES)[1:] for heard in list(HYPOTHESES)[1:]]
    + [(said, "plain") for said in REFERENCES],
)
def test_every_layout_gives_the_same_counts(wer, said, heard):
    found = wer(REFERENCES[said], HYPOTHESES[heard], "--json")
    assert [found[key] for key in ("words", "substitutions", "deletions")] == [6, 1, 1]
    assert found["formats"] == {"references": said, "hypotheses": heard}


@pytest.mark.parametrize("layout", ["plain", "kaldi", "trn", "jsonl"])
def test_files_saved_on_windows_read_the_same(wer, layout):
    texts = REFERENCES[layout], HYPOTHESES[layout]
    saved = ("\ufeff" + text.replace("\n", "\r\n") + "\r\n" for text in texts)
    assert wer(*saved, "--json") == wer(*texts, "--json")


def test_a_missing_id_counts_as_deleted_and_is_named(wer, caplog):
    found = wer("u1 turn on\nu2 turn off\n", "u1 turn on\n", "--json")
    assert (found["wer"], found["missing"]) == (0.5, ["u2"])
    assert "u2" in caplog.text


def test_an_extra_id_is_named(wer):
    found = wer("u1 turn on\n", "u1 turn on\nu9 hello\n", "--json")
    assert (found["wer"], found["extra"]) == (0, ["u9"])


def test_an_empty_file_of_hypotheses_is_all_deletions(wer):
    assert wer(REFERENCES["kaldi"], "", "--json")["deletions"] == 6


def test_a_blank_line_is_a_silent_utterance(wer):
    assert wer("\nturn on\n", "thank you\nturn on\n", "--json")["insertions"] == 2


def test_sentences_that_begin_alike_are_not_taken_for_ids(wer):
    assert wer("turn on\ngo away\n", "turn off\ngo away\n", "--json")["words"] == 4


def test_spoken_numbers_and_optional_words_are_not_taken_for_ids(wer):
    assert wer("1 2\n1 3\n", "1 2\n1 4\n", "--json")["words"] == 4
    assert wer("u1 on (uh)\n", "u1 on\n", "--json", "--rule", "sclite")["wer"] == 0


def test_ids_without_digits_are_told_by_their_order_or_named(wer):
    assert wer("a yes\nb no\nc go\n", "c go\na yes\nb no\n", "--json")["words"] == 3
    assert wer("a yes\nb no\n", "a yes\n", "--json", "--ref-format", "kaldi")["missing"] == ["b"]


def test_ctm_words_go_to_stm_segments_and_ignored_spans_drop_theirs(wer):
    ctm = "f A 0.1 0.4 turn\nf A 2.2 0.4 cough\nf A 1.0 0.4 off\n"
    found = wer(STM, ctm, "--json", "--by-speaker")
    assert (found["errors"], found["words"], list(found["speakers"])) == (1, 2, ["ann"])


def test_speakers_come_from_ids_or_from_utt2spk(wer, tmp_path):
    texts = REFERENCES["kaldi"], HYPOTHESES["kaldi"]
    assert list(wer(*texts, "--json", "--by-speaker")["speakers"]) == ["ann", "bob"]
    (tmp_path / "utt2spk").write_text("ann-1 x\nbob-1 x\n")
    assert list(wer(*texts, "--json", "--utt2spk", str(tmp_path / "utt2spk"))["speakers"]) == ["x"]


def test_the_text_report_states_its_method(wer):
    text = wer("turn on\n", "turn \x1b[2J\n", "--alignments", "--normalisation", "none", "--cer")
    assert "REF  turn  on\nHYP  turn  \\x1b[2J\n           S" in text
    for line in ("WER 50.00%", "CER ", "Rule: edit distance", "Normalisation: none", "plain lines"):
        assert line in text


@pytest.mark.parametrize(
    "references, hypotheses, message",
    [
        ("u1 a\nu2 b\n", "u1 a\nu1 b\n", "line 2: the id 'u1' is repeated from"),
        ("turn on\nturn off\n", "turn on\n", "has 2 lines but"),
        ("u1 a\nu2 b\n", "x1 a\nx2 b\n", "share no id"),
        ("a (u1)\nb (u2)\nc\n", "a (u1)\n", "line 3: expected TRN"),
        ("", "", "no references"),
        ('{"id": "u1"}\n', "u1 a\n", "line 1: there is no `text`"),
        (STM, "a (u1)\n", "against hypotheses in CTM"),
        (STM, "f A 0.1 0.4 a\nf A 0.5 0.4 b\nf A 1,0 0,4 c\n", "line 3: expected CTM"),
        (STM + "f A ann 5.0 4.0 a\n", "f A 0.1 0.4 a\n", "line 4: the segment ends before"),
    ],
)
def test_files_that_cannot_be_matched_are_refused(wer, references, hypotheses, message):
    assert message in wer(references, hypotheses)


@pytest.mark.parametrize(
    ("hypotheses", "options"),
    [("turn on lights turn on\n", []), ("Ann: turn\nAnn: on lights\nBob: turn on\n", ["--whole"])],
)
def test_transcripts_that_are_cut_differently_are_compared_whole(wer, hypotheses, options):
    counts = wer(REFERENCES["plain"], hypotheses, "--json", *options)
    assert (counts["errors"], counts["words"]) == (2, 6)
