"""Opening whatever `--model` names. Other tools' files are converted once, and cached."""

import contextlib
import logging
import os
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from rescorer.columns.unigram import Unigram
from rescorer.columns.weights import GENERAL_TUNINGS
from rescorer.errors import InputError, located
from rescorer.io.files import FilePath, open_binary
from rescorer.io.progress import tell_of_wait
from rescorer.lm.combined import LanguageModel
from rescorer.lm.memory import Memory
from rescorer.lm.part import Part
from rescorer.lm.prompt import Prompt
from rescorer.ngram.tables import Ngram
from rescorer.storage.folder import MANIFEST, VERSION, Stored, file_checksum, load, save

log = logging.getLogger(__name__)

BUILTIN = "builtin"

_SMALLEST_CACHED_BYTES = 1 << 20
_MOST_CACHED = 4  # besides the built-in model
_SOLE_GATE = 30.0  # leaves a KenLM binary all the weight that the n-gram would have


def open_model(path: FilePath | None) -> Stored:
    """A model folder, an ARPA file, a KenLM or Sphinx binary, or the built-in model."""
    if path is None or (path == BUILTIN and not Path(BUILTIN).exists()):
        general = _converted(_builtin_file(), BUILTIN)
        return general._replace(columns=(Unigram(),), tunings=GENERAL_TUNINGS)
    if Path(path).is_dir():
        return load(path)
    from rescorer.lm import kenlm

    with open_binary(path) as stream:
        head = stream.read(len(kenlm.MAGIC))
    if head != kenlm.MAGIC:
        return _converted(Path(path), "converted")
    with located(path):
        part, unigrams = kenlm.Kenlm.open(Path(path))
    return Stored(untrained(unigrams, part), (), {}, file_checksum(Path(path)))


def untrained(ngram: Ngram, outside: Part | None = None) -> LanguageModel:
    """A given LM, with the contexts that need no training."""
    parts: tuple[Part, ...] = (Memory(), Prompt())
    gates = {name: gate for part in parts for name, gate in part.default_gates.items()}
    if outside is None:
        return LanguageModel(ngram, parts, gates)
    gates = {name: [bias + _SOLE_GATE, *rest] for name, (bias, *rest) in gates.items()}
    return LanguageModel(ngram, (outside, *parts), {outside.name: [_SOLE_GATE], **gates})


def cache_folder() -> Path:
    return Path(os.environ.get("RESCORER_CACHE") or user_cache_path("rescorer"))


def _builtin_file() -> Path:
    """The general English trigram that the pocketsphinx package ships."""
    package = find_spec("pocketsphinx")
    if package is None or package.origin is None:
        raise InputError("the built-in model comes with pocketsphinx, which is not installed")
    return Path(package.origin).parent / "model" / "en-us" / "en-us.lm.bin"


def _converted(file: Path, label: str) -> Stored:
    if not file.is_file():
        raise InputError(f"{file}: a model must be a file or a folder")
    checksum, size = file_checksum(file), file.stat().st_size
    if size < _SMALLEST_CACHED_BYTES:
        ngram = _read(file)
    else:
        folder = cache_folder() / f"{label}-v{VERSION}-{size}-{checksum}"
        ngram = _cached(folder, lambda: _read(file))
    return Stored(untrained(ngram), (), {}, checksum)


def _read(file: Path) -> Ngram:
    from rescorer.ngram.files import arpa, sphinx

    with open_binary(file) as stream:
        data = stream.read()
    with located(file):
        return (sphinx.parse_sphinx if data.startswith(sphinx.MAGIC) else arpa.parse_arpa)(data)


def _cached(folder: Path, convert: Callable[[], Ngram]) -> Ngram:
    with contextlib.suppress(InputError, OSError):
        ngram = load(folder).lm.ngram
        with contextlib.suppress(OSError):
            folder.touch()
        return ngram
    tell_of_wait(f"Converting the language model. This is done once, and kept in {folder.parent}")
    ngram = convert()
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / MANIFEST).unlink(missing_ok=True)  # if there is one, it is damaged
        save(Stored(LanguageModel(ngram), (), {}), folder)
        by_last_use = sorted(folder.parent.glob("converted-v*"), key=os.path.getmtime)
        for stale in by_last_use[:-_MOST_CACHED]:
            shutil.rmtree(stale)
        return load(folder).lm.ngram
    except (InputError, OSError) as error:
        log.warning("The converted model could not be kept: %s", error)
        return ngram
