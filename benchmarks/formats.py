"""How fast files are read, beside Kaldi and the standard library. Kaldi must be on the PATH."""

import gzip
import json
import subprocess
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, drain, race, records
from benchmarks.workloads import slf_lattice
from rescorer.formats import read_corpus, read_records
from rescorer.formats.lattices import read_lattice, write_lattice
from rescorer.records import LatticeSource

_WORDS = [f"w{number}" for number in range(5000)]
CORPUS_WORDS = 10_000_000


def measure(shared: Path) -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        yield from _lattices(shared, Path(folder))
        yield _lists(shared)
        yield _corpus(shared, Path(folder))


def _lattices(shared: Path, folder: Path) -> Iterator[Figure]:
    sources = [one.lattice for one in records(shared, "pocketsphinx", "lattices") if one.lattice]
    word_ids: dict[str, int] = {}
    archive = folder / "lattices.txt"
    with archive.open("w", encoding="utf-8") as output:
        for number, source in enumerate(sources):
            output.write(write_lattice(read_lattice(source), "kaldi", number, word_ids))
    symbols = {number: word for word, number in word_ids.items()}

    def read_archive() -> None:
        found = read_records(archive, "kaldi", symbols=symbols)
        drain(read_lattice(record.lattice) for record in found if record.lattice)

    copy = ["lattice-copy", f"ark,t:{archive}", "ark:/dev/null"]
    slf, ours, kaldi = race(
        lambda: drain(map(read_lattice, sources)),
        read_archive,
        lambda: subprocess.run(copy, check=True, capture_output=True),
        rounds=2,
    )
    yield Figure("Reading the 100 PocketSphinx lattices (2.13M links, gzipped SLF)", f"{slf:.2f} s")
    what = "The same as a Kaldi text archive"
    yield Figure(what, f"{ours:.2f} s ({kaldi / ours:.1f}x)", f"{kaldi:.2f} s (lattice-copy)")

    small, large = (
        LatticeSource("slf", slf_lattice(_WORDS, links)) for links in (100_000, 1_000_000)
    )
    seconds = race(lambda: read_lattice(small), lambda: read_lattice(large), rounds=3)
    what = "Reading a synthetic SLF lattice of 100K and of 1M links, words on links"
    yield Figure(what, f"{seconds[0]:.3f} s and {seconds[1]:.3f} s")


def _lists(shared: Path) -> Figure:
    path = shared / "data" / "dstc2" / "train.jsonl.gz"

    def standard() -> None:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            drain(map(json.loads, lines))

    ours, theirs = race(lambda: drain(read_records(path)), standard)
    what = "Reading and checking 7,510 10-best lists"
    return Figure(what, f"{ours:.3f} s ({theirs / ours:.1f}x)", f"{theirs:.3f} s (gzip, json)")


def _corpus(shared: Path, folder: Path) -> Figure:
    texts = [record.reference or "" for record in records(shared, "ami", "dev")]
    count = CORPUS_WORDS * len(texts) // sum(len(text.split()) for text in texts)
    path = folder / "corpus.txt"
    path.write_text("\n".join(islice(cycle(texts), count)), encoding="utf-8")
    [seconds] = race(lambda: list(read_corpus(path)), rounds=2)
    return Figure(f"Reading 10M words of plain text ({count:,} lines)", f"{seconds:.2f} s")
