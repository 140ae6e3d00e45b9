"""Reading the speaker's wall clock."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, tzinfo

from rescorer.errors import InputError

# Parsing under two sets of defaults shows whether the text itself settles the date.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_DOTTED = re.compile(r"\d\d?\.\d\d?\.\d{4}")  # the day comes first wherever dates are so written
_TIME_MARK = re.compile(r":|\dT\d|a\.?m", re.IGNORECASE)
_TIME_ALONE = re.compile(r"\d\d?:[\d:.]+\s*([ap]\.?m\.?)?", re.IGNORECASE)
# Seconds since 1970, or thousandths or less of one. A date has 8, 12 or 14 digits instead.
_EPOCH = re.compile(r"\s*(\d{10})((?:\d{3}){0,3})(?:\.\d*)?(?![\d.])\s*([-+A-Za-z]\S*)?\s*")
_OFFSET = re.compile(r"Z|[-+]\d\d(:?\d\d)?")


def parse_timestamp(text: str) -> datetime:
    """ISO 8601, another spelling that can mean only one date, or an epoch number and its offset.

    A written clock is not converted to another zone.
    """
    if text[:10].isdigit() and (epoch := _EPOCH.fullmatch(text)):
        return datetime.fromtimestamp(int(epoch[1]), UTC).astimezone(_zone(epoch))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_spelled_out(text.strip())


def parse_with_hour(text: str) -> tuple[datetime, float | None]:
    """With the hour, to the minute. A date alone has none, and must not pass for midnight."""
    when = parse_timestamp(text)
    has_hour = when.time() != time() or _TIME_MARK.search(text) or _EPOCH.fullmatch(text)
    return when, when.hour + when.minute / 60 if has_hour else None


def _zone(epoch: re.Match[str]) -> tzinfo | None:
    name = epoch[3] or ""
    with suppress(ValueError):
        if _OFFSET.fullmatch(name):
            return datetime.fromisoformat(f"2000-01-01T00:00{name}").tzinfo
    raise InputError(
        f"timestamp {epoch[0][:40]!r} is an epoch number, which gives the speaker's clock only "
        f"with a time zone; write it as {epoch[1]}+09:00 or 2026-03-22T07:30:00+09:00"
    )


def _parse_spelled_out(text: str) -> datetime:
    from dateutil import parser

    orders = [False] if text[:4].isdigit() else [True] if _DOTTED.match(text) else [False, True]
    try:
        readings = {
            parser.parse(text[:64], default=base, dayfirst=day_first, ignoretz=True)
            for day_first in orders
            for base in _DEFAULTS
        }
    except (ValueError, ArithmeticError):
        readings = set()
    if len(readings) != 1:
        problem = "could be more than one date" if readings else "is not a date and time"
        problem = "has no date" if _TIME_ALONE.fullmatch(text) else problem
        raise InputError(f"timestamp {text[:40]!r} {problem}; write it as 2026-03-22T07:30:00")
    return readings.pop()
