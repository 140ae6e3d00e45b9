"""ARPA and Sphinx files as n-grams. A large one is converted once, and cached."""

import contextlib
import logging
import os
import shutil
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from rescorer.errors import InputError, located
from rescorer.io.array_folder import VERSION, checked_manifest, decode, file_checksum, write_folder
from rescorer.io.files import open_binary
from rescorer.io.progress import tell_of_wait
from rescorer.ngram.tables import Ngram

log = logging.getLogger(__name__)

_SMALLEST_CACHED_BYTES = 1 << 20
_MOST_CACHED = 4  # besides the built-in model


class Converted(NamedTuple):
    ngram: Ngram
    checksum: str  # of the file that it was read from


@cache
def general_english() -> Converted:
    """The trigram that the pocketsphinx package ships."""
    return converted(english_folder() / "en-us.lm.bin", "builtin")


def english_folder() -> Path:
    package = find_spec("pocketsphinx")
    if package is None or package.origin is None:
        raise InputError("the built-in model comes with pocketsphinx, which is not installed")
    return Path(package.origin).parent / "model" / "en-us"


def converted(file: Path, label: str = "converted") -> Converted:
    if not file.is_file():
        raise InputError(f"{file}: a model must be a file or a folder")
    checksum, size = file_checksum(file), file.stat().st_size
    if size < _SMALLEST_CACHED_BYTES:
        return Converted(_read(file), checksum)
    folder = cache_folder() / f"{label}-v{VERSION}-{size}-{checksum}"
    return Converted(_cached(folder, lambda: _read(file)), checksum)


def cache_folder() -> Path:
    return Path(os.environ.get("RESCORER_CACHE") or user_cache_path("rescorer"))


def _read(file: Path) -> Ngram:
    from rescorer.ngram.files import arpa, sphinx

    with open_binary(file) as stream, located(file):
        is_sphinx = stream.read(len(sphinx.MAGIC)) == sphinx.MAGIC
        stream.seek(0)
        return sphinx.parse_sphinx(stream.read()) if is_sphinx else arpa.read_arpa(stream)


def _load(folder: Path) -> Ngram:
    return decode(folder, checked_manifest(folder)["contents"]["ngram"], Ngram)


def _cached(folder: Path, convert: Callable[[], Ngram]) -> Ngram:
    with contextlib.suppress(InputError, OSError):
        ngram = _load(folder)
        with contextlib.suppress(OSError):
            folder.touch()
        return ngram
    tell_of_wait(f"Converting the language model. This is done once, and kept in {folder.parent}")
    ngram = convert()
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_folder(folder, {"ngram": ngram}, durable=False)
        by_last_use = sorted(folder.parent.glob("converted-v*"), key=os.path.getmtime)
        for stale in by_last_use[:-_MOST_CACHED]:
            shutil.rmtree(stale)
        return _load(folder)
    except (InputError, OSError) as error:
        log.warning("The converted model could not be kept: %s", error)
        return ngram
