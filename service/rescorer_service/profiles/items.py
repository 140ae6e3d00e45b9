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
from rescorer.profiles.growing import Growing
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
    numbers: Growing[str, int] = field(default_factory=Growing)  # of feedback; 0 if it has no list
    lists: int = 0  # how many of those are not 0
    new_lists: int = 0  # and how many are past `fitted_through`
    fitted_through: int = 0
    fit_bytes: int = 0

    def updated(self, pages: Sequence[Page]) -> "Copy":
        copy, summaries, numbers, documents = self, {}, {}, dict(self.documents)
        for number, (name, brief, _) in (entry for page in pages for entry in page.items):
            if name.startswith(FEEDBACK):
                summaries[name] = summary = _SUMMARY.decode(brief)
                numbers[name] = number * summary.decoded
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
        copy = replace(copy, profile=profile, version=pages[-1].version, documents=documents)
        return copy._with_numbers(numbers)

    @property
    def pending(self) -> int:
        """The records that a fit is due for. All have been counted already."""
        enough = _NEW_SHARE * min(self.lists, MOST_RECORDS)
        return self.new_lists * (self.lists >= LEAST_LISTS and self.new_lists >= enough)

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

    def _with_numbers(self, numbers: Mapping[str, int]) -> "Copy":
        lists, new, through = self.lists, self.new_lists, self.fitted_through
        for name, number in numbers.items():
            replaced = self.numbers.get(name, 0)
            lists += (number > 0) - (replaced > 0)
            new += (number > through) - (replaced > through)
        return replace(self, numbers=self.numbers | numbers, lists=lists, new_lists=new)

    def _with_fit(self, stored: bytes) -> "Copy":
        """One that another release or model made is as good as none: it will be made again."""
        through, fit = 0, None
        with suppress(msgspec.DecodeError):
            through, fit = msgspec.msgpack.decode(stored, type=tuple[int, Fit])
        profile = self.profile.with_fit(fit)
        if profile.fit is None:
            return self
        new = sum(number > through for number in self.numbers.values())
        return replace(
            self, profile=profile, fitted_through=through, new_lists=new, fit_bytes=len(stored)
        )
