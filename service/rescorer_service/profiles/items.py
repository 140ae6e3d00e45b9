"""The stored form of what a profile holds, and a worker's copy of a profile, made from it.

| item's name     | brief                                                    | full       |
| `phrases`       | the list, in JSON                                        |            |
| `document:HASH` | its name and text, in JSON                               |            |
| `feedback:HASH` | the record's `FeedbackSummary`, in JSON                  | the record |
| `fit`           | the last number fitted to, and the `Fit`, in MessagePack |            |
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec
from msgspec import Struct

from rescorer.profiles import Profile
from rescorer.profiles.fit import LEAST_LISTS, MOST_RECORDS, Fit
from rescorer.profiles.profile import feedback_name
from rescorer.profiles.summaries import FeedbackSummary
from rescorer.records import Name, Phrase, Record
from rescorer_service.profiles.store import Item, Key, Page, Version
from rescorer_service.stores.store import hashed

PHRASES, DOCUMENT, FEEDBACK, FIT = "phrases", "document:", "feedback:", "fit"

_NEW_SHARE = 0.05  # of the lists; fewer new ones are not worth another fit
_SUMMARY = msgspec.json.Decoder(FeedbackSummary)
# About how much memory each takes, in bytes.
_PROFILE, _FOR_RECORD, _FOR_PATTERN, _FOR_TERM, _FOR_CHARACTER, _FOR_FIT_BYTE = (
    50_000, 700, 400, 1_000, 10, 20
)  # fmt: skip


class Document(Struct):
    name: str
    text: str


def profile_key(owner: str, name: Name) -> Key:
    return Key(owner, hashed(name))


def document_name(name: str) -> str:
    return DOCUMENT + hashed(name)


def phrases_item(phrases: Sequence[str | Phrase]) -> Item:
    return Item(PHRASES, msgspec.json.encode(phrases))


def document_item(document: Document) -> Item:
    return Item(document_name(document.name), msgspec.json.encode(document))


def feedback_item(record: Record, summary: FeedbackSummary) -> Item:
    kept = msgspec.structs.replace(record, profile=None, warnings=[], read_from=None)
    name = FEEDBACK + hashed(feedback_name(record))
    return Item(name, msgspec.json.encode(summary), msgspec.json.encode(kept))


def fit_item(fit: Fit, through: int) -> Item:
    return Item(FIT, msgspec.msgpack.encode((through, fit)))


def feedback_lines(page: Page) -> bytes:
    return b"".join(item.full + b"\n" for _, item in page.items if item.name.startswith(FEEDBACK))


@dataclass(frozen=True)
class Copy:
    """A profile as far as `version`."""

    profile: Profile
    version: Version = Version("", 0)  # noqa: RUF009  # a tuple
    phrases: Sequence[str | Phrase] = ()
    documents: Mapping[str, str] = field(default_factory=dict)
    lists: Mapping[str, int] = field(default_factory=dict)  # the numbers of the decoded feedback
    fitted_through: int = 0
    fit_bytes: int = 0

    def updated(self, pages: Sequence[Page]) -> "Copy":
        copy, summaries, lists, documents = self, {}, {}, dict(self.documents)
        for number, (name, brief, _) in (entry for page in pages for entry in page.items):
            if name.startswith(FEEDBACK):
                summaries[name] = summary = _SUMMARY.decode(brief)
                lists[name] = number * summary.decoded
            elif name.startswith(DOCUMENT):
                document = msgspec.json.decode(brief, type=Document)
                documents[document.name] = document.text
            elif name == PHRASES:
                copy = replace(copy, phrases=msgspec.json.decode(brief, type=list[str | Phrase]))
            elif name == FIT:
                copy = copy._with_fit(brief)
        profile = copy.profile.with_summaries(summaries)
        if copy.phrases != self.phrases or documents != self.documents:
            texts = [documents[name] for name in sorted(documents)]
            profile = profile.with_glossary(copy.phrases, texts)
        version, lists = pages[-1].version, {**self.lists, **lists}
        return replace(copy, profile=profile, version=version, documents=documents, lists=lists)

    @cached_property
    def pending(self) -> int:
        """The records that a fit is due for. All have been counted already."""
        numbers = [*filter(None, self.lists.values())]
        new = sum(number > self.fitted_through for number in numbers)
        is_due = len(numbers) >= LEAST_LISTS and new >= _NEW_SHARE * min(len(numbers), MOST_RECORDS)
        return new * is_due

    @cached_property
    def size(self) -> int:
        profile = self.profile
        return (
            _PROFILE
            + profile.habits.counts.table.nbytes
            + _FOR_RECORD * len(profile.summaries)
            + _FOR_PATTERN * len(profile.mistakes.corrected)
            + _FOR_TERM * (len(self.phrases) + len(profile.terms))
            + _FOR_CHARACTER * (sum(map(len, self.documents.values())) + profile.habits.words)
            + _FOR_FIT_BYTE * self.fit_bytes
        )

    def _with_fit(self, stored: bytes) -> "Copy":
        """One that another release or model made is as good as none: it will be made again."""
        through, fit = 0, None
        with suppress(msgspec.DecodeError):
            through, fit = msgspec.msgpack.decode(stored, type=tuple[int, Fit])
        profile = self.profile.with_fit(fit)
        if profile.fit is None:
            return self
        return replace(self, profile=profile, fitted_through=through, fit_bytes=len(stored))
