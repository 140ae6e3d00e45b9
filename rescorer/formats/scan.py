"""Compiled steps for reading lattices and ARPA files.

The text always ends in a newline, and no step moves past one. That keeps every index in range.
"""

import codecs

import numpy as np

from rescorer.kernels.compiled import inner

NEWLINE, SPACE = 10, 32
NO_NUMBER = -1
_ZERO, _POINT, _MINUS, _PLUS, _E = b"0.-+e"
_INFINITY = tuple(b"infinity")
_LOWER_CASE = 32
_LARGEST_INDEX = 2**31 - 4
_POWERS_OF_TEN = 10.0 ** np.arange(23)  # all exact


def with_plain_lines(text: bytes) -> bytes:
    """Without a byte-order mark, and with a newline alone after every line."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.endswith(b"\n") else text + b"\n"


def count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == NEWLINE))  # beats bytes.count


@inner
def byte_at(text: bytes, at: int) -> int:
    return np.int64(text[np.uint64(at)])  # type: ignore[return-value]  # unsigned: no wrap-around


@inner
def is_digit(text: bytes, at: int) -> bool:
    return _ZERO <= byte_at(text, at) <= _ZERO + 9


@inner
def skip_spaces(text: bytes, at: int) -> int:
    while byte_at(text, at) <= SPACE and byte_at(text, at) != NEWLINE:
        at += 1
    return at


@inner
def token_end(text: bytes, at: int) -> int:
    while byte_at(text, at) > SPACE:
        at += 1
    return at


@inner
def line_end(text: bytes, at: int) -> int:
    while byte_at(text, at) != NEWLINE:
        at += 1
    return at


@inner
def read_index(text: bytes, at: int) -> tuple[int, int]:
    """The whole number that fills the token at `at`, or NO_NUMBER; and where it ends."""
    begin, value = at, 0
    while is_digit(text, at) and value <= _LARGEST_INDEX:
        value = value * 10 + (byte_at(text, at) - _ZERO)
        at += 1
    if at == begin or value > _LARGEST_INDEX or byte_at(text, at) > SPACE:
        return NO_NUMBER, at
    return value, at


@inner
def read_number(text: bytes, at: int) -> tuple[float, int]:
    """The decimal number or infinity at `at`, or NaN; and where it ends."""
    sign, at = _read_sign(text, at)
    begin = at
    digits, at = _read_digits(text, at, 0.0)
    count, exponent = at - begin, 0.0
    if byte_at(text, at) == _POINT:
        begin = at + 1
        digits, at = _read_digits(text, begin, digits)
        count, exponent = count + at - begin, float(begin - at)
    if count == 0:
        return _read_infinity(text, at, sign)
    if byte_at(text, at) | _LOWER_CASE == _E:
        direction, begin = _read_sign(text, at + 1)
        power, at = _read_digits(text, begin, 0.0)
        if at == begin:
            return np.nan, at
        exponent += direction * power
    if -len(_POWERS_OF_TEN) < exponent <= 0:
        return sign * digits / _POWERS_OF_TEN[int(-exponent)], at
    return sign * digits * 10.0**exponent, at


@inner
def _read_sign(text: bytes, at: int) -> tuple[float, int]:
    if byte_at(text, at) == _MINUS:
        return -1.0, at + 1
    return 1.0, at + (byte_at(text, at) == _PLUS)


@inner
def _read_digits(text: bytes, at: int, value: float) -> tuple[float, int]:
    while is_digit(text, at):
        value = value * 10 + (byte_at(text, at) - _ZERO)
        at += 1
    return value, at


@inner
def _read_infinity(text: bytes, at: int, sign: float) -> tuple[float, int]:
    begin = at
    for letter in _INFINITY:
        if byte_at(text, at) | _LOWER_CASE != letter:
            break
        at += 1
    return (sign * np.inf if at - begin == 3 or at - begin == 8 else np.nan), at
