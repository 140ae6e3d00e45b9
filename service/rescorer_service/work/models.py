"""The model being served, and its replacement when the files change."""

import json
import logging
import shutil
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from rescorer.engine import Rescorer
from rescorer.errors import InputError
from rescorer.glossary.files import read_glossary
from rescorer.storage.folder import FILE_PATTERNS, MANIFEST
from rescorer_service import metrics
from rescorer_service.settings import Settings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_PUBLISHED = "models.jsonl"  # a line for each model that has gone live: where workers find it


class LiveModel(ABC):
    """`current` is always a model that has loaded and warmed up."""

    def __init__(self, settings: Settings, private: Path | None) -> None:
        self._settings = settings
        self._private = private
        self._glossary = read_glossary(settings.phrases, settings.document).indexed()
        self._loaded_stamp = self._stamp()
        self.current = self._load()

    def watch(self) -> None:
        if self._settings.model:
            threading.Thread(target=self._follow_changes, daemon=True).start()

    @abstractmethod
    def _stamp(self) -> object:
        """Something that changes when the model does."""

    @abstractmethod
    def _load(self) -> Rescorer: ...

    def _follow_changes(self) -> None:
        stamp = self._loaded_stamp
        while True:
            time.sleep(_POLL_SECONDS)
            earlier, stamp = stamp, self._stamp()
            if stamp == earlier != self._loaded_stamp:  # changed, and no longer being written
                self._loaded_stamp = stamp
                self._reload()

    def _reload(self) -> bool:
        try:
            self.current = self._load()
        except Exception as error:  # whatever is wrong with the new model, the old one serves
            log.error("the new model was refused, and the old one still serves: %s", error)
            return False
        log.info("now serving model %s", self.current.fingerprint)
        return True

    def _open(self, path: Path | str | None) -> Rescorer:
        model = Rescorer.load(path, first_pass_lm=self._settings.first_pass_lm)
        if path and Path(path).is_dir() and self._private not in Path(path).parents:
            model = _in_memory(model)
        model = model.with_phrases(self._glossary) if self._glossary else model
        model.warm_up()
        return model


class NamedModel(LiveModel):
    """What `--model` names, served from a copy in the `private` folder if there is room for one.

    Its arrays are mapped, and would otherwise change under running requests when someone copies
    new files over them.
    """

    def _stamp(self) -> object:
        try:
            stats = {file: file.stat() for file in self._files()}
        except OSError:
            return None
        return {file: (stat.st_ino, stat.st_size, stat.st_mtime_ns) for file, stat in stats.items()}

    def _reload(self) -> bool:
        loaded = super()._reload()
        metrics.RELOADS.labels("loaded" if loaded else "refused").inc()
        return loaded

    def _load(self) -> Rescorer:
        named = self._settings.model
        if named is None or not (files := self._files()):
            return self._open(named)  # the built-in model, or an error that says what is wrong
        source = Path(named).resolve()
        copy = self._copy(source, files)
        try:
            model = self._open(copy or source)
        except BaseException as error:
            if copy:
                shutil.rmtree(copy.parent, ignore_errors=True)
            if copy and isinstance(error, InputError):
                raise InputError(str(error).replace(str(copy), named)) from None
            raise
        if self._private:
            with (self._private / _PUBLISHED).open("a") as published:
                published.write(json.dumps(str(copy or source)) + "\n")
            for older in set(self._private.glob("copy-*")) - {copy and copy.parent}:
                # Mapped pages outlive their names. Windows refuses until they are unmapped.
                shutil.rmtree(older, ignore_errors=True)
        return model

    def _files(self) -> list[Path]:
        if self._settings.model is None:
            return []
        model = Path(self._settings.model).resolve()
        if (model / MANIFEST).is_file():
            return [file for pattern in FILE_PATTERNS for file in model.glob(pattern)]
        return [model] if model.is_file() else []

    def _copy(self, source: Path, files: list[Path]) -> Path | None:
        if self._private and shutil.disk_usage(self._private).free > _room_for(files):
            copy = Path(tempfile.mkdtemp(prefix="copy-", dir=self._private)) / source.name
            for file in files:
                target = copy / file.relative_to(source)
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, target)
            return copy
        log.warning("TMPDIR has no room for a copy of the model, so each worker holds its own")
        return None


class PublishedModel(LiveModel):
    """A worker's model: the last one that the parent's NamedModel has checked."""

    def __init__(self, settings: Settings, private: Path) -> None:
        self._published = private / _PUBLISHED
        super().__init__(settings, private)

    def _stamp(self) -> list[str]:
        try:
            return self._published.read_text().split("\n")[:-1]
        except FileNotFoundError:  # the model is the built-in one
            return []

    def _load(self) -> Rescorer:
        lines = self._stamp()
        return self._open(json.loads(lines[-1]) if lines else None)


def _in_memory(model: Rescorer) -> Rescorer:
    """With copies of the arrays that were mapped from its files."""
    held = ("lm", "columns", "proposers", "combiner")
    return replace(model, **deepcopy({name: getattr(model, name) for name in held}))


def _room_for(files: list[Path]) -> int:
    """With some left for the metrics and the conversations."""
    return sum(file.stat().st_size for file in files) + 20_000_000
