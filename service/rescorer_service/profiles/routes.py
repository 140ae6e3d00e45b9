"""The routes under /v1/profiles. Their docstrings are what /docs shows."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from rescorer.errors import InputError
from rescorer.profiles import Profile
from rescorer.records import Phrase, Record
from rescorer_service.api import parsing
from rescorer_service.api.openapi import Specification
from rescorer_service.api.replies import ThisCall, json_reply
from rescorer_service.http.call import Call
from rescorer_service.profiles import writing
from rescorer_service.profiles.copies import Profiles
from rescorer_service.profiles.items import Copy, document_name, feedback_lines, profile_key
from rescorer_service.profiles.store import Key, StoreFull
from rescorer_service.settings import Settings
from rescorer_service.stores.store import StoreAway
from rescorer_service.work.queues import Queues

Id = Annotated[str, Path(openapi_examples={"A household": {"value": "home-17"}})]

_LINES = "application/x-ndjson"
_PART_OF_PROFILE = re.compile(r"/(phrases|documents|feedback)(/|$)")
_REFUSALS = {
    "404": "There is no such profile",
    "503": "The profile store is away; see `Retry-After`",
    "507": "The profile store is full",
}
_PHRASES = {"Names": ["Siobhan", {"text": "Niamh", "sounds_like": ["neeve"]}]}
_DOCUMENTS = {"A note": {"text": "Dr Okonkwo visits on Mondays to check the Xarelto dose."}}
_FEEDBACK = {"A name": {"id": "u1", "hypotheses": [{"text": "call neeve"}], "text": "call Niamh"}}


class Fitting(Struct):
    """The last fit. Its word errors were counted on feedback that it had not been fitted to."""

    in_use: bool
    held_out: int
    errors_without: int
    errors_with: int


class Contents(Struct):
    """`pending` feedback counts already, and waits for the heavier fitting."""

    id: str
    phrases: int
    documents: list[str]
    feedback: int
    pending: int
    terms: list[str]  # the names that feedback has corrected
    fit: Fitting | None
    warnings: list[str]


def profile_routes(
    profiles: Profiles, queues: Queues, settings: Settings, spec: Specification
) -> APIRouter:
    router, store = APIRouter(prefix="/v1/profiles", tags=["profiles"]), profiles.store
    feedback_reader = writing.FeedbackReader(settings)

    def described(*shapes: Any) -> dict[str, Any]:
        operation = spec.operation(*shapes)
        operation["responses"] |= {status: spec.refusal(why) for status, why in _REFUSALS.items()}
        return operation

    async def known(call: Call, name: str) -> Copy:
        with _refusals():
            if copy := await profiles.current(_key(call, name)):
                return copy
        raise HTTPException(404, "there is no such profile")

    async def write(call: Call, name: str, read: Callable[[Copy], writing.Change]) -> Response:
        key = _key(call, name)
        with _refusals(), queues.choose(call.body, slow=True) as queue:
            copy = await profiles.current(key) or Copy(Profile(profiles.shared))
            change = await queue.run(read, copy)
            await store.write(key, change.items)
            with suppress(StoreAway):  # it is stored, so it must be acknowledged
                copy = await profiles.current(key) or copy
        return json_reply(_contents(name, copy, change.warnings + store.warnings))

    async def remove(call: Call, name: str, item: str | None) -> Response:
        key = _key(call, name)
        with _refusals():
            await store.remove(key, item)
        profiles.forget(key)
        return Response(status_code=204)

    @router.put(
        "/{id:path}/documents/{name:path}",
        openapi_extra=described(Contents, writing.Text, _DOCUMENTS),
    )
    async def put_document(id: Id, name: str, call: ThisCall) -> Response:
        """Give a profile a text to learn terms from, in place of any of that name."""
        return await write(call, id, partial(writing.read_document, name, call.body))

    @router.delete("/{id:path}/documents/{name:path}", status_code=204, openapi_extra=described())
    async def delete_document(id: Id, name: str, call: ThisCall) -> Response:
        """Erase a document. One that is not known is already erased."""
        return await remove(call, id, document_name(name))

    @router.put(
        "/{id:path}/phrases", openapi_extra=described(Contents, list[str | Phrase], _PHRASES)
    )
    async def put_phrases(id: Id, call: ThisCall) -> Response:
        """Set a profile's phrases. Any write creates the profile."""
        return await write(call, id, partial(writing.read_phrases, call.body))

    @router.get("/{id:path}/phrases", openapi_extra=described(list[str | Phrase]))
    async def get_phrases(id: Id, call: ThisCall) -> Response:
        """List a profile's phrases."""
        return json_reply((await known(call, id)).phrases)

    @router.post(
        "/{id:path}/feedback", openapi_extra=described(Contents, Record | list[Record], _FEEDBACK)
    )
    async def add_feedback(id: Id, call: ThisCall) -> Response:
        """Teach a profile: a record as it was sent, with the right `text`, or a list of them.

        It counts from the next request. A record replaces any with the same `id`. If one record
        of a list is refused, none is stored.
        """
        form = await parsing.read_form(call)
        return await write(call, id, partial(feedback_reader.read, form, call.query))

    export = described()
    export["responses"]["200"] = {"content": {_LINES: {}}}

    @router.get("/{id:path}/feedback", response_class=StreamingResponse, openapi_extra=export)
    async def get_feedback(id: Id, call: ThisCall) -> Response:
        """All of a profile's feedback as JSON Lines, which `rescorer train` reads."""
        await known(call, id)

        async def lines() -> AsyncIterator[bytes]:
            async for page in store.pages(_key(call, id), 0, full=True):
                yield feedback_lines(page)

        return StreamingResponse(lines(), media_type=_LINES)

    @router.get("/{id:path}", openapi_extra=described(Contents))
    async def get_profile(id: Id, call: ThisCall) -> Response:
        """Say what a profile holds, and how much of its feedback waits to be fitted."""
        return json_reply(_contents(id, await known(call, id), store.warnings))

    @router.delete("/{id:path}", status_code=204, openapi_extra=described())
    async def delete_profile(id: Id, call: ThisCall) -> Response:
        """Erase a profile and all that was learned from it."""
        return await remove(call, id, None)

    return router


def _key(call: Call, name: str) -> Key:
    """An id may hold a slash, so a mistyped route would otherwise pass for a profile."""
    if not name or name.endswith("/") or _PART_OF_PROFILE.search(name):
        raise InputError("this is no profile's id, or the route does not take this method")
    return profile_key(call.owner, name)


def _contents(name: str, copy: Copy, warnings: list[str]) -> Contents:
    profile, fitting = copy.profile, None
    if fit := profile.fit:
        fitting = Fitting(bool(fit.tunings), fit.held_out, fit.errors_without, fit.errors_with)
    held = len(copy.phrases), sorted(copy.documents), len(profile.summaries)
    return Contents(name, *held, copy.pending, sorted(profile.terms), fitting, warnings)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except StoreFull as error:
        raise HTTPException(507, f"the profile store is full: {error}") from None
    except StoreAway as error:
        raise HTTPException(
            503, f"the profile store is away: {error}", {"Retry-After": "2"}
        ) from None
