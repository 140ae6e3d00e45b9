"""Cutting text into JSON values: one to a line, or each spread over many lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from rescorer.errors import InputError
from rescorer.records import parse_json

Lines = Iterable[tuple[int, str]]  # each with its number, from 1

_NEXT_VALUE = re.compile(r"\S")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_SKIMMER = json.JSONDecoder(parse_int=float)  # finds where a value ends; `int` refuses long ones
_DECIMAL_COMMA = re.compile(r'"\s*:\s*-?\d+,\d')


def json_texts(lines: Lines, label: str) -> Iterator[tuple[str, str]]:
    """The place and text of each value. A place is `label` and a line's number."""
    remaining, trusted = iter(lines), False
    for number, line in remaining:
        if not (text := line.strip()):
            continue
        # Once one line has been a whole value, a closing bracket is taken as proof.
        if text[0] not in "[{" or (text[-1] in "]}" and (trusted or _is_json(text))):
            trusted = True
            yield f"{label}{number}", text
        else:
            yield from _split(label, number, _until_balanced(line, remaining))


def parse_output(text: str, nan_is_null: bool = False) -> Any:
    """A recognizer's JSON. Python writes NaN for a time that is unknown, though JSON has none."""
    try:
        return parse_json(text)
    except InputError as error:
        try:
            value = json.loads(text, parse_constant=lambda _: None)
        except json.JSONDecodeError as failure:
            raise InputError(f"not valid JSON: {_cause(failure)}") from None
        except (ValueError, RecursionError):
            raise error from None
        if not nan_is_null:
            raise
        return value


def _split(label: str, first_line: int, text: str) -> Iterator[tuple[str, str]]:
    if _is_json(text):
        yield f"{label}{first_line}", text.strip()
        return
    number, position = first_line, 0
    while found := _NEXT_VALUE.search(text, position):
        try:
            _, end = _SKIMMER.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            line = first_line + text.rstrip().count("\n", 0, error.pos)
            raise InputError(f"{label}{line}: not valid JSON: {_cause(error)}") from None
        except RecursionError:
            raise InputError(f"{label}{number}: the JSON is nested too deeply") from None
        number += text.count("\n", position, found.start())
        yield f"{label}{number}", text[found.start() : end]
        number += text.count("\n", found.start(), end)
        position = end


def _cause(error: json.JSONDecodeError) -> str:
    if error.doc.startswith("'", error.pos):
        return "it has Python's single quotes; use json.dumps"
    if _DECIMAL_COMMA.search(error.doc, max(error.pos - 40, 0), error.pos + 1):
        return "a number has a decimal comma; run the decoder with LC_NUMERIC=C"
    return error.msg


def _until_balanced(first: str, following: Lines) -> str:
    """`first`, and as many of the following lines as it takes to close its brackets."""
    taken, depth = [], 0
    for _, line in chain([(0, first)], following):
        taken.append(line)
        if "{" in line or "}" in line or "[" in line or "]" in line:
            bare = _STRING.sub("", line) if '"' in line else line
            depth += bare.count("{") + bare.count("[") - bare.count("}") - bare.count("]")
            if depth <= 0:
                break
    return "".join(taken)


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True
