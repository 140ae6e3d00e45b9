"""The bodies that are not records or results."""

from typing import Literal

from msgspec import Struct

from rescorer.records import Name


class Turn(Struct, forbid_unknown_fields=True):
    """Words known to be right. They replace the turn with the same `id`."""

    text: str
    id: Name | None = None
    speaker: Name | None = None


class TurnReceipt(Struct):
    """`kept` is false, with a warning, if the store is away or full, or the model cannot use it."""

    id: Name | None
    kept: bool
    warnings: list[str]


class Health(Struct):
    status: Literal["ok"]


class Readiness(Struct):
    """A service without its conversation store is still ready: it answers without memory."""

    status: Literal["ready"]
    conversation_store: Literal["ok", "away"]


class Failure(Struct):
    """A record of a batch that could not be rescored."""

    id: Name | None
    error: str
