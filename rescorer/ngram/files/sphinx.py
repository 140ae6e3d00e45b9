"""Reading CMU Sphinx's binary trie (`.lm.bin`).

After a header and quantisation tables come the unigrams, a bit-packed array for each higher
order, and the words. The trie runs backwards: an entry's children are the words before it.
"""

from itertools import accumulate

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.ngram.files.listed import listed_words
from rescorer.ngram.levels import ngram_of_levels
from rescorer.ngram.tables import NEVER, Level, Ngram

MAGIC = b"Trie Language Model"

_NATS = np.log(1.0001)
_QUANTUM_BITS = 16
_UNIGRAM = np.dtype([("logprob", "<f4"), ("backoff", "<f4"), ("first_child", "<u4")])


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, len(MAGIC)

    def take(self, dtype: str | np.dtype, count: int) -> np.ndarray:
        begin, self._at = self._at, self._at + count * np.dtype(dtype).itemsize
        if self._at > len(self._data):
            raise InputError("the Sphinx model is cut off")
        return np.frombuffer(self._data, dtype, count, begin)

    def take_packed(self, count: int, widths: list[int]) -> np.ndarray:
        """A row for each field of `count` entries, which are stored lowest bit first."""
        size = sum(widths)
        packed = self.take("u1", (count * size + 7) // 8 + 8)
        fields = np.empty((len(widths), count), np.uint32)
        for field, offset, width in zip(fields, accumulate([0, *widths]), widths, strict=False):
            for entry in range(min(count, 8)):  # every eighth entry starts at the same bit
                byte, bit = divmod(entry * size + offset, 8)
                windows = np.ndarray(len(field[entry::8]), "<u8", packed, byte, (size,))
                field[entry::8] = windows >> bit & (1 << width) - 1
        return fields


def parse_sphinx(data: bytes) -> Ngram:
    cursor = _Cursor(data)
    order = int(cursor.take("u1", 1)[0])
    limits.ORDER.check(order)
    _require(order > 0)
    counts = cursor.take("<u4", order).tolist()
    if order > 1:
        cursor.take("<u4", 1)
    quanta = [_nats(cursor.take("<f4", 1 << _QUANTUM_BITS)) for _ in range(2 * order - 3)]
    unigrams = cursor.take(_UNIGRAM, counts[0] + 1)
    word_ids = np.arange(counts[0], dtype=np.int32)[:, None]
    levels = [Level(word_ids, _nats(unigrams["logprob"][:-1]), _nats(unigrams["backoff"][:-1]))]
    first_child = unigrams["first_child"].astype(np.int64)
    for length in range(2, order + 1):
        stored, real = counts[length - 1], int(first_child[-1])  # the header may overstate
        _require(first_child[0] == 0 and real <= stored and (np.diff(first_child) >= 0).all())
        children = np.diff(first_child)
        widths = [counts[0].bit_length(), _QUANTUM_BITS]
        if length < order:
            widths += [_QUANTUM_BITS, counts[length].bit_length()]
            word, backoff, logprob, first_child = cursor.take_packed(stored + 1, widths)
            backoff, first_child = quanta[2 * length - 3][backoff[:real]], first_child[: real + 1]
            first_child = first_child.astype(np.int64)
        else:
            word, logprob = cursor.take_packed(stored + 1, widths)
            backoff = np.zeros(real, np.float32)
        _require((word[:real] < counts[0]).all())
        # Only now has the file shown that it holds as many entries as it claims.
        later_words = np.repeat(levels[-1].words, children, axis=0)
        words = np.column_stack([word[:real].astype(np.int32), later_words])
        levels.append(Level(words, quanta[2 * length - 4][logprob[:real]], backoff))
    spellings = cursor.take("u1", int(cursor.take("<u4", 1)[0])).tobytes()
    listed = spellings.decode(errors="backslashreplace").split("\0")[:-1]
    _require(len(listed) == counts[0] and " ".join(listed).split() == listed)
    _require(all((level.logprob < 1).all() and (level.backoff < 100).all() for level in levels))
    vocabulary, levels[0], id_of = listed_words(listed, levels[0].logprob, levels[0].backoff)
    levels[1:] = [level._replace(words=id_of[level.words]) for level in levels[1:]]
    return ngram_of_levels(vocabulary, levels)


def _nats(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return (values * _NATS).clip(NEVER).astype(np.float32)


def _require(holds: bool | np.bool_) -> None:
    if not holds:
        raise InputError("the Sphinx model is damaged")
