"""From the body of a request to items. Whatever is wrong with it is found before any is stored."""

from dataclasses import replace
from typing import NamedTuple

from msgspec import Struct

from rescorer.engine import Rescorer
from rescorer.errors import InputError, located
from rescorer.features.keys import encode
from rescorer.profiles import Profile, limits
from rescorer.profiles.summaries import summarise
from rescorer.records import Record, parse_record
from rescorer_service.api import parsing
from rescorer_service.api.json_shape import opening
from rescorer_service.api.schemas import Failure
from rescorer_service.profiles.items import (
    Copy,
    Document,
    document_item,
    feedback_item,
    phrases_item,
)
from rescorer_service.profiles.store import Item
from rescorer_service.settings import Settings


class Text(Struct, forbid_unknown_fields=True):
    """A text to learn terms from."""

    text: str


class Change(NamedTuple):
    items: list[Item]
    warnings: list[str]


def read_phrases(body: bytes, copy: Copy) -> Change:
    record = parse_record({"phrases": parsing.read_as(list, body)})
    item = phrases_item(record.phrases or [])
    limits.PROFILE_CHARACTERS.check(len(item.brief))
    Profile(copy.profile.shared).with_glossary(record.phrases or ())
    return Change([item], record.warnings)


def read_document(name: str, body: bytes, copy: Copy) -> Change:
    if not name:
        raise InputError("a document needs a name")
    limits.DOCUMENT_NAME.check(len(name))
    text = parsing.read_as(Text, body).text
    documents = {**copy.documents, name: text}
    limits.PROFILE_DOCUMENTS.check(len(documents))
    limits.PROFILE_CHARACTERS.check(sum(map(len, documents.values())))
    Profile(copy.profile.shared).with_glossary(copy.phrases, [*documents.values()])
    return Change([document_item(Document(name, text))], [])


class FeedbackReader:
    def __init__(self, settings: Settings) -> None:
        self._parser = parsing.Parser(replace(settings, max_batch=limits.PROFILE_ITEMS.most))

    def read(self, form: parsing.Form, query: bytes, copy: Copy) -> Change:
        """A record, or a list of them, in any form that the rescoring routes take."""
        shared, summaries = copy.profile.shared, copy.profile.summaries
        is_list = opening(form.record) == b"["
        if is_list and not form.context:
            records = self._parser.batch(form.record, query)
        else:
            records = [self._parser.one(form, query)]
        taught, warnings = {}, {}
        for place, record in enumerate(records, 1):
            with located(f"record {place}" if is_list else None):
                if isinstance(record, Failure):
                    raise InputError(record.error)
                item = _item_of(record, shared)
            taught[item.name] = item, record.reference or ""
            warnings.update(dict.fromkeys(record.warnings))
        added = len(encode([text for _, text in taught.values()]).keys)
        added -= len(encode([summaries[name].text for name in taught if name in summaries]).keys)
        limits.PROFILE_WORDS.check((copy.profile.habits.words + added) * (added > 0))
        return Change([item for item, _ in taught.values()], list(warnings)[:20])


def _item_of(record: Record, shared: Rescorer) -> Item:
    summary = summarise(record, shared)
    if (lattice := record.lattice) and lattice.symbols:  # the whole table may be far larger
        used = set((lattice.data or "").split())
        lattice.symbols = {at: word for at, word in lattice.symbols.items() if str(at) in used}
    return feedback_item(record, summary)
