"""Opening users' files, and writing output that is either whole or absent."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from isal import igzip
from isal.igzip_lib import IsalError

from rescorer.errors import InputError

FilePath = str | os.PathLike[str]

_PRIVATE = 0o600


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
    """Write UTF-8 text that takes its name only once complete. None or `-` is standard output.

    Until then only its owner can read it. Then it has the permissions of the file it replaces.
    """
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
        partial.unlink(missing_ok=True)
        partial.touch(_PRIVATE if final.exists() else 0o666, exist_ok=False)
        usual = stat.S_IMODE(partial.stat().st_mode)  # for a new file, as the umask has it
        _set_mode(partial, _PRIVATE)
        opener = igzip.open if _is_gzip(path) else open
        with opener(partial, "wt", encoding="utf-8", newline="") as stream:
            yield stream
        _set_mode(partial, _inherit(final, partial) if final.exists() else usual)
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def _inherit(old: Path, new: Path) -> int:
    """Give `new` the owner and group of `old` where that is allowed, and return the mode for it."""
    status = old.stat()
    for owner in (status.st_uid, -1) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
            break
    mode = stat.S_IMODE(status.st_mode)
    return mode if new.stat().st_gid == status.st_gid else mode & ~stat.S_IRWXG


def _set_mode(path: Path, mode: int) -> None:
    with suppress(OSError):  # some file systems have no modes
        path.chmod(mode)


def file_ending(path: FilePath) -> str:
    """In lower case, without its dot and without `.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix[1:]


def _is_gzip(path: FilePath) -> bool:
    return str(path).lower().endswith(".gz")
