"""The n-gram engine against KenLM: scores, scoring speed, training, and starting up.

`lmplz` must be on PATH for the training row; it is built from KenLM's source.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import kenlm
import numpy as np

from benchmarks.harness import Figure, race, records
from rescorer import Rescorer, train
from rescorer.evaluation.perplexity import perplexity
from rescorer.formats import read_corpus
from rescorer.lm.combined import LanguageModel
from rescorer.ngram.files.arpa_writing import write_arpa
from rescorer.text.normalisation import normalise


def measure(shared: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _scoring(shared, Path(folder))
        yield from _training(shared, Path(folder))
    command = [Path(sys.executable).with_name("rescorer"), "--help"]
    (seconds,) = race(lambda: subprocess.run(command, capture_output=True, check=True))
    yield Figure("`rescorer --help`", f"{seconds:.2f} s")


def _scoring(shared: Path, folder: Path) -> Iterator[Figure]:
    model = Rescorer.load()
    with (folder / "builtin.arpa").open("w", encoding="utf-8") as output:
        write_arpa(model.lm.ngram, output)
    config = kenlm.Config()
    config.show_progress = False
    peer = kenlm.Model(str(folder / "builtin.arpa"), config)

    def lists(corpus: str, split: str) -> list[list[str]]:
        found = records(shared, corpus, split)
        return [[normalise(one.text) for one in record.hypotheses] for record in found]

    texts = [text for one in lists("librispeech-nbest", "test") for text in one]
    gaps = np.abs(model.score(texts) - np.log(10) * np.array([peer.score(text) for text in texts]))
    worst = (gaps / [len(text.split()) + 1 for text in texts]).max()
    yield Figure("Largest difference from `kenlm`, a word", f"{worst:.1e}")

    for what, some in [
        ("one 100-best list, over and over", lists("pocketsphinx", "nbest100")[:1] * 100),
        ("100 different 100-best lists, a call each", lists("pocketsphinx", "nbest100")),
        ("10-best lists of `librispeech-nbest`, a call each", lists("librispeech-nbest", "test")),
        ("10-best lists of `dstc2`, a call each", lists("dstc2", "test")),
        ("`librispeech-nbest`, the file in one call", [texts]),
        ("`dstc2`, the file in one call", [[t for one in lists("dstc2", "test") for t in one]]),
    ]:
        ours, theirs = race(
            lambda some=some: [model.score(one) for one in some],
            lambda some=some: [[peer.score(text) for text in one] for one in some],
            rounds=9,
        )
        unit, name = (1e6 / len(some), "µs") if len(some) > 1 else (1e3, "ms")
        figure = f"{ours * unit:.1f} {name}, {theirs / ours:.1f}x"
        yield Figure(f"`score`: {what}", figure, f"`kenlm` loop {theirs * unit:.1f} {name}")


def _training(shared: Path, folder: Path) -> Iterator[Figure]:
    corpus = folder / "ami.txt"
    corpus.write_text("".join(f"{one.text}\n" for one in records(shared, "ami", "train")), "utf-8")

    def ours() -> None:
        train(read_corpus(corpus), context="none").save(folder / "model")

    def theirs() -> None:
        options = ["-o", "3", "-S", "1G", "--text", corpus, "--arpa", folder / "lmplz.arpa"]
        subprocess.run(["lmplz", *options], capture_output=True, check=True)

    if shutil.which("lmplz"):
        mine, peer = race(ours, theirs, rounds=3)
        figure = f"{mine:.2f} s, {peer / mine:.1f}x"
        yield Figure("Training and saving a trigram on AMI", figure, f"`lmplz` {peer:.2f} s")
    else:
        ours()
    found = [
        perplexity(
            Rescorer(LanguageModel(Rescorer.load(path).lm.ngram)), records(shared, "ami", "test")
        ).perplexity
        for path in (folder / "model", folder / "lmplz.arpa")
        if path.exists()
    ]
    peer_figure = "".join(f"`lmplz` {value:.2f}" for value in found[1:])
    yield Figure("AMI test perplexity, `--context none`", f"{found[0]:.2f}", peer_figure)
