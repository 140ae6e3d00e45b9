"""A model on disk: `model.json` and the array files that it names.

Array files are named for their checksums, so a new model is written beside the old one, and
replacing `model.json` swaps them in one step.
"""

import dataclasses
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from isal.isal_zlib import crc32

from rescorer.columns.column import Column
from rescorer.columns.weights import Tuning
from rescorer.errors import InputError
from rescorer.io.files import FilePath, open_output, open_text
from rescorer.lm.combined import LanguageModel
from rescorer.ngram.tables import Ngram
from rescorer.storage.registry import COLUMNS, PARTS, registered

FORMAT, VERSION = "rescorer-model", 1
MANIFEST = "model.json"
FILE_PATTERNS = (MANIFEST, "*.npy", "*.bin")  # a model's folder may also hold other files

_OUR_FILE = re.compile(r"[\w.]+-(?P<checksum>[0-9a-f]{8})\.(npy|bin)|\..*\.partial")


class Stored(NamedTuple):
    lm: LanguageModel
    columns: tuple[Column, ...]
    tunings: Mapping[str, Tuning]
    fingerprint: str = ""


def check_destination(folder: FilePath) -> None:
    """Refuse, before any long work, a place where saving would fail or destroy something."""
    path = Path(folder)
    if path.exists() and not path.is_dir():
        raise InputError(f"{folder}: is a file; a model needs a folder")
    if not os.access(next(place for place in (path, *path.parents) if place.exists()), os.W_OK):
        raise InputError(f"{folder}: cannot be written")
    if path.exists() and not all(_OUR_FILE.fullmatch(file.name) for file in path.iterdir()):
        try:
            _read_manifest(path)
        except InputError:
            raise InputError(
                f"{folder}: holds files that are not a model's; choose another"
            ) from None


def save(model: Stored, folder: FilePath) -> None:
    check_destination(folder)
    path = Path(folder)
    path.mkdir(parents=True, exist_ok=True)
    replaced = _files_named(_read_manifest(path)) if (path / MANIFEST).exists() else set()
    contents = _encode(
        {
            "ngram": model.lm.ngram,
            "parts": {part.name: part for part in model.lm.parts},
            "gates": model.lm.gates,
            "columns": {column.name: column for column in model.columns},
        },
        path,
    )
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "tunings": msgspec.to_builtins(model.tunings),  # outside the checksum: free to edit
        "checksum": _contents_checksum(contents),
        "contents": contents,
    }
    with open_output(path / MANIFEST) as output:
        json.dump(manifest, output, indent=1)
        output.flush()
        os.fsync(output.fileno())
    for name in replaced - _files_named(manifest):
        (path / name).unlink(missing_ok=True)


def load(folder: FilePath) -> Stored:
    """Every file is checked against its checksum, then mapped, so processes share its pages."""
    path = Path(folder)
    manifest = _read_manifest(path)
    if manifest.get("version") != VERSION:
        raise InputError(
            f"{path / MANIFEST}: format version {manifest.get('version')!r}, "
            f"but this release reads version {VERSION}; upgrade Rescorer"
        )
    contents = manifest.get("contents")
    if manifest.get("checksum") != _contents_checksum(contents):
        raise InputError(f"{path / MANIFEST}: damaged; its checksum does not match")

    def decode(fields: Any, kind: Any) -> Any:
        try:
            return msgspec.convert(fields, kind, dec_hook=lambda _, named: _open(path, named))
        except msgspec.ValidationError as error:
            cause = error.__cause__ or f"{path / MANIFEST}: damaged: {error}"
            raise InputError(str(cause)) from None

    def decode_all(table: dict[str, str], section: str) -> tuple[Any, ...]:
        found = manifest["contents"][section].items()
        return tuple(decode(fields, registered(table, name)) for name, fields in found)

    ngram, gates = decode(manifest["contents"]["ngram"], Ngram), manifest["contents"]["gates"]
    ngram = dataclasses.replace(ngram, vocabulary=ngram.vocabulary.renormalised())
    return Stored(
        LanguageModel(ngram, decode_all(PARTS, "parts"), gates),
        decode_all(COLUMNS, "columns"),
        decode(manifest.get("tunings"), dict[str, Tuning]),
        manifest["checksum"],
    )


def file_checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = crc32(block, checksum)
    return f"{checksum:08x}"


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: not a model, since it has no {MANIFEST}")
    with open_text(path) as stream:
        text = stream.read()
    try:
        manifest = msgspec.json.decode(text, type=dict)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged: {error}") from None
    if manifest.get("format") != FORMAT:
        raise InputError(f"{path}: not a Rescorer model")
    return manifest


def _contents_checksum(contents: Any) -> str:
    return f"{crc32(json.dumps(contents).encode()):08x}"


def _files_named(manifest: dict[str, Any]) -> set[str]:
    named = re.findall(r'"file": "([^"]+)"', json.dumps(manifest))
    return set(filter(_OUR_FILE.fullmatch, named))


def _encode(value: Any, folder: Path, name: str = "") -> Any:
    """`value` as JSON values. Arrays and files are written into `folder`, and named."""
    if isinstance(value, np.ndarray):
        return _write(folder, name, "npy", lambda file: np.save(file, value, allow_pickle=False))
    if isinstance(value, Path):
        with value.open("rb") as original:
            return _write(folder, name, "bin", lambda file: shutil.copyfileobj(original, file))
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _encode(item, folder, f"{name}.{key}") for key, item in value.items()}
    if isinstance(value, list | tuple):
        labels = getattr(value, "_fields", range(len(value)))
        pairs = zip(labels, value, strict=True)
        return [_encode(item, folder, f"{name}.{label}") for label, item in pairs]
    return value.item() if isinstance(value, np.generic) else msgspec.to_builtins(value)


def _write(folder: Path, name: str, suffix: str, write: Callable[[Any], None]) -> dict[str, str]:
    partial = folder / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        stem = re.sub(r"[^\w.]", "_", name.lstrip("."), flags=re.ASCII)[:120]
        final = f"{stem}-{file_checksum(partial)}.{suffix}"
        partial.replace(folder / final)
    finally:
        partial.unlink(missing_ok=True)
    return {"file": final}


def _open(folder: Path, named: dict[str, str]) -> np.ndarray | Path:
    path, ours = folder / named["file"], _OUR_FILE.fullmatch(named["file"])
    if not ours or not path.is_file():
        raise InputError(f"{path}: missing, so the model is damaged")
    if file_checksum(path) != ours["checksum"]:
        raise InputError(f"{path}: damaged; its checksum does not match")
    if path.suffix == ".bin":
        return path.resolve()
    # Copy-on-write, though nothing writes: Numba compiles anew for read-only arrays.
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
