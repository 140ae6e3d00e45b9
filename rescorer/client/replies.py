"""The service's replies, other than results. Fields that a later service adds are passed over."""

from typing import Any

from msgspec import Struct

from rescorer.records import Name
from rescorer.results import ErrorCounts


class Failure(Struct):
    """A record of a batch that could not be rescored."""

    id: Name | None
    error: str


class TurnReceipt(Struct):
    id: Name | None
    kept: bool
    warnings: list[str]


class TermCounts(ErrorCounts):
    recall: float | None
    false_alarms: int


class WordErrors(ErrorCounts):
    """The totals, and whatever detail was asked for."""

    rule: str
    normalisation: str
    measure: str
    warnings: list[str]
    terms: TermCounts | None = None
    other: ErrorCounts | None = None
    speakers: dict[str, ErrorCounts] | None = None
    characters: dict[str, Any] | None = None
    confusions: list[dict[str, Any]] | None = None
    alignments: list[dict[str, Any]] | None = None


class Profile(Struct):
    """What a profile holds."""

    id: Name
    phrases: int
    documents: list[str]
    feedback: int
    pending: int  # feedback records not yet learned from
    terms: list[str] = []  # the names that corrections taught it
    fit: dict[str, Any] | None = None
    warnings: list[str] = []
