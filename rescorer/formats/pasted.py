"""Text pasted into the page: a typed list, a lattice, records, or a decoder's own output."""

import re
from itertools import islice
from typing import Any

from msgspec import Struct

from rescorer import limits
from rescorer.errors import InputError, LimitError, located
from rescorer.formats import read_body
from rescorer.formats.source import Source
from rescorer.formats.typed_list import Numbers, read_list
from rescorer.records import Hypothesis, Record, parse_json, parse_record

MOST_RECORDS = 1_000

_JSON_START = re.compile(r'\s*(\{\s*(["\'}]|$)|\[\s*([{"\'\[\]]|$))')
_SLF_LINE = re.compile(r"^[ \t]*(VERSION|UTTERANCE|lmscale|NODES|[NIJ])=\S", re.MULTILINE)
_KALDI_ARC = re.compile(
    r"^[ \t]*\d+[ \t]+\d+[ \t]+(\S+[ \t]+){1,2}[-\d.e+]+,[-\d.e+]+", re.MULTILINE
)
_OF_A_HYPOTHESIS = frozenset(Hypothesis.__struct_fields__)


class Pasted(Struct):
    format: str  # "list", or one of `FORMATS`
    records: list[Record]
    numbers: Numbers | None = None  # for typed lines, how their numbers were taken


def read_pasted(body: bytes, numbers: Numbers | None = None) -> Pasted:
    """`numbers` says where the scores of a typed list are."""
    source = Source("body", body)
    text = "".join(line for _, line in source.lines())
    if _JSON_START.match(text):
        if hypotheses := _json_hypotheses(source):
            return Pasted("list", [parse_record({"hypotheses": hypotheses})])
        format = "jsonl"
    elif _SLF_LINE.search(text):
        format = "slf"
    elif _KALDI_ARC.search(text):
        format = "kaldi"
    else:
        limits.HYPOTHESES.check(text.count("\n") // 2)  # before the work; they may be double-spaced
        hypotheses, numbers = read_list(source, numbers)
        return Pasted("list", [parse_record({"hypotheses": hypotheses})], numbers)

    records = list(islice(read_body(body, format), MOST_RECORDS + 1))
    if not records:
        raise InputError("the text holds no utterance")
    if len(records) > MOST_RECORDS:
        raise LimitError(f"the text holds over {MOST_RECORDS:,} records; paste some of them")
    for record in records:
        if not record.decoded:
            raise InputError(f"{record.read_from}: the record has no `hypotheses` or `lattice`")
        record.read_from = None
    return Pasted(format, records)


def _json_hypotheses(source: Source) -> list[Any] | None:
    """The items, if the JSON is one list of rivals. With no scores, they may be references."""
    values = []
    for place, text in islice(source.json_texts(), limits.HYPOTHESES.most + 1):
        with located(place):
            values.append(parse_json(text))
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if items is not values and all(isinstance(item, str) for item in items):
        return [{"text": item} for item in items]
    if all(isinstance(item, dict) and item.keys() <= _OF_A_HYPOTHESIS for item in items):
        if all(item.keys() - {"text", "words"} for item in items):
            return items
        if len(items) > 1:
            raise InputError(
                "these have a `text` and no `score`, so they may be references; "
                'to rank them as rivals, write {"hypotheses": [...]}'
            )
    return None
