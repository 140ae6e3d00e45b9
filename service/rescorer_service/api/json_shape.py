"""Limits on a JSON body that are checked before it is decoded, since decoding multiplies it."""

import codecs

from rescorer.kernels.compiled import kernel
from rescorer.limits import Limit

NESTING = Limit(32, "levels of nesting in JSON")
VALUES = Limit(3_000_000, "values in a JSON body")

_QUOTE, _BACKSLASH, _COMMA = b'"\\,'
_OPEN_LIST, _CLOSE_LIST, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"


def check_shape(text: bytes) -> None:
    deepest, values = _measure(text)
    NESTING.check(deepest)
    VALUES.check(values)


def check_shape_if_json(text: bytes) -> None:
    if opening(text) in (b"{", b"["):
        check_shape(text)


def opening(text: bytes) -> bytes:
    """The first byte that is no space or byte-order mark."""
    return text[:1024].removeprefix(codecs.BOM_UTF8).lstrip()[:1]


@kernel
def _measure(text: bytes) -> tuple[int, int]:
    depth = deepest = values = 0
    in_string = escaped = False
    for position in range(len(text)):
        byte = text[position]
        if escaped:
            escaped = False
        elif byte == _QUOTE:
            in_string = not in_string
        elif in_string:
            escaped = byte == _BACKSLASH
        elif byte == _COMMA:
            values += depth > 0
        elif byte in (_OPEN_LIST, _OPEN_OBJECT):
            depth += 1
            values += 1
            deepest = max(deepest, depth)
        elif byte in (_CLOSE_LIST, _CLOSE_OBJECT):
            depth = max(depth - 1, 0)
    return deepest, values
