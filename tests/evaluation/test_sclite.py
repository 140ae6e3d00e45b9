"""The sclite rule, against sclite itself where Debian's sctk is installed."""

import random
import re
import shutil
import subprocess

import pytest

from rescorer.errors import InputError, LimitError
from rescorer.evaluation.glm import Glm
from rescorer.evaluation.pairing import pair
from rescorer.evaluation.transcripts import Transcripts
from rescorer.evaluation.wer import word_errors
from rescorer.formats.source import Source

needs_sctk = pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")


def sclite_counts(reference, hypothesis, *options):
    """(correct, substituted, deleted, inserted) of each utterance, in the order of the files."""
    command = ["sctk", "sclite", "-D", "-i", "spu_id", "-o", "pralign", "stdout", *options]
    files = ["-r", reference, reference.suffix[1:], "-h", hypothesis, hypothesis.suffix[1:]]
    output = subprocess.run(command + files, capture_output=True, check=True, text=True).stdout
    scores = re.findall(r"Scores: \(#C #S #D #I\) (\d+) (\d+) (\d+) (\d+)", output)
    return [tuple(map(int, found)) for found in scores]


def our_counts(references, hypotheses, **options):
    found = word_errors(references, hypotheses, rule="sclite", alignments=True, **options)
    return [tuple(one.steps.count(step) for step in "CSDI") for one in found.alignments]


def marked_up(rng, longest, depth=0):
    words = []
    for _ in range(rng.randint(min(depth, 1), longest)):
        word, chance = rng.choice(["a", "b", "c", "D", "d", "ab"]), rng.random()
        if chance < 0.2 and depth < 2:
            branches = [marked_up(rng, 2, depth + 1) for _ in range(rng.randint(1, 3))]
            branches.insert(rng.randrange(3), rng.choice(["@", word]))
            word = "{ " + " / ".join(branches) + " }"
        words.append(f"({word})" if chance > 0.85 else word)
    return " ".join(words)


def plain(rng, longest):
    return " ".join(
        rng.choices(["a", "b", "c", "d", "A", "ab", "c;x", "d*"], k=rng.randint(0, longest))
    )


def write_trn(path, texts):
    path.write_text("".join(f"{text} (s_{number:05})\n" for number, text in enumerate(texts)))
    return path


@needs_sctk
@pytest.mark.parametrize(
    "said, heard", [(plain, plain), (marked_up, plain), (marked_up, marked_up)]
)
def test_random_texts_get_sclites_counts(tmp_path, said, heard):
    rng = random.Random(0)
    references, hypotheses = ([make(rng, 12) for _ in range(1500)] for make in (said, heard))
    files = write_trn(tmp_path / "r.trn", references), write_trn(tmp_path / "h.trn", hypotheses)
    assert our_counts(references, hypotheses) == sclite_counts(*files)


@needs_sctk
def test_character_errors_are_sclites(tmp_path):
    rng = random.Random(1)
    references, hypotheses = ([plain(rng, 8) for _ in range(300)] for _ in range(2))
    files = write_trn(tmp_path / "r.trn", references), write_trn(tmp_path / "h.trn", hypotheses)
    _, *expected = map(sum, zip(*sclite_counts(*files, "-c"), strict=True))
    found = word_errors(references, hypotheses, rule="sclite", cer=True).characters
    assert [found.substitutions, found.deletions, found.insertions] == expected


@needs_sctk
def test_timed_words_go_to_the_segments_that_sclite_gives_them(tmp_path):
    rng = random.Random(2)
    stm, ctm = [], []
    for recording in range(20):
        end = 0
        for _ in range(15):
            start = end + rng.choice([0, 0, 0.3])
            end = start + rng.choice([0.3, 0.6, 1.1])
            text = marked_up(rng, 4) if rng.random() < 0.85 else "IGNORE_TIME_SEGMENT_IN_SCORING"
            stm.append(f"f{recording:02} A s {start:.2f} {end:.2f} <o,f0,male> {text}\n")
        for tick in range(int(end * 5) + 3):
            line = f"f{recording:02} A {tick / 5:.2f} 0.20 {{}}\n".format
            mark = f"f{recording:02} A * * <{{}}>\n".format
            if rng.random() < 0.1:
                ctm += [mark("ALT_BEGIN"), line("a"), mark("ALT"), line("b"), mark("ALT_END")]
            elif rng.random() < 0.7:
                ctm.append(line(rng.choice("abcd")))
    files = tmp_path / "r.stm", tmp_path / "h.ctm"
    for path, lines in zip(files, (stm, ctm), strict=True):
        path.write_text("".join(lines))
    pairs = pair(*map(Transcripts.open, files))
    assert our_counts(pairs.references, pairs.hypotheses) == sclite_counts(*files)


@pytest.mark.parametrize(
    "reference, hypothesis, counts",
    [
        ("a b c d e", "x y z a b", (2, 0, 3, 3)),
        ("{ um / uh / @ } yes", "yes", (1, 0, 0, 0)),
        ("{ um / uh / @ } yes", "uh yes", (2, 0, 0, 0)),
        ("{what are/what're} you", "what're you", (2, 0, 0, 0)),
        ("(uh) yes", "yes", (2, 0, 0, 0)),
        ("(uh) yes", "um yes", (1, 1, 0, 0)),
        ("and/or Été", "AND/OR été", (1, 1, 0, 0)),
        ("", "", (0, 0, 0, 0)),
    ],
)
def test_markup(reference, hypothesis, counts):
    assert our_counts([reference], [hypothesis]) == [counts]


def test_unclosed_alternation_names_its_utterance():
    with pytest.raises(InputError, match=r"utterance u7: .* never closes"):
        word_errors(["{ a / b"], ["a"], rule="sclite", ids=["u7"])


@pytest.mark.parametrize("text", ["a " * 40_000, "{ " * 200])
def test_work_past_the_limits_is_refused(text):
    with pytest.raises(LimitError):
        word_errors([text], [text], rule="sclite")


@needs_sctk
def test_fragments_match_as_in_sclite(tmp_path):
    rng, words = random.Random(3), ["ab", "abc", "bc", "c", "a-", "ab-", "-c", "-bc", "(a-)", "-b-"]
    references, hypotheses = (
        [" ".join(rng.choices(words, k=rng.randrange(7))) for _ in range(500)] for _ in range(2)
    )
    files = write_trn(tmp_path / "r.trn", references), write_trn(tmp_path / "h.trn", hypotheses)
    assert our_counts(references, hypotheses, fragments=True) == sclite_counts(*files, "-F")


GLM = """;; made up
* name "toy.glm"
* format = 'NIST1'
* max_nrules = '50'
* copy_no_hit = 'T'
* case_sensitive = 'F'

uh => %HESITATION / [ ] __ [ ] ;; a filler
[NOISE] => [] / [ ] __ [ ]
jetliner => jet liner
[all right] => [alright] / [ ] __ [ ]
grey => gray / [dark ] __ [ ]
;; INPUT_DEPENDENT_APPLICATION = "hyp"
[he's] => [{he is / he has}] / [ ] __ [ ]
"""


@needs_sctk
@pytest.mark.parametrize("side", ["ref", "hyp"])
def test_a_glm_rewrites_as_nists_filter_does(tmp_path, side):
    rng = random.Random(4)
    words = "uh (uh) huh noise Jetliners (jetliner) all right dark grey he's well-known th-"
    texts = [" ".join(rng.choices(words.split(), k=rng.randint(1, 7))) for _ in range(200)]
    (tmp_path / "glm").write_text(GLM)
    filtered = subprocess.check_output(
        ["sctk", "csrfilt", "-dh", "-i", "trn", "-t", side, tmp_path / "glm"],
        input=write_trn(tmp_path / "in", texts).read_text(),
        text=True,
    )
    ours = Glm(Source(str(tmp_path / "glm"))).rewritten(texts, side, "trn")
    assert [text.split() for text in ours] == [line.split()[:-1] for line in filtered.splitlines()]


def test_a_bad_glm_names_its_line():
    with pytest.raises(InputError, match="line 3: expected a GLM rule"):
        Glm(Source("glm", b";;\na => b\nc -> d\n"))


@pytest.mark.parametrize(
    "name, said, heard",
    [
        ("r.stm", "f A s 0.0 1.0 go on\nf A s 1.0 9.0 IgnoreTimeSegmentInScoring", "f A 5.0 1.0 x"),
        ("r.stm", "f A s 0.0 9.0 go on now", "f A 0.9 -0.02 now"),
        (
            "r.ctm",
            "f A 0.1 0.2 go\nf A * * <ALT_BEGIN>\nf A * * <ALT>\nf A 0.3 0.1 um\n"
            "f A * * <ALT_END>\nf A 0.5 0.2 on",
            "",
        ),
    ],
)
def test_what_sclite_accepts_in_timed_files(tmp_path, name, said, heard):
    (tmp_path / name).write_text(said)
    (tmp_path / "h.ctm").write_text(f"f A 0.1 0.2 go\nf A 0.5 0.2 on\n{heard}")
    pairs = pair(Transcripts.open(tmp_path / name), Transcripts.open(tmp_path / "h.ctm"))
    assert word_errors(pairs.references, pairs.hypotheses, rule="sclite").errors == 0
