"""The glossaries that respelling is fitted and measured with."""

import gzip
import random
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rescorer.records import Record
from rescorer.text.normalisation import normalise


def lines(shared: Path, name: str) -> list[str]:
    data = (shared / "data" / name).read_bytes()
    return (gzip.decompress(data) if name.endswith(".gz") else data).decode().splitlines()


def names(shared: Path, call: object) -> list[str]:
    return lines(shared, f"earnings21/context/{call}.names.txt")


def slides(shared: Path, call: object) -> str:
    return "\n".join(lines(shared, f"earnings21/context/{call}.slides.txt"))


@cache
def rare_words(shared: Path) -> list[str]:
    return lines(shared, "biasing/rare-words.txt.gz")


def unsaid(words: Iterable[str], records: Iterable[Record]) -> list[str]:
    """Those that are in none of the references."""
    said = {word for record in records for word in normalise(record.text or "").split()}
    return [word for word in words if word not in said]


def full_names(words: list[str], count: int, draw: random.Random) -> list[str]:
    """Made up, from two words each."""
    return [" ".join(draw.sample(words, 2)).title() for _ in range(count)]
