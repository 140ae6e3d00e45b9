"""What a reader reads: a file, standard input or the body of a request."""

import io
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO

from rescorer.errors import InputError
from rescorer.formats.json_values import Lines, json_texts
from rescorer.formats.passages import Passage
from rescorer.io.files import file_ending, open_binary
from rescorer.io.pipes import Replay

__all__ = ["Lines", "Source", "Trace", "natural_order", "visible_files"]

_OFFICE_FILES = dict.fromkeys(("xlsx", "xls", "ods", "numbers"), "CSV UTF-8") | dict.fromkeys(
    ("docx", "odt", "pages", "pdf", "rtf"), "plain UTF-8 text"
)


@dataclass
class Trace:
    """What has been read so far, for a caller that writes the input back."""

    format: str | None = None
    passages: deque[Passage] = field(default_factory=deque)  # each comes before its record does


@dataclass(frozen=True)
class Source:
    """With a `body`, `name` is only a label, and no file is ever opened."""

    name: str
    body: bytes | None = None
    symbols: dict[int, str] | None = None  # for output that holds word ids
    frame_shift: float | None = None  # seconds, for output that counts frames
    list_size: int | None = None  # for output that does not mark where a list ends
    within: str = ""  # the folders to put before `stem`, where another file has the same one
    columns: dict[str, str] | None = None  # for a table: its own name for the column of each field
    trace: Trace | None = None
    replay: Replay | None = None  # of a pipe whose start has been read

    @cached_property
    def path(self) -> Path | None:
        return Path(self.name) if self.body is None and self.name != "-" else None

    @cached_property
    def stem(self) -> str | None:
        """The file's name without its endings: the id of an utterance that gives none."""
        return self.within + Path(self.path.name.removesuffix(".gz")).stem if self.path else None

    @property
    def ending(self) -> str:
        return file_ending(self.name)

    @property
    def is_request(self) -> bool:
        return self.body is not None

    @property
    def is_stored(self) -> bool:
        """As a pipe is not: that can be read only once, and its next line may be long in coming."""
        return self.is_request or bool(self.path and (self.path.is_file() or self.path.is_dir()))

    def __str__(self) -> str:
        return "standard input" if self.name == "-" else self.name

    def place(self, line: int | str) -> str:
        return f"{self}, line {line}"

    def files(self) -> list["Source"]:
        """The files under a directory, with numbers in their names in order; else just itself."""
        if not (self.path and self.path.is_dir()):
            return [self]
        if not (paths := visible_files(self.path)):
            raise InputError(f"{self}: the directory is empty")
        return self.among(paths)

    def among(self, paths: list[Path]) -> list["Source"]:
        """Some of the files under this directory, with stems that tell their folders apart."""
        files = [replace(self, name=str(path)) for path in paths]
        if len({file.stem for file in files}) == len(files):
            return files
        folders = (path.relative_to(self.name).parent.parts for path in paths)
        return [
            replace(file, within="".join(f"{folder}/" for folder in its_folders))
            for file, its_folders in zip(files, folders, strict=True)
        ]

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.replay:
            return self.replay.open()
        return open_binary(self.name) if self.body is None else io.BytesIO(self.body)

    def lines(self, verbatim: bool = False, errors: str = "strict") -> Iterator[tuple[int, str]]:
        """`verbatim` keeps the byte-order mark and the line ends. `errors` is as for `open`."""
        if kind := _OFFICE_FILES.get(self.ending if self.path else ""):
            raise InputError(f"{self}: this kind of file is not read; save it as {kind}")
        number = 0
        encoding, newline = ("utf-8", "") if verbatim else ("utf-8-sig", None)
        with self.open() as stream:
            try:
                text = io.TextIOWrapper(stream, encoding, errors, newline)
                for number, line in enumerate(text, 1):
                    if "\0" in line:
                        raise InputError(
                            f"{self.place(number)}: it holds NUL bytes, so is binary or UTF-16; "
                            "save it as UTF-8"
                        )
                    yield number, line
            except UnicodeDecodeError as error:  # it is in a block that may hold many lines
                place = self.place(number + 1 + error.object.count(b"\n", 0, error.start))
                raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from None

    def keyed_lines(self, lines: Lines | None = None) -> Iterator[tuple[str, str, str]]:
        """The place, key and value of each line of a Kaldi-style archive."""
        for number, line in self.lines() if lines is None else lines:
            if fields := line.split(maxsplit=1):
                yield self.place(number), fields[0], "".join(fields[1:]).strip()

    def json_texts(self, lines: Lines | None = None) -> Iterator[tuple[str, str]]:
        """The place and text of each JSON value: one to a line, or spread over many lines."""
        return json_texts(self.lines() if lines is None else lines, self.place(""))


def visible_files(folder: Path) -> list[Path]:
    """In natural order, leaving out hidden files, and all that is in a hidden folder."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = filter(_is_visible, folders)
        found += [Path(parent, name) for name in filter(_is_visible, names)]
    return sorted(filter(Path.is_file, found), key=lambda path: natural_order(str(path)))


def _is_visible(name: str) -> bool:
    """Those that an editor or a file manager leaves count as hidden too."""
    litter = name.lower() in ("__macosx", "__pycache__", "thumbs.db", "desktop.ini")
    return not (litter or name.startswith((".", "~$")) or name.endswith("~"))


def natural_order(name: str) -> str:
    """A sort key that puts `turn-2` before `turn-10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
