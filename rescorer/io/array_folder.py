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
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from isal.isal_zlib import crc32, crc32_combine

from rescorer.errors import InputError
from rescorer.io.files import open_output, open_text
from rescorer.io.progress import progress

# Version 2 added fields that have defaults, so a folder of version 1 reads as it is.
FORMAT, VERSION = "rescorer-model", 2
MANIFEST = "model.json"
OUR_FILE = re.compile(r"[\w.]+-(?P<checksum>[0-9a-f]{8})\.(npy|bin)|\..*\.partial")

_BLOCK_BYTES, _PART_BYTES = 1 << 19, 1 << 24

Manifest = dict[str, Any]


class _File(NamedTuple):
    name: str
    value: np.ndarray | Path
    entry: dict[str, str]  # in the manifest; it is filled in once the file is written


def write_folder(
    folder: Path, contents: Mapping[str, Any], durable: bool = True, **editable: Any
) -> Manifest:
    """`contents` may hold arrays, paths of files to copy, JSON values and dataclasses of those.

    The `editable` JSON values stand outside the checksum. A folder that is not `durable` may be
    found damaged after a power cut, which will do for a cache.
    """
    folder.mkdir(parents=True, exist_ok=True)
    files: list[_File] = []
    encoded = _encode(contents, files)
    files.sort(key=lambda file: -getattr(file.value, "nbytes", 0))  # the largest sets the pace
    with ThreadPoolExecutor(4 if durable else 2) as pool:  # so that waiting for the disk overlaps
        written = pool.map(lambda file: _write(folder, file, durable), files)
        list(progress(written, "Saving", "files", len(files)))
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
    if manifest.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{folder / MANIFEST}: format version {manifest.get('version')!r}, "
            f"but this release reads up to version {VERSION}; upgrade Rescorer"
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
    """CRC-32. The parts of a large file are read side by side."""

    def of_part(begin: int) -> tuple[int, int]:
        checksum, length, block = 0, 0, memoryview(bytearray(_BLOCK_BYTES))
        with path.open("rb", buffering=0) as stream:
            stream.seek(begin)
            while size := stream.readinto(block[: _PART_BYTES - length]):
                checksum, length = crc32(block[:size], checksum), length + size
        return checksum, length

    whole, begins = 0, range(0, path.stat().st_size, _PART_BYTES)
    with ThreadPoolExecutor(4) as pool:
        for checksum, length in (pool.map if len(begins) > 1 else map)(of_part, begins):
            whole = crc32_combine(whole, checksum, length)
    return f"{whole:08x}"


def _contents_checksum(contents: Any) -> str:
    return f"{crc32(json.dumps(contents).encode()):08x}"


def _encode(value: Any, files: list[_File], name: str = "") -> Any:
    """`value` as JSON values. Arrays and paths are added to `files`."""
    if isinstance(value, np.ndarray | Path):
        files.append(_File(name, value, {}))
        return files[-1].entry
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _encode(item, files, f"{name}.{key}") for key, item in value.items()}
    if isinstance(value, list | tuple):
        labels = getattr(value, "_fields", range(len(value)))
        pairs = zip(labels, value, strict=True)
        return [_encode(item, files, f"{name}.{label}") for label, item in pairs]
    return value.item() if isinstance(value, np.generic) else msgspec.to_builtins(value)


def _write(folder: Path, file: _File, durable: bool) -> None:
    partial, suffix = folder / f".{uuid.uuid4().hex}.partial", "npy"
    try:
        with partial.open("wb") as output:
            if isinstance(file.value, Path):
                with file.value.open("rb") as original:
                    shutil.copyfileobj(original, output)
                suffix = "bin"
            else:
                np.save(output, file.value, allow_pickle=False)
            output.flush()
            if durable:
                os.fsync(output.fileno())
        stem = re.sub(r"[^\w.]", "_", file.name.lstrip("."), flags=re.ASCII)[:120]
        file.entry["file"] = f"{stem}-{file_checksum(partial)}.{suffix}"
        partial.replace(folder / file.entry["file"])
    finally:
        partial.unlink(missing_ok=True)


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
