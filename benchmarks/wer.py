"""Error counting against jiwer, werx and sclite."""

import random
import re
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import jiwer
import werx

from benchmarks.harness import Figure, race, records
from rescorer.evaluation.wer import word_errors

LONG_WORDS = 20_000
SETS = ("dstc2", "librispeech-nbest", "pocketsphinx")


def measure(shared: Path) -> Iterator[Figure]:
    for corpus in SETS:
        yield _agreement(corpus, *_pairs(shared, corpus))
    sentences = _pairs(shared, "librispeech-nbest")
    yield from _speed("sentences", *sentences)
    yield from _speed("short turns (dstc2)", *_pairs(shared, "dstc2"))
    yield from _speed("texts of 100 sentences", *(_joined(side[::10], 100) for side in sentences))
    yield from _long_pair()


def _pairs(shared: Path, corpus: str) -> tuple[list[str], list[str]]:
    """Each of the first ten hypotheses of every test record, beside its reference."""
    listed = records(shared, corpus, "nbest100" if corpus == "pocketsphinx" else "test")
    pairs = [
        (str(record.reference).lower(), hypothesis.text.lower())
        for record in listed
        for hypothesis in (record.hypotheses or [])[:10]
    ]
    return [said for said, _ in pairs], [heard for _, heard in pairs]


def _agreement(corpus: str, references: list[str], hypotheses: list[str]) -> Figure:
    errors = word_errors(references, hypotheses, normalisation="none").errors
    theirs = jiwer.process_words(references, hypotheses)
    found = word_errors(references, hypotheses, rule="sclite")
    return Figure(
        f"{corpus}, {len(references):,} pairs: errors; S/D/I by sclite's rule",
        f"{errors}; {found.substitutions}/{found.deletions}/{found.insertions}",
        f"jiwer {theirs.substitutions + theirs.deletions + theirs.insertions}; "
        f"sclite {_sclite(references, hypotheses)}",
    )


def _sclite(references: list[str], hypotheses: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, texts in (("r", references), ("h", hypotheses)):
            lines = (f"{text} (s{number // 1000}_{number})\n" for number, text in enumerate(texts))
            Path(folder, name).write_text("".join(lines), encoding="utf-8")
        command = "sctk sclite -D -r r trn -h h trn -i spu_id -o rsum stdout"
        output = subprocess.check_output(command.split(), cwd=folder, text=True)
    sums = next(line for line in output.splitlines() if "| Sum" in line)
    return "/".join(re.findall(r"\d+", sums)[3:6])


def _joined(texts: list[str], count: int) -> list[str]:
    return [" ".join(texts[at : at + count]) for at in range(0, len(texts), count)]


def _speed(kind: str, references: list[str], hypotheses: list[str]) -> Iterator[Figure]:
    ours, werx_time, jiwer_time = race(
        lambda: word_errors(references, hypotheses),
        lambda: werx.wer(references, hypotheses),
        lambda: jiwer.process_words(references, hypotheses),
    )
    what = f"{len(references):,} pairs of {kind}, normalised, with S, D and I"
    for name, peer in (("jiwer", jiwer_time), ("werx", werx_time)):
        yield Figure(what, f"{ours:.3f} s ({peer / ours:.1f}x)", f"{name} {peer:.3f} s")


def _long_pair() -> Iterator[Figure]:
    """Synthetic texts with nothing in common but chance, which is the hardest case."""
    rng = random.Random(0)
    texts = [[" ".join(f"w{rng.randrange(5000)}" for _ in range(LONG_WORDS))] for _ in range(2)]
    for rule in ("edit-distance", "sclite"):
        began = time.perf_counter()
        word_errors(*texts, rule=rule, alignments=True)
        seconds = time.perf_counter() - began
        tracemalloc.start()
        word_errors(*texts, rule=rule, alignments=True)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        yield Figure(
            f"one pair of {LONG_WORDS:,}-word texts, aligned by {rule}",
            f"{seconds:.2f} s, {peak / 1e6:.0f} MB allocated",
        )
