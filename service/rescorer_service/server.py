"""Starting and stopping: the checks before listening, and one process or several."""

import ipaddress
import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import uvicorn

from rescorer.errors import InputError
from rescorer_service import logs, workers
from rescorer_service.http.connection import Connection
from rescorer_service.settings import Settings

log = logging.getLogger(__name__)

_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, so that it never reuses a closing connection
_SHUTDOWN_SECONDS = 60
_HUNG_SECONDS = 120  # Uvicorn kills a worker that is silent for longer; a busy one may be for 5 s


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in flight."""
    settings = replace(settings, port=check_address(settings))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the folder below is removed
    with _private_folder() as private:
        if settings.workers == 1:
            _listen(settings, _prepare(settings, private))
            return
        if private is None:
            raise InputError("--workers needs a folder that it can write to: set TMPDIR")
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(private)  # read when the library is imported
        _prepare(settings, private)  # so that a bad setting fails here, in one line
        _listen(settings, workers.hand_over(settings, private))


@contextmanager
def _private_folder() -> Iterator[Path | None]:
    """A read-only container may be able to write only to its shared memory, or nowhere."""
    with ExitStack() as stack:
        folder = None
        for parent in (None, "/dev/shm"):
            with suppress(OSError):
                folder = folder or stack.enter_context(
                    tempfile.TemporaryDirectory("", "rescorer-", parent, ignore_cleanup_errors=True)
                )
        yield Path(folder) if folder else None


def _prepare(settings: Settings, private: Path | None) -> Callable[..., object]:
    from rescorer.kernels.beside import compiling_beside
    from rescorer_service.stores.redis_link import check_url

    logs.configure()
    if settings.redis_url:
        check_url(settings.redis_url, "--redis-url")
    if settings.profiles_redis_url:
        check_url(settings.profiles_redis_url, "--profiles-redis-url")
    with compiling_beside("serve"):
        from rescorer_service.api import wer
        from rescorer_service.app import create_app
        from rescorer_service.work.models import NamedModel

        wer.warm_up()  # first, since the second process is busy with the model's last kernels
        models = NamedModel(settings, private)
    models.watch()
    return create_app(settings, models, private if settings.workers > 1 else None)


def _listen(settings: Settings, app: Callable[..., object] | str) -> None:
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
        timeout_worker_healthcheck=_HUNG_SECONDS,
    )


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
