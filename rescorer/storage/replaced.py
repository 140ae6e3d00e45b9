"""The models that saving replaced. Each is a whole model folder, in `replaced/N`."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rescorer.errors import InputError
from rescorer.io.array_folder import MANIFEST, files_named, read_manifest

log = logging.getLogger(__name__)

REPLACED = "replaced"
MOST_KEPT = 3  # so that a mistake may be made again before it is noticed


def replaced_models(folder: Path) -> list[Path]:
    """Newest first. A copy of the model in place, as a killed save leaves, is not one of them."""
    return [kept for kept in _numbered(folder) if _text(kept) not in (None, _text(folder))]


@contextmanager
def replacing(folder: Path) -> Iterator[None]:
    """The block puts another model in `folder`. The one that was there is kept."""
    if _text(folder) is None:
        yield
        return
    kept = folder / REPLACED / str(1 + max((int(one.name) for one in _numbered(folder)), default=0))
    try:
        kept.mkdir(parents=True)
        copy_model(folder, kept)
        yield
    except BaseException:
        if _text(kept) in (None, _text(folder)):
            _remove(kept)
        raise
    for name in _files(kept) - _files(folder):
        (folder / name).unlink(missing_ok=True)
    if _text(kept) != _text(folder):
        log.info("The model that this replaces is kept in %s.", kept)
        log.info("To put it back: rescorer rollback %s", folder)
    for surplus in set(_numbered(folder)) - set(replaced_models(folder)[:MOST_KEPT]):
        _remove(surplus)


def copy_model(source: Path, target: Path) -> None:
    """The manifest comes last, in one step, so `target` always holds a whole model or none."""
    for name in _files(source):
        if (source / name).is_file():
            _copy(source / name, target / name, may_link=True)
    _copy(source / MANIFEST, target / MANIFEST, may_link=False)  # users edit it in place


def _copy(source: Path, target: Path, may_link: bool) -> None:
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        if may_link:
            with suppress(OSError):  # not every file system has links
                os.link(source, partial)
        if not partial.exists():
            shutil.copy(source, partial)
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _remove(kept: Path) -> None:
    """Only a model's own files go."""
    for name in (*_files(kept), MANIFEST):
        (kept / name).unlink(missing_ok=True)
    with suppress(OSError):
        kept.rmdir()
        kept.parent.rmdir()


def _numbered(folder: Path) -> list[Path]:
    found = (one for one in (folder / REPLACED).glob("*") if one.name.isdecimal() and one.is_dir())
    return sorted(found, key=lambda one: -int(one.name))


def _files(folder: Path) -> set[str]:
    try:
        return files_named(read_manifest(folder))
    except InputError:  # a damaged model can still be rolled back
        return set()


def _text(folder: Path) -> bytes | None:
    manifest = folder / MANIFEST
    return manifest.read_bytes() if manifest.is_file() else None
