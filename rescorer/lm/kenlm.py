"""Serving a KenLM binary through the `kenlm` module.

KenLM cannot list a history's successors, so its probabilities are mixed in as a part, over an
n-gram of ours that knows only the vocabulary and the unigrams.
"""

import mmap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rescorer.errors import InputError, import_extra
from rescorer.lm.part import Mixture, Moment, Part, Prediction
from rescorer.ngram.files.listed import listed_words
from rescorer.ngram.levels import ngram_of_levels
from rescorer.ngram.tables import Ngram
from rescorer.tokens import UNKNOWN, Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting

MAGIC = b"mmap lm http://kheafield.com/code"


@dataclass(frozen=True, kw_only=True)
class Kenlm(Part):
    name: ClassVar[str] = "kenlm"
    essential: ClassVar[bool] = True

    file: Path
    size: int  # words with a higher id were added by training, and KenLM does not know them

    @classmethod
    def open(cls, file: Path) -> tuple["Kenlm", Ngram]:
        """The part, and the unigram model that goes under it."""
        words = _stored_words(file)
        part = cls(file=file.resolve(), size=len(words))
        log10 = np.array([part.model.score(word, False, False) for word in words], np.float32)
        logprob = log10 * np.float32(np.log(10))
        vocabulary, unigrams, _ = listed_words(words, logprob, np.zeros_like(logprob))
        return part, ngram_of_levels(vocabulary, [unigrams])

    @classmethod
    def fit(cls, job: "Fitting") -> None:
        """Nothing is fitted: the part comes from `--base`."""

    @cached_property
    def model(self) -> Any:
        kenlm = import_extra("kenlm", "kenlm")
        config = kenlm.Config()
        config.show_progress = False
        try:
            return kenlm.Model(str(self.file), config)
        except OSError as error:
            raise InputError(f"KenLM cannot read it: {error}") from None

    @property
    def span(self) -> int:
        return self.model.order - 1

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction:
        model, words = self.model, moment.ngram.vocabulary.words
        new_state = import_extra("kenlm", "kenlm").State
        states = [new_state() for _ in range(len(tokens.word) + 1)]
        model.BeginSentenceWrite(states[-1])  # where NO_PARENT points
        steps = zip(tokens.parent.tolist(), tokens.word.tolist(), states, strict=False)
        log10 = np.array([model.BaseScore(states[at], words[word], to) for at, word, to in steps])
        probability = np.where(tokens.word < self.size, 10.0**log10, 0.0)
        lacks_unknown = (tokens.word == UNKNOWN) & (log10 < -90)
        probability[lacks_unknown] = moment.ngram.unigram[UNKNOWN]
        return Prediction([Mixture(self.name, probability)], ())


def _stored_words(file: Path) -> list[str]:
    """The vocabulary, which ends the file: NUL-terminated words, `<unk>` first."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        begin = data.rfind(b"<unk>\0")
        if begin < 0:
            raise InputError("the KenLM binary is cut off, or was built without its words (-v)")
        return data[begin:].decode(errors="backslashreplace").split("\0")[:-1]
