"""The service's replies, other than results. Fields that a later service adds are passed over."""

from typing import Any

from msgspec import Struct

from rescorer.records import Name


class Failure(Struct):
    """A record of a batch that could not be rescored."""

    id: Name | None
    error: str


class TurnReceipt(Struct):
    id: Name | None
    kept: bool
    warnings: list[str]


class Counts(Struct):
    wer: float | None  # None if the references have no words
    errors: int
    words: int
    substitutions: int
    deletions: int
    insertions: int
    sentences: int
    sentence_errors: int
    ser: float | None


class WordErrors(Counts):
    """The totals, and whatever detail was asked for."""

    rule: str
    normalisation: str
    warnings: list[str]
    terms: Counts | None = None
    other: Counts | None = None
    speakers: dict[str, Counts] | None = None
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
