"""Records as plain data. The service alone checks them, so its messages are the only ones."""

import json
import math
from typing import Any
from urllib.parse import quote

import msgspec

from rescorer.errors import InputError
from rescorer.records import Name

Fields = dict[str, Any]


def plain(value: object) -> Any:
    """Structs, dates, bytes and NumPy's values as JSON holds them."""
    return msgspec.to_builtins(value, enc_hook=_from_numpy)


def encoded(fields: object) -> bytes:
    """NaN stays NaN, for the service to refuse. msgspec would write null, which is "no score"."""
    return json.dumps(fields, separators=(",", ":")).encode()


def segment(name: Name) -> str:
    """An id as one step of a path."""
    if not str(name).strip("."):  # `..` would name the route above, and delete something else
        raise InputError("an id in a route cannot be empty, or only dots")
    return quote(str(name), safe="")


def counts_once(record: Fields) -> bool:
    """Whether the service remembers this record at most once, however often it is sent."""
    return record.get("conversation") is None or record.get("id") is not None


def decoders_text(record: Fields) -> str:
    """The first recognizer's own choice: its best-scored, the earliest among equals."""
    listed = record["hypotheses"]
    rivals = [one for one in listed if one.get("source") == listed[0].get("source")]
    totals = [_total(one, record.get("scale") or 1) for one in rivals]
    by_order = record.get("ordered") or any(map(math.isnan, totals))
    best = rivals[0 if by_order else totals.index(max(totals))]
    spoken = " ".join(word["word"] for word in best.get("words") or ())
    return best.get("display") or best.get("text", spoken)


def _total(hypothesis: Fields, scale: float) -> float:
    """NaN if it has none."""
    total = hypothesis.get("score")
    if total is None and hypothesis.get("acoustic") is not None:
        total = scale * hypothesis["acoustic"] + (hypothesis.get("lm") or 0)
    return total if isinstance(total, int | float) else math.nan


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"a {type(value).__name__} cannot be sent as JSON")
    return value.tolist()
