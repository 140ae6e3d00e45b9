"""A first run compiles its kernels. A second process takes some of that work onto another core."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from rescorer.columns.unigram import Unigram
from rescorer.engine.model import Rescorer
from rescorer.engine.warm_up import LATTICES, LISTS, SOURCES
from rescorer.kernels.cache import is_cached
from rescorer.ngram.tables import FREE, GRAM, STATE, Ngram, Successors
from rescorer.ngram.vocabulary import SPECIAL_WORDS, Vocabulary
from rescorer.storage.loading import untrained

# For each command: a kernel that is among the last it compiles, and the records whose kernels the
# second process compiles. The first is busy converting a model, or starts from the other end.
WORK = {
    "rescore": ("rescorer.columns.weights.rank", LISTS),
    "serve": ("rescorer.search.expansion._expand", [*LATTICES, *SOURCES]),
}


@contextmanager
def compiling_beside(command: str) -> Iterator[None]:
    if (os.cpu_count() or 1) < 2 or is_cached(WORK[command][0]):
        yield
        return
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([sys.executable, "-P", "-m", __name__, command], **silent) as second:  # type: ignore[call-overload]
        try:
            yield
        finally:
            second.terminate()


def model_without_words() -> Rescorer:
    """Its arrays have the types of any model's, and nothing is compiled to build it."""
    size = len(SPECIAL_WORDS)
    unigrams, grams = np.zeros(size, GRAM), np.full(1, FREE, GRAM)
    successors = Successors(
        np.array([0, size], "i4"), np.arange(size, dtype="i4"), np.ones(size, "f4")
    )
    states = np.zeros(1, STATE), np.zeros(1, np.uint8)
    ngram = Ngram(Vocabulary.of(SPECIAL_WORDS), [size], unigrams, grams, *states, successors)
    return Rescorer(untrained(ngram), (Unigram(),))


if __name__ == "__main__":
    list(model_without_words().rescore_many(WORK[sys.argv[1]][1]))
