"""Putting the service together."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.responses import Response

from rescorer_service import routes, wer
from rescorer_service.aligning import aligning_apart
from rescorer_service.conversations import Conversations
from rescorer_service.errors import error_response
from rescorer_service.gate import Gate
from rescorer_service.lanes import Lanes
from rescorer_service.models import LiveModel
from rescorer_service.openapi import Specification
from rescorer_service.pages import add_pages
from rescorer_service.rescoring import Rescoring
from rescorer_service.settings import Settings
from rescorer_service.stores import open_store

# How long a busy thread may keep the interpreter from the event loop. A request needs it several
# times, so at Python's default of 5 ms a batch would slow every short request beside it.
_SWITCH_SECONDS = 0.0002


def create_app(settings: Settings, models: LiveModel, database: Path | None = None) -> Gate:
    """The ASGI app. `database` is the file through which workers share conversations."""
    wer.warm_up()
    conversations = Conversations(open_store(settings, database))
    lanes = Lanes(settings.max_queue)
    rescoring = Rescoring(settings, models, conversations, lanes)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # or each full collection would walk through all of Numba's objects
        tidying = asyncio.create_task(conversations.keep_tidy())
        with aligning_apart():
            yield
        tidying.cancel()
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
    app.include_router(routes.rescoring_routes(rescoring, lanes, spec))
    app.include_router(routes.conversation_routes(rescoring, conversations, spec))
    app.include_router(routes.status_routes(models, conversations, spec))
    spec.install(app)
    add_pages(app)
    return Gate(app, {"/v1/rescore": rescoring.one}, settings)


async def _answer_error(request: Request, error: Exception) -> Response:
    return error_response(error, request.scope["call"].id)
