"""Reading the speaker's wall clock."""

from datetime import datetime

from rescorer.errors import InputError

# Parsing under two sets of defaults shows whether the text itself settles the date.
_READINGS = ((False, datetime(2000, 1, 1)), (True, datetime(2004, 3, 3)))


def parse_timestamp(text: str) -> datetime:
    """ISO 8601, or another spelling that can mean only one date. The zone is not converted."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_spelled_out(text.strip())


def _parse_spelled_out(text: str) -> datetime:
    from dateutil import parser

    year_first = text[:4].isdigit()
    try:
        readings = {
            parser.parse(text[:64], default=base, dayfirst=days and not year_first, ignoretz=True)
            for days, base in _READINGS
        }
    except (ValueError, ArithmeticError):
        readings = set()
    if len(readings) != 1:
        problem = "could be more than one date" if readings else "is not a date and time"
        raise InputError(f"timestamp {text[:40]!r} {problem}; write it as 2026-03-22T07:30:00")
    return readings.pop()
