"""The model being served, and its replacement when the files change."""

import json
import logging
import random
import shutil
import tempfile
import threading
import time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rescorer.engine import Rescorer
from rescorer.errors import InputError
from rescorer.records import parse_record
from rescorer.storage.folder import FILE_PATTERNS, MANIFEST
from rescorer.storage.loading import BUILTIN
from rescorer_service import metrics

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_TRIAL_SECONDS = 0.02
_QUICK_SECONDS = 0.005  # the longest that rescoring should hold up the event loop


class Served(NamedTuple):
    model: Rescorer
    quick_bytes: float  # the largest list that is quick; with a pretrained LM, none is


class LiveModel:
    """`current` is always a model that has loaded and warmed up.

    With `copies`, the model is served from a copy made there. Its arrays are mapped, and
    would otherwise change under running requests when someone copies new files over them.
    `published` then names the last good model, for workers to follow.
    """

    def __init__(self, path: str | None, first_pass_lm: str | None, copies: Path | None = None):
        self._path = path = None if path == BUILTIN and not Path(path).exists() else path
        self._first_pass_lm = first_pass_lm
        self._copies = copies
        self.published = str(copies / "model") if path and copies else None
        self._loaded_stamp = _stamp(path)
        self.current = self._load()

    def watch(self) -> None:
        if self._path:
            threading.Thread(target=self._follow_changes, daemon=True).start()

    def _follow_changes(self) -> None:
        stamp = self._loaded_stamp
        while True:
            time.sleep(_POLL_SECONDS)
            earlier, stamp = stamp, _stamp(self._path)
            if stamp == earlier != self._loaded_stamp:  # changed, and no longer being written
                self._loaded_stamp = stamp
                self._reload()

    def _reload(self) -> None:
        try:
            self.current = self._load()
        except Exception as error:  # whatever is wrong with the new model, the old one serves
            log.error("the new model was refused, and the old one still serves: %s", error)
            outcome = "refused"
        else:
            log.info("now serving model %s", self.current.model.fingerprint)
            outcome = "loaded"
        if self._copies:  # counted once, not once by each worker
            metrics.RELOADS.labels(outcome).inc()

    def _load(self) -> Served:
        if self._path is None:
            return self._open(None)
        source = Path(self._path).resolve()
        if not (files := _files_of(source)):
            return self._open(Path(self._path))  # which says what is wrong
        if self._copies is None:
            return self._open(source)
        folder = Path(tempfile.mkdtemp(prefix="copy-", dir=self._copies))
        copy = folder / source.name
        try:
            for file in files:
                target = copy / file.relative_to(source)
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, target)
            served = self._open(copy)
        except BaseException as error:
            shutil.rmtree(folder)
            if isinstance(error, InputError):
                raise InputError(str(error).replace(str(copy), self._path)) from None
            raise
        link = folder / "link"
        link.symlink_to(copy)
        link.replace(self._copies / "model")
        for older in set(self._copies.glob("copy-*")) - {folder}:
            shutil.rmtree(older)  # pages that are still mapped outlive their names
        return served

    def _open(self, path: Path | None) -> Served:
        model = Rescorer.load(path, first_pass_lm=self._first_pass_lm)
        model.warm_up()
        return Served(model, _QUICK_SECONDS * _bytes_a_second(model))


def _bytes_a_second(model: Rescorer) -> float:
    """How fast the model takes lists, at its best in a short trial."""
    words = list(islice(filter(str.isalpha, model.lm.ngram.vocabulary.words), 100)) or ["a"]
    rng, best, deadline = random.Random(0), 0.0, time.thread_time() + _TRIAL_SECONDS
    while not best or time.thread_time() < deadline:
        texts = [" ".join(rng.choices(words, k=8)) for _ in range(10)]
        body = json.dumps({"hypotheses": [{"text": text, "score": -10.0} for text in texts]})
        began = time.thread_time()
        model.rescore(parse_record(body)).to_json()
        best = max(best, len(body) / max(time.thread_time() - began, 1e-6))
    return best


def _files_of(model: Path) -> list[Path]:
    if (model / MANIFEST).is_file():
        return [file for pattern in FILE_PATTERNS for file in model.glob(pattern)]
    return [model] if model.is_file() else []


def _stamp(path: str | None) -> object:
    """Something that changes when any of the model's files does."""
    if path is None:
        return None
    try:
        stats = {file: file.stat() for file in _files_of(Path(path).resolve())}
    except OSError:
        return None
    return {file: (stat.st_ino, stat.st_size, stat.st_mtime_ns) for file, stat in stats.items()}
