"""Opening users' files, and writing output that is either whole or absent."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from isal import igzip
from isal.igzip_lib import IsalError

from rescorer.errors import InputError

FilePath = str | os.PathLike[str]


@contextmanager
def open_binary(path: FilePath) -> Iterator[IO[bytes]]:
    """Read a file, gzipped if its name ends in .gz. `-` is standard input."""
    if str(path) == "-":
        yield sys.stdin.buffer
        return
    try:
        with igzip.open(path) if _is_gzip(path) else Path(path).open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (EOFError, igzip.BadGzipFile, IsalError) as error:  # type: ignore[misc]
        raise InputError(f"{path}: damaged or cut-off gzip file ({error})") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


@contextmanager
def open_text(path: FilePath) -> Iterator[IO[str]]:
    """Read UTF-8 text, with or without a byte-order mark, with any line ends."""
    with open_binary(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


@contextmanager
def open_output(path: FilePath | None) -> Iterator[IO[str]]:
    """Write UTF-8 text that takes its name only once complete. None or `-` is standard output."""
    if path is None or str(path) == "-":
        yield sys.stdout
        return
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be replaced
        with Path(path).open("w", encoding="utf-8") as device:
            yield device
        return
    final = Path(path).resolve()
    if not final.parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")
    partial = final.with_name(f".{final.name}.{os.getpid()}.partial")
    try:
        opener = igzip.open if _is_gzip(path) else open
        with opener(partial, "wt", encoding="utf-8") as stream:
            yield stream
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def file_ending(path: FilePath) -> str:
    """In lower case, without its dot and without `.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix[1:]


def _is_gzip(path: FilePath) -> bool:
    return str(path).lower().endswith(".gz")
