"""One of several worker processes. Uvicorn starts them, and replaces any that dies."""

import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from rescorer_service import logs
from rescorer_service.settings import Settings

_HANDOVER = "RESCORER_WORKER_SETUP"


def hand_over(settings: Settings, private: Path) -> str:
    """Leave the settings where workers will find them. Returns the name of their app's factory."""
    os.environ[_HANDOVER] = msgspec.json.encode((settings, str(private))).decode()
    return f"{__name__}:worker_app"


def worker_app() -> Callable[..., object]:
    logs.configure()
    settings, folder = msgspec.json.decode(os.environ[_HANDOVER], type=tuple[Settings, str])
    threading.Thread(target=_stop_with_parent, args=[folder], daemon=True).start()

    from rescorer_service.app import create_app
    from rescorer_service.work.models import PublishedModel

    models = PublishedModel(settings, Path(folder))
    models.watch()
    return create_app(settings, models, Path(folder))


def _stop_with_parent(private: str) -> None:
    """A parent that was killed could neither stop its workers nor remove its folder."""
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(private, ignore_errors=True)
        signal.raise_signal(signal.SIGTERM)
