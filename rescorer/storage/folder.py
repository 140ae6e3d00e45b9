"""Our own models on disk: what a model's folder holds."""

import dataclasses
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from rescorer.columns.column import Column
from rescorer.columns.weights import Tuning
from rescorer.combination.learned import Learned
from rescorer.errors import InputError, located
from rescorer.io.array_folder import (
    MANIFEST,
    OUR_FILE,
    checked_manifest,
    decode,
    read_manifest,
    write_folder,
)
from rescorer.io.files import FilePath
from rescorer.lm.combined import LanguageModel
from rescorer.ngram.tables import Ngram
from rescorer.proposals.proposer import Proposer
from rescorer.records import LARGEST
from rescorer.storage.registry import REGISTRIES
from rescorer.storage.replaced import copy_model, replaced_models, replacing

log = logging.getLogger(__name__)

FILE_PATTERNS = (MANIFEST, "*.npy", "*.bin")  # a model's folder may also hold other files


class Stored(NamedTuple):
    lm: LanguageModel
    columns: tuple[Column, ...]
    tunings: Mapping[str, Tuning]
    checksum: str = ""
    proposers: tuple[Proposer, ...] = ()
    combiner: Learned | None = None


def check_destination(folder: FilePath) -> None:
    """Refuse, before any long work, a place where saving would fail or destroy something."""
    path = Path(folder)
    if path.exists() and not path.is_dir():
        raise InputError(f"{folder}: is a file; a model needs a folder")
    if not os.access(next(place for place in (path, *path.parents) if place.exists()), os.W_OK):
        raise InputError(f"{folder}: cannot be written")
    if path.exists() and not all(OUR_FILE.fullmatch(file.name) for file in path.iterdir()):
        try:
            read_manifest(path)
        except InputError:
            raise InputError(
                f"{folder}: holds files that are not a model's; choose another"
            ) from None


def save(model: Stored, folder: FilePath) -> None:
    check_destination(folder)
    path = Path(folder)
    contents = {
        "ngram": model.lm.ngram,
        "parts": _by_name("parts", model.lm.parts),
        "gates": model.lm.gates,
        "columns": _by_name("columns", model.columns),
        "proposers": _by_name("proposers", model.proposers),
        "combiner": model.combiner,
    }
    with replacing(path):
        write_folder(path, contents, tunings=msgspec.to_builtins(model.tunings))


def roll_back(folder: FilePath, number: int | None = None) -> None:
    """Put back a model that was replaced: `replaced/number`, or else the newest."""
    path = Path(folder)
    kept = {int(model.name): model for model in replaced_models(path)}
    if not kept:
        raise InputError(f"{folder}: holds no replaced model to go back to")
    if (chosen := kept.get(max(kept) if number is None else number)) is None:
        listed = ", ".join(map(str, sorted(kept)))
        raise InputError(f"{folder}: has no replaced model {number}; those kept are {listed}")
    load(chosen)  # a damaged one is refused before anything changes
    with replacing(path):
        copy_model(chosen, path)


def load(folder: FilePath) -> Stored:
    path = Path(folder)
    manifest = checked_manifest(path)
    contents = manifest["contents"]

    def section(name: str) -> tuple[Any, ...]:
        with located(path):
            kinds = {one: REGISTRIES[name].find(one) for one in contents.get(name, ())}
        return tuple(decode(path, contents[name][one], kind) for one, kind in kinds.items())

    ngram = decode(path, contents["ngram"], Ngram)
    ngram = dataclasses.replace(ngram, vocabulary=ngram.vocabulary.renormalised())
    tunings = decode(path, manifest.get("tunings"), dict[str, Tuning])
    with located(path / MANIFEST):
        for tuning in tunings.values():
            _check_tuning(tuning)
    return Stored(
        LanguageModel(ngram, section("parts"), contents["gates"]),
        section("columns"),
        tunings,
        manifest["checksum"],
        section("proposers"),
        decode(path, contents.get("combiner"), Learned | None),
    )


def _check_tuning(tuning: Tuning) -> None:
    """Users may edit these numbers, and every score must stay finite."""
    for name, value in (*tuning.weights.items(), *(("listed", one) for one in tuning.listed)):
        if not abs(value) <= LARGEST:
            raise InputError(f"the weight {name!r} must be between -{LARGEST:g} and {LARGEST:g}")
    if not 1 / LARGEST <= tuning.confidence_scale <= LARGEST:
        raise InputError(f"`confidence_scale` must be between {1 / LARGEST:g} and {LARGEST:g}")
    for name, value in dataclasses.asdict(tuning.guard).items():
        if value is not None and not 0 <= value <= LARGEST:
            raise InputError(f"the guard's {name!r} must be between 0 and {LARGEST:g}")
    if tuning.search:
        _check_tuning(tuning.search)


def _by_name(section: str, members: tuple[Any, ...]) -> dict[str, Any]:
    for member in members:
        try:
            REGISTRIES[section].find(member.name)
        except InputError as error:  # saved all the same, so that no training is lost
            log.warning("warning: it will not load yet: %s", error)
    return {member.name: member for member in members}
