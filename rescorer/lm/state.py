"""What is remembered of a conversation. It is a value: rescoring takes one and returns another."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np

from rescorer.errors import InputError
from rescorer.features.keys import END_KEY, UNKNOWN_KEY
from rescorer.kernels.compiled import kernel
from rescorer.records import Name

# One row per word, and a `</s>` row after each turn. `turn` and `speaker` are hashes, 0 if
# unnamed. `weight` is our belief that the word was said, out of CERTAIN. That of a `</s>` is
# CERTAIN if its turn is known to be right, and 1 less otherwise.
HEARD = np.dtype([("key", "i8"), ("turn", "u4"), ("speaker", "u2"), ("weight", "u2")])
CERTAIN = 65535
REMEMBERED_WORDS = 3000
TERMS = "terms"  # in `carries`: the rare words of turns known to be right, as they are spelled

_KEPT_WORDS = REMEMBERED_WORDS + 200  # so that a resent turn sees all that it saw at first
_CARRIED_TURNS = 4
_FORMAT = 1
_UNNAMED = (None, "")
_NO_BELIEF = np.zeros(0)

Carried = Mapping[str, bytes]


@dataclass(frozen=True, eq=False)
class State:
    """The last few thousand words, as keys, and what each part carried out of the last turns."""

    heard: np.ndarray = field(default_factory=lambda: np.zeros(0, HEARD))
    model: str = ""  # the fingerprint of the model that wrote `carries`
    carries: tuple[tuple[int, Carried], ...] = ()  # by turn, oldest first

    def before(self, turn_id: Name | None, model: str) -> tuple[np.ndarray, Carried]:
        """What a turn may know. If it was sent before, that is what it knew then."""
        turn, heard, carries = _turn_hash(turn_id), self.heard, self._carries_of(model)
        if rows := self._rows(turn):
            position = next((at for at, carry in enumerate(carries) if carry[0] == turn), 0)
            heard, carries = heard[: rows.start], carries[:position]
        return heard[-REMEMBERED_WORDS:], carries[-1][1] if carries else {}

    def with_turn(
        self, turn_id: Name | None, rows: np.ndarray, model: str, carried: Carried
    ) -> "State":
        """Add a turn (see `turn_rows`), or replace the one with its id.

        A result does not replace words that are known to be right, nor the same words.
        """
        turn, carries = _turn_hash(turn_id), self._carries_of(model)
        if (old := self._rows(turn)) is None:
            if carries or carried:
                carries += ((turn, {**(carries[-1][1] if carries else {}), **carried}),)
            return State(_joined(self.heard, rows), model, carries[-_CARRIED_TURNS:])
        was = self.heard[old]
        if not _is_known(rows) and (_is_known(was) or np.array_equal(was["key"], rows["key"])):
            return self
        carries = tuple((t, {**held, **carried} if t == turn else held) for t, held in carries)
        return State(_joined(self.heard[: old.start], rows, self.heard[old.stop :]), model, carries)

    def carrying(self, turn_id: Name | None, model: str, carried: Carried) -> "State":
        """With `carried` known from this turn on. A turn with no id is the last."""
        turn = _turn_hash(turn_id)
        carries = self._carries_of(model) or ((turn, {}),)
        first = max((at for at, carry in enumerate(carries) if carry[0] == turn), default=0)
        later = tuple((t, {**was, **carried}) for t, was in carries[first:])
        return State(self.heard, model, carries[:first] + later)

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(
            (_FORMAT, self.heard.view(np.uint8).data, self.model, self.carries)
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "State":
        try:
            version, heard, model, carries = _DECODER.decode(data)
            if version != _FORMAT:
                raise ValueError(f"format {version} is newer than this release")
            # A writable buffer: Numba would compile every kernel again for a read-only one.
            return cls(np.frombuffer(heard, HEARD), model, carries)
        except (msgspec.DecodeError, ValueError) as error:
            raise InputError(f"not a conversation state: {error}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.to_bytes() == other.to_bytes()

    def _carries_of(self, model: str) -> tuple[tuple[int, Carried], ...]:
        return self.carries if model == self.model else ()

    def _rows(self, turn: int) -> slice | None:
        if not turn or not len(self.heard):
            return None
        begin, end = _find_turn(self.heard, turn)
        return slice(begin, end) if begin < end else None


_DECODER = msgspec.msgpack.Decoder(
    tuple[int, bytearray, str, tuple[tuple[int, dict[str, bytes]], ...]]
)


def turn_rows(
    turn_id: Name | None, speaker: Name | None, keys: np.ndarray, belief: np.ndarray | None = None
) -> np.ndarray:
    """The HEARD rows of one turn. Without a `belief` in each word, it is known to be right."""
    rows, is_known = np.empty(len(keys) + 1, HEARD), belief is None
    belief = _NO_BELIEF if belief is None else belief
    _fill_rows(rows, keys, belief, _turn_hash(turn_id), speaker_hash(speaker), is_known)
    return rows


def speaker_hash(speaker: Name | None) -> int:
    return 0 if speaker in _UNNAMED else _turn_hash(speaker) % 65535 + 1


def _turn_hash(name: Name | None) -> int:
    return 0 if name in _UNNAMED else zlib.crc32(str(name).encode(errors="replace")) or 1


def _is_known(rows: np.ndarray) -> bool:
    return rows["weight"][-1] == CERTAIN


def _joined(*pieces: np.ndarray) -> np.ndarray:
    """Without the oldest rows. As bytes, since NumPy joins records a field at a time."""
    return np.frombuffer(bytearray().join(pieces), HEARD)[-_KEPT_WORDS:]  # type: ignore[arg-type]


@kernel
def _fill_rows(
    rows: np.ndarray, keys: np.ndarray, belief: np.ndarray, turn: int, speaker: int, is_known: bool
) -> None:
    for index in range(len(rows)):
        row = rows[index]
        row.key, row.turn, row.speaker, row.weight = END_KEY, turn, speaker, CERTAIN - 1 + is_known
        if index < len(keys):
            sure = (1.0 if is_known else belief[index]) * (keys[index] != UNKNOWN_KEY)
            row.key, row.weight = keys[index], sure * CERTAIN


@kernel
def _find_turn(heard: np.ndarray, turn: int) -> tuple[int, int]:
    begin = end = len(heard)
    for index in range(len(heard)):
        if heard[np.uint64(index)].turn == turn:
            begin, end = min(begin, index), index + 1
    return begin, end
