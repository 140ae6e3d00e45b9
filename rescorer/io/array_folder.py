"""A folder of arrays: `model.json` and the files that it names.

Files are named for their checksums, so new ones are written beside the old, and replacing
`model.json` swaps them all in one step.
"""

import dataclasses
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from isal.isal_zlib import crc32

from rescorer.errors import InputError
from rescorer.io.files import open_output, open_text

FORMAT, VERSION = "rescorer-model", 1
MANIFEST = "model.json"
OUR_FILE = re.compile(r"[\w.]+-(?P<checksum>[0-9a-f]{8})\.(npy|bin)|\..*\.partial")

Manifest = dict[str, Any]


def write_folder(folder: Path, contents: Mapping[str, Any], **editable: Any) -> Manifest:
    """`contents` may hold arrays, paths of files to copy, JSON values and dataclasses of those.

    The `editable` JSON values stand outside the checksum.
    """
    folder.mkdir(parents=True, exist_ok=True)
    encoded = _encode(contents, folder)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        **editable,
        "checksum": _contents_checksum(encoded),
        "contents": encoded,
    }
    with open_output(folder / MANIFEST) as output:
        json.dump(manifest, output, indent=1)
        output.flush()
        os.fsync(output.fileno())
    return manifest


def read_manifest(folder: Path) -> Manifest:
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


def checked_manifest(folder: Path) -> Manifest:
    """The manifest, if this release can read it and its contents are whole."""
    manifest = read_manifest(folder)
    if manifest.get("version") != VERSION:
        raise InputError(
            f"{folder / MANIFEST}: format version {manifest.get('version')!r}, "
            f"but this release reads version {VERSION}; upgrade Rescorer"
        )
    if manifest.get("checksum") != _contents_checksum(manifest.get("contents")):
        raise InputError(f"{folder / MANIFEST}: damaged; its checksum does not match")
    return manifest


def decode(folder: Path, fields: Any, kind: Any) -> Any:
    """Part of a manifest as a `kind`. Files are checked, then mapped, so processes share pages."""
    try:
        return msgspec.convert(fields, kind, dec_hook=lambda _, named: _open(folder, named))
    except msgspec.ValidationError as error:
        cause = error.__cause__ or f"{folder / MANIFEST}: damaged: {error}"
        raise InputError(str(cause)) from None


def files_named(manifest: Manifest) -> set[str]:
    named = re.findall(r'"file": "([^"]+)"', json.dumps(manifest))
    return set(filter(OUR_FILE.fullmatch, named))


def file_checksum(path: Path) -> str:
    checksum, block = 0, memoryview(bytearray(1 << 19))
    with path.open("rb", buffering=0) as stream:
        while size := stream.readinto(block):
            checksum = crc32(block[:size], checksum)
    return f"{checksum:08x}"


def _contents_checksum(contents: Any) -> str:
    return f"{crc32(json.dumps(contents).encode()):08x}"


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
    path, ours = folder / named["file"], OUR_FILE.fullmatch(named["file"])
    if not ours or not path.is_file():
        raise InputError(f"{path}: missing, so the model is damaged")
    if file_checksum(path) != ours["checksum"]:
        raise InputError(f"{path}: damaged; its checksum does not match")
    if path.suffix == ".bin":
        return path.resolve()
    # Copy-on-write, though nothing writes: Numba compiles anew for read-only arrays.
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
