"""Text pasted into the page: a typed list, a lattice, records, or a decoder's own output."""

import re
from itertools import islice
from typing import Any

from msgspec import Struct

from rescorer import limits
from rescorer.errors import InputError, LimitError
from rescorer.formats import read_body
from rescorer.formats.detection import detected
from rescorer.formats.recordings import as_one
from rescorer.formats.source import Source
from rescorer.formats.typed_list import Numbers, read_list
from rescorer.records import Hypothesis, Record, parse_json, parse_record

MOST_RECORDS = 1_000

_JSON_START = re.compile(r'\s*(\{\s*(["\'}]|$)|\[\s*([{"\'\[\]]|$))')
_SLF_LINE = re.compile(r"^[ \t]*(VERSION|UTTERANCE|lmscale|NODES|[NIJ])=\S", re.MULTILINE)
_LINES = (None, "jsonl", "nemo")  # what typed lines pass for; NeMo writes `text<TAB>score`
_OF_A_HYPOTHESIS = frozenset(Hypothesis.__struct_fields__)


class Pasted(Struct):
    format: str  # "list", or one of `FORMATS`
    records: list[Record]
    numbers: Numbers | None = None  # for typed lines, how their numbers were taken


def read_pasted(body: bytes, numbers: Numbers | None = None) -> Pasted:
    """`numbers` says where the scores of a typed list are."""
    source = Source("body", body)
    text = "".join(line for _, line in source.lines())
    with detected(source) as (_, format):
        if _JSON_START.match(text):
            if hypotheses := _json_hypotheses(source):
                return Pasted("list", [parse_record({"hypotheses": hypotheses})])
        elif _SLF_LINE.search(text):  # however it is cut off
            format = "slf"
        elif format in _LINES:
            hypotheses, numbers = read_list(source, numbers)
            return Pasted("list", [parse_record({"hypotheses": hypotheses})], numbers)
    return Pasted(str(format), _records(body, str(format)))


def _records(body: bytes, format: str) -> list[Record]:
    """The segments of one transcript make one record."""
    try:
        records = [as_one(read_body(body, format), may_join=format != "jsonl")]
    except InputError:  # there are several, or reading them again says what is wrong
        records = list(islice(read_body(body, format), MOST_RECORDS + 1))
    if not records:
        raise InputError("the text holds no utterance")
    if len(records) > MOST_RECORDS:
        raise LimitError(f"the text holds over {MOST_RECORDS:,} records; paste some of them")
    for record in records:
        if not record.decoded:
            raise InputError(f"{record.read_from}: the record has no `hypotheses` or `lattice`")
        record.read_from = None
    return records


def _json_hypotheses(source: Source) -> list[Any] | None:
    """The items, if the JSON is one list of rivals. With no scores, they may be references."""
    try:
        texts = islice(source.json_texts(), limits.HYPOTHESES.most + 1)
        values = [parse_json(text) for _, text in texts]
    except InputError:  # the format's own reader may take it, or else says why not
        return None
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if items is not values and all(isinstance(item, str) for item in items):
        return [{"text": item} for item in items]
    if all(isinstance(item, dict) and item.keys() <= _OF_A_HYPOTHESIS for item in items):
        if len(items) == 1 or all(item.keys() - {"text", "words"} for item in items):
            return items
        raise InputError(
            "these have a `text` and no `score`, so they may be references; "
            'to rank them as rivals, write {"hypotheses": [...]}'
        )
    return None
