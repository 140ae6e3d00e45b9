"""A corpus as one run of word numbers, four bytes a word. It is taken in a piece at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from rescorer import limits
from rescorer.features.keys import keys_of, split_keys
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import doubled, index_keys, set_default
from rescorer.kernels.threads import in_parallel
from rescorer.ngram.counting import occurrences
from rescorer.ngram.vocabulary import SPECIAL_WORDS, Vocabulary
from rescorer.ngram.wording import Wording
from rescorer.tokens import BEGIN, END

_TEXTS_A_PIECE = 4096
_SPACE = 32
_WORDS = limits.Limit(2_000_000_000, "words and sentence marks in a corpus")  # places are int32


class RunningText:
    """Words are numbered as they first appear. Each sentence stands between BEGIN and END."""

    def __init__(
        self,
        texts: Iterable[str] = (),
        after: "RunningText | None" = None,
        languages: Iterable[str | None] = (),
        wording: Wording | None = None,
    ) -> None:
        """`languages` are the texts' own tags. The wording is by default that of `after`."""
        self.wording: Wording = wording or (after.wording if after else Wording(None, None, True))
        self._words: list[str] = list(after._words if after else SPECIAL_WORDS)
        self._pieces: list[np.ndarray] = list(after._pieces) if after else []
        self._numbers = index_keys(keys_of(self._words), np.arange(len(self._words)))
        self.word_count: int = after.word_count if after else 0
        self._size = sum(map(len, self._pieces))
        for split in in_parallel(_split, self._lines(iter(texts), iter(languages))):
            self._add(*split)

    def _lines(
        self, texts: Iterator[str], languages: Iterator[str | None]
    ) -> Iterator[tuple[bytes, int]]:
        while some := list(islice(texts, _TEXTS_A_PIECE)):
            yield self.wording.lines(some, list(islice(languages, len(some)))), len(some)

    def _add(self, lines: bytes, keys: np.ndarray, bounds: np.ndarray, spans: np.ndarray) -> None:
        size = len(keys) + 2 * (len(bounds) - 1)
        self.word_count += len(keys)
        self._size += size
        _WORDS.check(self._size)
        while 2 * len(self._words) + 3 * len(keys) // 2 > len(self._numbers):  # all may be new
            self._numbers = doubled(self._numbers)
        piece, is_new = np.empty(size, np.int32), np.empty(len(keys), bool)
        _number(keys, bounds, self._numbers, len(self._words), piece, is_new)
        self._pieces.append(piece)
        new = spans[np.flatnonzero(is_new)].tolist()
        self._words += [lines[begin:end].decode() for begin, end in new]

    def vocabulary(self, min_count: int = 1) -> Vocabulary:
        """The words seen at least `min_count` times."""
        words = self._words[len(SPECIAL_WORDS) :]
        if min_count > 1 and words:
            counts = sum(occurrences(piece, len(self._words)) for piece in self._pieces)
            words = [self._words[at] for at in np.flatnonzero(counts >= min_count) if at > END]
        return Vocabulary.of([*SPECIAL_WORDS, *sorted(words)])

    def ids(self, vocabulary: Vocabulary) -> np.ndarray:
        """A new array of the whole text."""
        id_of = vocabulary.ids(keys_of(self._words))
        text, done = np.empty(self._size, np.int32), 0
        for piece in self._pieces:
            id_of.take(piece, out=text[done : done + len(piece)], mode="clip")
            done += len(piece)
        return text


def _split(piece: tuple[bytes, int]) -> tuple[bytes, np.ndarray, np.ndarray, np.ndarray]:
    """Some lines, given with their number; their keys and bounds; and where each word stands."""
    lines, count = piece
    in_word = np.frombuffer(b" " + lines + b" ", np.uint8) > _SPACE
    spans = np.flatnonzero(in_word[1:] != in_word[:-1]).reshape(-1, 2)
    return lines, *split_keys(lines, count), spans


@kernel
def _number(
    keys: np.ndarray,
    bounds: np.ndarray,
    numbers: np.ndarray,
    count: int,
    piece: np.ndarray,
    is_new: np.ndarray,
) -> None:
    for sentence in range(len(bounds) - 1):
        shift = 2 * sentence + 1
        piece[bounds[sentence] + shift - 1], piece[bounds[sentence + 1] + shift] = BEGIN, END
        for at in range(bounds[sentence], bounds[sentence + 1]):
            piece[at + shift] = set_default(numbers, keys[at], count)
            is_new[at] = piece[at + shift] == count
            count += is_new[at]
