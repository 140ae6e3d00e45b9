"""From the body and query of a request to records. Every record that is served comes this way."""

import asyncio
import codecs
import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, NamedTuple, TypeVar

import msgspec
from msgspec import Meta
from starlette.datastructures import Headers, QueryParams
from starlette.formparsers import MultiPartException, MultiPartParser

from rescorer.errors import InputError, LimitError, located
from rescorer.formats import AUTO, format_names, read_body
from rescorer.formats.recordings import as_one
from rescorer.formats.symbols import read_symbols
from rescorer.records import Audio, Name, Record, parse_json, parse_record
from rescorer_service.api.json_shape import check_shape, check_shape_if_json
from rescorer_service.api.schemas import Failure
from rescorer_service.errors import readable
from rescorer_service.http.call import Call
from rescorer_service.settings import Settings

Shape = TypeVar("Shape")

QUERY_FIELDS = (
    *("id", "conversation", "speaker", "profile", "language", "timestamp", "room"),
    *("scale", "top", "explain", "partial", "respell"),
)
FORM_FIELDS = ("record", "audio", "context")
_CHUNK_BYTES = 1 << 18
_BLANK = Record()


class Reading(msgspec.Struct):
    """The query parameters that say how to read a decoder's own output."""

    format: Annotated[
        str,
        Meta(
            description="Whose output the body is",
            extra_json_schema={"enum": [AUTO, *format_names()]},
        ),
    ]
    frame_shift: Annotated[float, Meta(gt=0, le=10, description="Seconds a frame")] | None = None
    list_size: Annotated[int, Meta(ge=1, le=10_000, description="Lines an utterance")] | None = None


class Form(NamedTuple):
    """What a request to rescore one record holds."""

    record: bytes
    audio: bytes | None = None
    context: bytes | None = None  # a record whose fields are laid over those of `record`


async def read_form(call: Call) -> Form:
    """The parts of a multipart body. Any other body is all `record`."""
    if not call.content_type.lower().startswith(b"multipart/"):
        return Form(call.body)

    async def chunks() -> AsyncGenerator[bytes, None]:
        for start in range(0, len(call.body), _CHUNK_BYTES):
            yield call.body[start : start + _CHUNK_BYTES]
            await asyncio.sleep(0)  # let other requests through

    headers = Headers(raw=[(b"content-type", call.content_type)])
    parser = MultiPartParser(
        headers,
        chunks(),
        max_files=len(FORM_FIELDS),
        max_fields=len(FORM_FIELDS),
        max_part_size=len(call.body),
    )
    parser.spool_max_size = len(call.body)  # speech stays off the disk
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise InputError(f"not a valid multipart body: {error.message}") from None
    parts = {
        name: value.encode() if isinstance(value, str) else await value.read()
        for name, value in form.items()
    }
    await form.close()
    if (
        "record" not in parts
        or set(parts) - set(FORM_FIELDS)
        or len(form.multi_items()) > len(parts)
    ):
        raise InputError("a multipart body has one `record`, and may have `audio` and `context`")
    return Form(**parts)


class Parser:
    def __init__(self, settings: Settings) -> None:
        self._max_batch = settings.max_batch
        self._symbols = read_symbols(settings.symbols) if settings.symbols else None

    def one(self, form: Form, query: bytes) -> Record:
        reading, context = _read_query(query) if query else (None, None)
        if reading is None:
            record = parse_record(_json(form.record))
        else:
            records = self._decoder_output(form.record, reading)
            record = as_one(records, may_join=reading.format != "jsonl")
        if form.context:
            with located("context"):
                _overlay(record, parse_record(_json(form.context)))
        if context:
            _overlay(record, context)
        if form.audio:
            record.audio = record.audio or Audio()
            record.audio.base64 = form.audio
        elif form.audio is not None:
            record.warnings = [*record.warnings, "the `audio` part was empty"]
        return self._admit(record)

    def batch(self, body: bytes, query: bytes) -> list[Record | Failure]:
        reading, context = _read_query(query)
        if context.id is not None:
            raise InputError("query: the records of a batch cannot share an `id`")
        most = self._max_batch
        found = _json_items(body) if reading is None else self._decoder_output(body, reading)
        items: list[bytes | Record] = list(islice(found, most + 1))
        if len(items) > most:
            raise LimitError(f"the batch is over the limit of {most:,} records")
        return [self._batch_item(item, context) for item in items]

    def _decoder_output(self, body: bytes, reading: Reading) -> Iterator[Record]:
        check_shape_if_json(body)
        return read_body(body, symbols=self._symbols, **msgspec.structs.asdict(reading))

    def _batch_item(self, item: bytes | Record, context: Record) -> Record | Failure:
        try:
            return self._admit(_overlay(parse_record(item), context))
        except InputError as error:
            name = item.id if isinstance(item, Record) else _id_in(item)
            return Failure(name, readable(str(error)))

    def _admit(self, record: Record) -> Record:
        if record.audio and record.audio.path is not None:
            raise InputError("the service opens no `audio.path`: send `audio.base64`, or multipart")
        if lattice := record.lattice:
            if lattice.path is not None:
                raise InputError("the service opens no `lattice.path`: send its text as `data`")
            lattice.symbols = lattice.symbols or self._symbols
        return record


def read_as(shape: type[Shape], body: bytes) -> Shape:
    """The body of a route that takes no record."""
    return _convert(parse_json(_json(body)), shape, strict=True)


def _convert(fields: object, shape: type[Shape], strict: bool) -> Shape:
    try:
        return msgspec.convert(fields, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None


def _json(body: bytes) -> bytes:
    check_shape(body)
    return body.removeprefix(codecs.BOM_UTF8)


def _json_items(body: bytes) -> list[bytes]:
    text = _json(body)
    try:
        return [bytes(item) for item in msgspec.json.decode(text, type=list[msgspec.Raw])]
    except msgspec.ValidationError:
        raise InputError("a batch is a JSON list of records") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        with suppress(ValueError):  # A NaN is not JSON, but should fail only its own record.
            if isinstance(items := json.loads(text), list):
                return [json.dumps(item).encode() for item in items]
        raise InputError(f"not valid JSON: {error}") from None


def _id_in(bad_record: bytes) -> Name | None:
    with suppress(ValueError, TypeError, KeyError):
        name = json.loads(bad_record)["id"]
        if type(name) is int or (isinstance(name, str) and name.isprintable()):
            return name
    return None


def _read_query(query: bytes) -> tuple[Reading | None, Record]:
    """How the body is to be read, if it is a decoder's output, and the record fields to set."""
    given = dict(QueryParams(query))
    with located("query"):
        reading = _convert(given, Reading, strict=False) if "format" in given else None
        context = parse_record({name: given[name] for name in QUERY_FIELDS if name in given})
    known = QUERY_FIELDS + (Reading.__struct_fields__ if reading else ())
    unknown = [name[:80] for name in given if name not in known][:20]
    context.warnings = [f"unknown query parameter {name!r} was ignored" for name in unknown]
    return reading, context


def _overlay(record: Record, context: Record) -> Record:
    for name in Record.__struct_fields__:
        value = getattr(context, name)
        if name == "warnings":
            record.warnings = record.warnings + value
        elif value != getattr(_BLANK, name):
            setattr(record, name, value)
    return record
