"""Lattice rescoring against Kaldi, whose programs must be on PATH."""

import subprocess
from collections.abc import Iterator
from dataclasses import replace as changed
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace

from benchmarks.harness import Figure, race, records, run_command
from benchmarks.workloads import slf_lattice
from rescorer import Record, Rescorer
from rescorer.formats import read_records
from rescorer.formats.lattices import read_lattice, write_lattice
from rescorer.ngram.files.arpa_writing import write_arpa
from rescorer.text.normalisation import normalise

LM_ALONE = {"first_pass_lm": 1, "lm": 1, "words": 0, "oov": 0}


def measure(shared: Path) -> Iterator[Figure]:
    model = Rescorer.load()
    lattices = [
        replace(one, conversation=None) for one in records(shared, "pocketsphinx", "lattices")
    ]
    with TemporaryDirectory() as folder:
        yield from _against_kaldi(model, lattices, shared, Path(folder))
        yield from _large(model, Path(folder))
    pruned, whole = (
        [model.rescore(replace(one, beam=beam)).text for one in lattices] for beam in (None, 0)
    )
    changes = sum(ours != exact for ours, exact in zip(pruned, whole, strict=True))
    yield Figure("Best paths that the default beam changes, of those 100", str(changes))


def _against_kaldi(
    model: Rescorer, lattices: list[Record], shared: Path, folder: Path
) -> Iterator[Figure]:
    def kaldi(pipeline: str) -> str:
        command = ["bash", "-o", "pipefail", "-c", pipeline]
        return subprocess.run(
            command, cwd=folder, check=True, capture_output=True, text=True
        ).stdout

    ngram = model.lm.ngram
    word_ids = {word: number for number, word in enumerate(ngram.vocabulary.words, 1)}
    numerals = np.frombuffer("\n".join(map(str, word_ids.values())).encode(), np.uint8)
    with (folder / "lm.arpa").open("w") as output:
        write_arpa(changed(ngram, vocabulary=changed(ngram.vocabulary, spellings=numerals)), output)
    with (folder / "raw.txt").open("w") as output:
        for record in lattices:
            lattice = read_lattice(record.lattice)
            output.write(write_lattice(lattice, "kaldi", record.id, word_ids))
    scale = f"--acoustic-scale={lattice.scale}"
    kaldi("arpa-to-const-arpa --unk-symbol=1 --bos-symbol=2 --eos-symbol=3 lm.arpa lm.carpa")
    kaldi(f"lattice-determinize-pruned {scale} --beam=12 ark,t:raw.txt ark:determinised")
    pipeline = (
        "lattice-lmrescore-const-arpa ark:determinised lm.carpa ark:- "
        f"| lattice-best-path {scale} ark:- ark,t:-"
    )

    listing = shared / "data" / "pocketsphinx" / "lattices.jsonl.gz"
    ours, theirs = race(lambda: run_command("rescore", listing), lambda: kaldi(pipeline), rounds=1)
    yield Figure(
        "The 100 raw `pocketsphinx` lattices, whole process",
        f"{ours:.2f} s, {theirs / ours:.1f}x",
        f"Kaldi {theirs:.2f} s, already determinised",
    )

    symbols = {number: word for word, number in word_ids.items()}
    best = {key: ids for key, *ids in map(str.split, kaldi(pipeline).splitlines())}
    kaldi("lattice-copy ark:determinised ark,t:determinised.txt")
    same = 0
    for record in read_records(folder / "determinised.txt", "kaldi", symbols=symbols):
        result = model.rescore(replace(record, scale=lattice.scale, beam=0, weights=LM_ALONE))
        top = result.hypotheses[0].score
        tied = [normalise(one.text) for one in result.hypotheses if one.score > top - 1e-3]
        same += normalise(" ".join(symbols[int(number)] for number in best[record.id])) in tied
    yield Figure("Best paths equal to Kaldi's, beam off, ties aside", f"{same} of {len(best)}")


def _large(model: Rescorer, folder: Path) -> Iterator[Figure]:
    """Synthetic: over the 2,000 commonest words."""
    common = np.array(model.lm.ngram.vocabulary.words)[np.argsort(-model.lm.ngram.unigram)[1:2001]]
    figures = []
    for links in (100_000, 1_000_000):
        path = folder / "large.slf"
        path.write_text(slf_lattice(common, links))
        seconds, megabytes = min(run_command("rescore", path) for _ in range(2))
        figures.append(f"{seconds:.2f} s, {megabytes:.0f} MB")
    what = "A synthetic lattice of 100K and of 1M links, whole process"
    yield Figure(what, "; ".join(figures))
