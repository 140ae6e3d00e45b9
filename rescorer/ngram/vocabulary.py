"""A model's words, and the table from their keys to their ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, get, home_slot, index_keys, new_table, set_default
from rescorer.ngram.wording import Wording
from rescorer.text.normalisation import normalise
from rescorer.text.scripts import join_words
from rescorer.text.words import UNKNOWN_WORD
from rescorer.tokens import UNKNOWN

SPECIAL_WORDS = (UNKNOWN_WORD, "<s>", "</s>")  # in the order of their ids


@dataclass(frozen=True)
class Vocabulary:
    spellings: np.ndarray  # UTF-8 of the words, one to a line, in id order
    table: np.ndarray  # from key to id
    size: int
    language: str | None = None  # in which training said the numbers; see wording.py

    @classmethod
    def of(cls, words: Sequence[str], logprobs: np.ndarray | None = None) -> "Vocabulary":
        """`words` are distinct and begin with `SPECIAL_WORDS`.

        A word that is not in normal form, such as `LIGHTS`, also answers to that form. Where
        several would, the word spelled that way has it, else the likeliest.
        """
        normal = list(map(_as_one_word, words))
        odd = [index for index, word in enumerate(words) if normal[index] != word]
        if logprobs is not None:
            odd.sort(key=lambda index: -logprobs[index])
        odd = [index for index in odd if normal[index] and " " not in normal[index]]
        keys = keys_of([*words, *(normal[index] for index in odd)])
        ids = np.append(np.arange(len(words)), np.array(odd, np.int64))
        spellings = np.frombuffer(bytearray("\n".join(words).encode()), np.uint8)
        return cls(spellings, index_keys(keys, ids), len(words))

    def extended(self, words: Iterable[str]) -> "Vocabulary":
        """This vocabulary, ids unchanged, followed by those of `words` that it lacks."""
        offered = [word for word in words if word != UNKNOWN_WORD]
        unknown = self.ids(keys_of(offered)) == UNKNOWN
        added = [word for word, is_new in zip(offered, unknown, strict=True) if is_new]
        size = self.size + len(added)
        spellings = np.frombuffer(bytearray("\n".join([*self.words, *added]).encode()), np.uint8)
        return Vocabulary(spellings, self._table_with(added, range(self.size, size)), size)

    def knowing_only(self, ids: np.ndarray) -> "Vocabulary":
        """The other words keep their ids, but are looked up as unknown."""
        keys, kept = self.table[np.isin(self.table[:, 1], ids)].T.copy()
        return replace(self, table=index_keys(keys, kept))

    def renormalised(self) -> "Vocabulary":
        """Release 0.1 lowered İ to an i with a second dot. Such words answer to both forms."""
        spelled = self.spellings.tobytes()
        if "i\u0307".encode() not in spelled and "İ".encode() not in spelled:
            return self
        forms = {normalise(word): at for at, word in enumerate(self.words) if not word.isascii()}
        words = [form for form in forms if form and " " not in form]
        return replace(self, table=self._table_with(words, [forms[word] for word in words]))

    def _table_with(self, words: Sequence[str], ids: Sequence[int]) -> np.ndarray:
        held = self.table[self.table[:, 1] != ABSENT]
        keys = np.concatenate([held[:, 0], keys_of(words)])
        return index_keys(keys, np.concatenate([held[:, 1], np.array(ids, np.int64)]))

    @cached_property
    def wording(self) -> Wording:
        return Wording(self, self.language)

    def __len__(self) -> int:
        return self.size

    @cached_property
    def words(self) -> list[str]:
        return self.spellings.tobytes().decode().split("\n")

    def ids(self, keys: np.ndarray) -> np.ndarray:
        """The int32 id of each key; `UNKNOWN` for a word outside the vocabulary."""
        return word_ids(self.table, np.ascontiguousarray(keys))

    def lacking(self, keys: np.ndarray) -> np.ndarray:
        """Those of the keys that are no word of this vocabulary, each once."""
        return _lacking(self.table, np.ascontiguousarray(keys))


def _as_one_word(word: str) -> str:
    """Its normal form, but a word of Chinese stays whole."""
    if word.isalnum() and word.isascii():
        return word.lower()
    normal = normalise(word)
    return normal if normal.isascii() else join_words(normal.split())


@inner
def word_id(table: np.ndarray, key: int) -> int:
    found = get(table, key)
    return UNKNOWN if found == ABSENT else found


def word_ids(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    ids = np.empty(len(keys), np.int32)
    _fill_ids(table, keys, ids)
    return ids


@kernel
def _fill_ids(table: np.ndarray, keys: np.ndarray, ids: np.ndarray) -> None:
    for index in range(len(keys)):
        ids[index] = word_id(table, keys[index])


@kernel
def _lacking(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    found, count = np.empty(len(keys), np.int64), np.uint64(0)
    for key in keys:  # most words are in their home slots, which can be seen without a branch
        found[count] = key
        count += np.uint64(table[np.uint64(home_slot(key, len(table))), 0] != key)
    strays, count = found[:count], np.uint64(0)
    for key in strays:
        found[count] = key
        count += np.uint64(get(table, key) == ABSENT)
    absent = found[:count]
    seen, distinct = new_table(len(absent)), 0
    for key in absent:
        found[distinct] = key
        distinct += set_default(seen, key, distinct) == distinct
    return found[:distinct]
