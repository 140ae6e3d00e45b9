"""What a reader reads: a file, standard input or the body of a request."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec

from rescorer.errors import InputError
from rescorer.io.files import file_ending, open_binary

Lines = Iterable[tuple[int, str]]  # each with its number, from 1

_NEXT_VALUE = re.compile(r"\S")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_SKIMMER = json.JSONDecoder(parse_int=float)  # finds where a value ends; `int` refuses long ones


@dataclass(frozen=True)
class Source:
    """With a `body`, `name` is only a label, and no file is ever opened."""

    name: str
    body: bytes | None = None
    symbols: dict[int, str] | None = None  # for output that holds word ids
    frame_shift: float | None = None  # seconds, for output that counts frames
    list_size: int | None = None  # for output that does not mark where a list ends
    within: str = ""  # the folders to put before `stem`, where another file has the same one

    @property
    def path(self) -> Path | None:
        return Path(self.name) if self.body is None and self.name != "-" else None

    @property
    def stem(self) -> str | None:
        """The file's name without its endings: the id of an utterance that gives none."""
        return self.within + Path(self.path.name.removesuffix(".gz")).stem if self.path else None

    @property
    def ending(self) -> str:
        return file_ending(self.name)

    def __str__(self) -> str:
        return "standard input" if self.name == "-" else self.name

    def place(self, line: int | str) -> str:
        return f"{self}, line {line}"

    def files(self) -> list["Source"]:
        """The files under a directory, with numbers in their names in order; else just itself."""
        if not (self.path and self.path.is_dir()):
            return [self]
        names = [str(file) for file in self.path.rglob("[!.]*") if file.is_file()]
        if not names:
            raise InputError(f"{self}: the directory is empty")
        files = [replace(self, name=name) for name in sorted(names, key=natural_order)]
        if len({file.stem for file in files}) == len(files):
            return files
        folders = (Path(file.name).relative_to(self.path).parent.parts for file in files)
        return [
            replace(file, within="".join(f"{folder}/" for folder in its_folders))
            for file, its_folders in zip(files, folders, strict=True)
        ]

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return open_binary(self.name) if self.body is None else io.BytesIO(self.body)

    def lines(self) -> Iterator[tuple[int, str]]:
        number = 0
        with self.open() as stream:
            try:
                for number, line in enumerate(io.TextIOWrapper(stream, "utf-8-sig"), 1):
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
        remaining = iter(self.lines() if lines is None else lines)
        label, trusted = self.place(""), False
        for number, line in remaining:
            if not (text := line.strip()):
                continue
            # Once one line has been a whole value, a closing bracket is taken as proof.
            if text[0] not in "[{" or (text[-1] in "]}" and (trusted or _is_json(text))):
                trusted = True
                yield f"{label}{number}", text
            else:
                yield from self._split_json(number, _until_balanced(line, remaining))

    def _split_json(self, first_line: int, text: str) -> Iterator[tuple[str, str]]:
        number, position = first_line, 0
        while found := _NEXT_VALUE.search(text, position):
            try:
                _, end = _SKIMMER.raw_decode(text, found.start())
            except json.JSONDecodeError as error:
                line = first_line + text.rstrip().count("\n", 0, error.pos)
                is_repr = text.startswith("'", error.pos)
                cause = "it has Python's single quotes; use json.dumps" if is_repr else error.msg
                raise InputError(f"{self.place(line)}: not valid JSON: {cause}") from None
            except RecursionError:
                raise InputError(f"{self.place(number)}: the JSON is nested too deeply") from None
            number += text.count("\n", position, found.start())
            yield self.place(number), text[found.start() : end]
            number += text.count("\n", found.start(), end)
            position = end


def _until_balanced(first: str, following: Lines) -> str:
    """`first`, and as many of the following lines as it takes to close its brackets."""
    taken, depth = [], 0
    for line in chain([first], (line for _, line in following)):
        taken.append(line)
        bare = _STRING.sub("", line)
        depth += bare.count("{") + bare.count("[") - bare.count("}") - bare.count("]")
        if depth <= 0:
            break
    return "".join(taken)


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def natural_order(name: str) -> str:
    """A sort key that puts `turn-2` before `turn-10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
