"""Starting and stopping: the checks before listening, and one process or several."""

import ipaddress
import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec
import uvicorn

from rescorer.errors import InputError
from rescorer_service import logs
from rescorer_service.http.connection import Connection
from rescorer_service.settings import Settings

log = logging.getLogger(__name__)

_HANDOVER = "RESCORER_WORKER_SETUP"
_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, so that it never reuses a closing connection
_SHUTDOWN_SECONDS = 60


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in flight."""
    settings = replace(settings, port=check_address(settings))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the folder below is removed
    with tempfile.TemporaryDirectory(prefix="rescorer-") as private:
        if settings.workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = private  # read when the library is imported
        _serve(settings, Path(private))


def _serve(settings: Settings, private: Path) -> None:
    from rescorer_service.app import create_app
    from rescorer_service.stores.redis_link import check_url
    from rescorer_service.work.models import LiveModel

    logs.configure()
    if settings.redis_url:
        check_url(settings.redis_url, "--redis-url")
    models = LiveModel(settings.model, settings.first_pass_lm, copies=private)
    models.watch()
    # Built even where only workers serve, so that a bad setting fails here, in one line.
    database = private / "conversations.db" if settings.workers > 1 else None
    app: Callable[..., object] | str = create_app(settings, models, database)
    if settings.workers > 1:
        for_workers = replace(settings, model=models.published)
        os.environ[_HANDOVER] = msgspec.json.encode((for_workers, str(database))).decode()
        app = f"{__name__}:worker_app"
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    log.info("serving on http://%s:%d", host, settings.port)
    uvicorn.run(
        app,
        factory=settings.workers > 1,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        http=Connection,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )


def worker_app() -> Callable[..., object]:
    """The app of one worker. It follows the model that the parent has checked and published."""
    from rescorer_service.app import create_app
    from rescorer_service.work.models import LiveModel

    logs.configure()
    settings, database = msgspec.json.decode(os.environ[_HANDOVER], type=tuple[Settings, str])
    models = LiveModel(settings.model, settings.first_pass_lm)
    models.watch()
    return create_app(settings, models, Path(database))


def check_address(settings: Settings) -> int:
    """The port to listen on, once the address is known to be free and safe."""
    try:
        found = socket.getaddrinfo(
            settings.host or None, settings.port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
        loopback = all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found)
        if not (loopback or settings.api_keys or settings.allow_anonymous):
            raise InputError(
                f"anyone who can reach {settings.host} could use the service: "
                "set RESCORER_API_KEYS, or pass --allow-anonymous"
            )
        family, *_, address = found[0]
        with socket.create_server(address, family=family) as trial:
            return trial.getsockname()[1]
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {settings.host}:{settings.port}: {error}") from None
