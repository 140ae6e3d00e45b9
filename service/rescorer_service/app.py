"""Putting the service together."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from rescorer.engine import Rescorer
from rescorer.profiles.warm_up import warm_up_kernels
from rescorer_service.api import routes, wer
from rescorer_service.api.openapi import Specification
from rescorer_service.api.rescore import RescoreRoute
from rescorer_service.errors import error_response
from rescorer_service.http.middleware import Middleware
from rescorer_service.pages import add_pages
from rescorer_service.profiles.copies import Profiles
from rescorer_service.profiles.opening import open_profile_store
from rescorer_service.profiles.routes import profile_routes
from rescorer_service.settings import Settings
from rescorer_service.stores import open_store
from rescorer_service.work.aligning import aligning_apart
from rescorer_service.work.conversations import Conversations
from rescorer_service.work.models import LiveModel
from rescorer_service.work.queues import Queues
from rescorer_service.work.rescoring import Rescoring

# How long a busy thread may keep the interpreter from the event loop. A request needs it several
# times, so at Python's default of 5 ms a batch would slow every short request beside it.
_SWITCH_SECONDS = 0.0002
_GC_OBJECTS = 20_000  # between collections; a few requests in flight hold Python's default of 700


def create_app(settings: Settings, models: LiveModel, shared: Path | None = None) -> Middleware:
    """The ASGI app. `shared` is the folder through which workers share conversations."""
    wer.warm_up()
    warm_up_kernels(models.current)
    conversations = Conversations(
        open_store(settings, shared / "conversations.db" if shared else None)
    )
    queues = Queues(settings.max_queue)
    profiles = Profiles(open_profile_store(settings), models)
    rescoring = Rescoring(settings, models, conversations, profiles, queues)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # or each full collection would walk through all of Numba's objects
        gc.set_threshold(_GC_OBJECTS)
        tidying = asyncio.create_task(conversations.keep_tidy())
        learning = asyncio.create_task(profiles.keep_tidy())
        with aligning_apart():
            yield
        tidying.cancel()
        learning.cancel()
        await profiles.store.close()
        await conversations.store.close()

    app = FastAPI(
        title="Rescorer",
        summary="A context-aware second pass for speech recognizers",
        version=version("rescorer"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        exception_handlers={HTTPException: _answer_error, Exception: _answer_error},
    )
    spec = Specification()
    app.include_router(routes.rescoring_routes(rescoring, queues, spec))
    app.include_router(routes.conversation_routes(rescoring, conversations, spec))
    app.include_router(profile_routes(profiles, queues, settings, spec))
    app.include_router(routes.status_routes(models, conversations, spec))
    spec.install(app)
    add_pages(app)
    rescore = RescoreRoute(rescoring, spec)

    def route(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        return (rescore if scope.get("path") == rescore.path else app)(scope, receive, send)

    return Middleware(route, settings)


def warm_up() -> None:
    """Fill the caches with what serving the built-in model needs. The image's build calls it."""
    model = Rescorer.load()
    model.warm_up()
    warm_up_kernels(model)
    wer.warm_up()


async def _answer_error(request: Request, error: Exception) -> Response:
    return error_response(error, request.scope["call"].id)
