"""The OpenAPI document. Its schemas come from the msgspec types that the routes decode and send."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from fastapi import FastAPI

from rescorer.records import Record, Strict
from rescorer_service.api.examples import LIST
from rescorer_service.api.parsing import QUERY_FIELDS, Reading
from rescorer_service.errors import Problem

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_REFUSALS = {
    401: "The API key is missing or wrong",
    403: "A page of another site called a service that has no key",
    408: "The body was too slow in coming",
    413: "The body is too large",
    422: "The input cannot be used, or is past a limit",
    429: "Overloaded; see `Retry-After`",
}
_LENIENT = {shape.__name__ for shape in Strict.__subclasses__()}
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


class Specification:
    """Gives each route its `openapi_extra`, and gathers the schemas that they refer to."""

    def __init__(self) -> None:
        self._schemas: Json = {}
        self._paths: Json = {}

    def operation(
        self,
        gives: Any = None,
        takes: Any = None,
        examples: Mapping[str, object] | None = None,
        guarded: bool = True,
    ) -> Json:
        operation: Json = {"responses": {}}
        if gives is not None:
            operation["responses"]["200"] = {"description": "Success", "content": self._json(gives)}
        if takes is not None:
            shown = {name: {"value": value} for name, value in (examples or {}).items()}
            operation["requestBody"] = {
                "required": True,
                "content": self._json(takes, examples=shown),
            }
        if guarded:
            operation["security"] = [{}, *({name: []} for name in _KEYS)]
            for status, meaning in _REFUSALS.items():
                operation["responses"][str(status)] = self.refusal(meaning)
        return operation

    def list_of(self, *shapes: type) -> Json:
        """msgspec has no schema for a union of structs that carry no tag."""
        return {"type": "array", "items": {"anyOf": [self._schema(shape) for shape in shapes]}}

    def refusal(self, meaning: str) -> Json:
        return {"description": meaning, "content": self._json(Problem)}

    def with_query(self, operation: Json, skip: str = "") -> Json:
        """Add `format`, and the record fields that a query may set."""
        fields = _properties(Record)
        schemas = _properties(Reading) | {name: fields[name] for name in QUERY_FIELDS}
        operation["parameters"] = [
            {"name": name, "in": "query", "schema": schema.get("anyOf", [schema])[0]}
            for name, schema in schemas.items()
            if name != skip
        ]
        return operation

    def with_multipart(self, operation: Json) -> Json:
        parts = {
            "record": {"type": "string", "examples": [json.dumps(LIST)]},
            "audio": {"type": "string", "format": "binary"},
            "context": {"type": "string", "examples": ["{}"]},
        }
        operation["requestBody"]["content"]["multipart/form-data"] = {
            "schema": {"type": "object", "required": ["record"], "properties": parts}
        }
        return operation

    def add_post(self, path: str, operation: Json) -> None:
        """Describe a route that FastAPI does not serve."""
        self._paths[path] = {"post": operation}

    def install(self, app: FastAPI) -> None:
        generate = app.openapi

        def complete() -> Json:
            document = generate()
            return document | {
                "paths": self._paths | document["paths"],
                "components": {"schemas": self._schemas, "securitySchemes": _KEYS},
            }

        app.openapi = complete  # type: ignore[method-assign]  # FastAPI's own way to extend it

    def _json(self, shape: Any, **more: object) -> Json:
        schema = shape if isinstance(shape, dict) else self._schema(shape)
        return {"application/json": {"schema": schema, **more}}

    def _schema(self, shape: Any) -> Json:
        (schema,), named = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
        for name in _LENIENT & set(named):
            _as_served(named[name])
        self._schemas.update(named)
        return schema


def _properties(shape: type) -> Json:
    return msgspec.json.schema_components([shape])[1][shape.__name__]["properties"]


def _as_served(schema: Json) -> None:
    """Unknown fields draw a warning, not a refusal; and fields that name files are not offered."""
    del schema["additionalProperties"]
    fields = schema["properties"]
    for name in ("path", "read_from"):
        fields.pop(name, None)
    for field in fields.values():
        if field.get("default", ...) is None:
            del field["default"]
