"""What is remembered of a conversation. It is a value: rescoring takes one and returns another."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np

from rescorer.compiled import kernel
from rescorer.errors import InputError
from rescorer.features.keys import END_KEY, UNKNOWN_KEY
from rescorer.records import Name

# One row per word, and a `</s>` row after each turn. `turn` and `speaker` are hashes, 0 if
# unnamed. `weight` is our belief that the word was said, out of CERTAIN.
HEARD = np.dtype([("key", "i8"), ("turn", "u4"), ("speaker", "u2"), ("weight", "u2")], align=True)
CERTAIN = 65535
REMEMBERED_WORDS = 3000

_KEPT_WORDS = REMEMBERED_WORDS + 200  # so that a resent turn sees all that it saw at first
_CARRIED_TURNS = 4
_FORMAT = 1

Carried = Mapping[str, bytes]


@dataclass(frozen=True, eq=False)
class State:
    """The last few thousand words, as keys, and what each part carried out of the last turns."""

    heard: np.ndarray = field(default_factory=lambda: np.zeros(0, HEARD))
    model: str = ""  # the fingerprint of the model that wrote `carries`
    carries: tuple[tuple[int, Carried], ...] = ()  # by turn, oldest first

    def before(self, turn_id: Name | None, model: str) -> tuple[np.ndarray, Carried]:
        """What a turn may know. If it was sent before, that is what it knew then."""
        turn, rows = _turn_hash(turn_id), self._rows(turn_id)
        carries = self.carries if model == self.model else ()
        if rows is not None:
            position = next((at for at, carry in enumerate(carries) if carry[0] == turn), 0)
            carries = carries[:position]
        heard = self.heard if rows is None else self.heard[: rows.start]
        return heard[-REMEMBERED_WORDS:], carries[-1][1] if carries else {}

    def has(self, turn_id: Name | None) -> bool:
        return self._rows(turn_id) is not None

    def with_turn(
        self, turn_id: Name | None, rows: np.ndarray, model: str, carried: Carried
    ) -> "State":
        """Add a turn (see `turn_rows`), or replace the one with its id."""
        turn, old = _turn_hash(turn_id), self._rows(turn_id)
        carries = self.carries if model == self.model else ()
        if old is None:
            old = slice(len(self.heard), len(self.heard))
            if carries or carried:
                carries += ((turn, {**(carries[-1][1] if carries else {}), **carried}),)
        else:
            carries = tuple((t, {**was, **carried} if t == turn else was) for t, was in carries)
        heard = _spliced(self.heard, old.start, old.stop, rows)
        return State(heard, model, carries[-_CARRIED_TURNS:])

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

    def _rows(self, turn_id: Name | None) -> slice | None:
        if turn_id is None or not len(self.heard):
            return None
        begin, end = _find_turn(self.heard, _turn_hash(turn_id))
        return slice(begin, end) if begin < end else None


_DECODER = msgspec.msgpack.Decoder(
    tuple[int, bytearray, str, tuple[tuple[int, dict[str, bytes]], ...]]
)


def turn_rows(
    turn_id: Name | None, speaker: Name | None, keys: np.ndarray, belief: np.ndarray | None = None
) -> np.ndarray:
    """The HEARD rows of one turn. Its words are certain, unless `belief` says otherwise."""
    belief = np.ones(len(keys)) if belief is None else belief
    return _rows_of(keys, belief, _turn_hash(turn_id), speaker_hash(speaker))


def speaker_hash(speaker: Name | None) -> int:
    return 0 if speaker is None else _turn_hash(speaker) % 65535 + 1


def _turn_hash(name: Name | None) -> int:
    return 0 if name is None else zlib.crc32(str(name).encode(errors="replace")) or 1


@kernel
def _rows_of(keys: np.ndarray, belief: np.ndarray, turn: int, speaker: int) -> np.ndarray:
    rows = np.empty(len(keys) + 1, HEARD)
    for index in range(len(rows)):
        row = rows[index]
        row.key, row.turn, row.speaker, row.weight = END_KEY, turn, speaker, CERTAIN
        if index < len(keys):  # `<unk>` teaches no word
            row.key, row.weight = (
                keys[index],
                (keys[index] != UNKNOWN_KEY) * belief[index] * CERTAIN,
            )
    return rows


@kernel
def _find_turn(heard: np.ndarray, turn: int) -> tuple[int, int]:
    begin = end = len(heard)
    for index in range(len(heard)):
        if heard[index].turn == turn:
            begin, end = min(begin, index), index + 1
    return begin, end


@kernel
def _spliced(heard: np.ndarray, begin: int, end: int, rows: np.ndarray) -> np.ndarray:
    """`rows` in place of `heard[begin:end]`, and the oldest dropped."""
    rows = rows[-_KEPT_WORDS:]
    joined, count = np.empty(len(heard) - (end - begin) + len(rows), HEARD), 0
    for piece in (heard[:begin], rows, heard[end:]):
        for index in range(len(piece)):
            joined[np.uint64(count + index)] = piece[index]
        count += len(piece)
    return joined[-_KEPT_WORDS:]
