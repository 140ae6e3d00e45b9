"""The kernels that a second process compiles during a command's first run; see kernels/beside.py.

It starts from the other end, so that the two seldom compile the same kernel.
"""

import sys

import numpy as np

from rescorer.columns.unigram import Unigram
from rescorer.columns.weights import TOTAL
from rescorer.engine.deciding import decide
from rescorer.engine.model import Rescorer
from rescorer.engine.reading import Reading
from rescorer.engine.scoring import Detail, Scored
from rescorer.engine.warm_up import LATTICES, SOURCES
from rescorer.ngram.tables import FREE, GRAM, STATE, Ngram, Successors
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.proposals.candidates import Candidates
from rescorer.records import Hypothesis, Record
from rescorer.storage.loading import untrained
from rescorer.tokens import NO_PARENT, NO_TIMES, Sentences, Tokens

_LIST = Record(hypotheses=[Hypothesis("on", -1.0), Hypothesis("off", -2.0)])


def compile_share(command: str) -> None:
    model = _model_without_words()
    decide(_scored_by_hand(model), model.tuning(TOTAL), model.lm)
    list(model.rescore_many([_LIST] if command == "rescore" else [*LATTICES, *SOURCES]))


def _model_without_words() -> Rescorer:
    """Its arrays have the types of any model's, and nothing is compiled to build it."""
    spellings = np.frombuffer(bytearray(b"<unk>\n<s>\n</s>"), np.uint8)
    vocabulary = Vocabulary(spellings, np.full((1, 2), -1), 3, "en")
    unigrams, grams = np.zeros(3, GRAM), np.full(1, FREE, GRAM)
    successors = Successors(np.array([0, 3], "i4"), np.arange(3, dtype="i4"), np.ones(3, "f4"))
    states = np.zeros(1, STATE), np.zeros(1, np.uint8)
    return Rescorer(
        untrained(Ngram(vocabulary, [3], unigrams, grams, *states, successors)), (Unigram(),)
    )


def _scored_by_hand(model: Rescorer) -> Scored:
    """What the stages before `decide` would make of a list, in type if not in value."""
    keys, places, zeros = np.arange(2), np.arange(2, dtype="i4"), np.zeros(2)
    scores = dict.fromkeys(("first_pass", "lm", "words", "oov"), zeros)
    candidates = Candidates(_LIST.hypotheses or [], Sentences(keys, np.arange(3)), TOTAL, scores)
    tokens = Tokens(keys, places, np.full(2, NO_PARENT, "i4"), places, zeros, NO_TIMES)
    reading = Reading(model.moment(_LIST), candidates, model.weights[TOTAL], None, None)
    detail = Detail(tokens, places, zeros, np.zeros(2, bool), {})
    return Scored(reading, candidates, [None, None], None, detail)


if __name__ == "__main__":
    compile_share(sys.argv[1])
