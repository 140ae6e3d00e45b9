"""The terms of a conversation: the rare words of the prompt, and of turns known to be right."""

import re
from functools import lru_cache

import msgspec
import numpy as np

from rescorer.glossary import Glossary
from rescorer.glossary.documents import terms_in
from rescorer.lm.denial import is_denial
from rescorer.lm.part import Moment
from rescorer.lm.state import TERMS, State
from rescorer.records import Name

_LAST_CHARACTERS = 4_000  # of a prompt or a turn
_MOST_TERMS = 100
_FEWEST_CONSONANTS = 4
_CONSONANTS = str.maketrans("zxcqgvbdm", "sskkkfptn", "aeiouyhw '-,")  # like ones as one
_REPEATED = re.compile(r"(.)(?=\1)")
_Turns = list[tuple[str | None, list[str]]]  # the latest first


def overheard(moment: Moment, text: str, keys: np.ndarray) -> Glossary | None:
    """Most turns echo no term. So there is a search only if the text has a word that the model
    lacks, or has the consonants of a term without its spelling."""
    prompt, carried = (moment.record.prompt or "")[-_LAST_CHARACTERS:], moment.carried.get(TERMS)
    terms, skeletons = _known(prompt, carried)
    if not terms or is_denial(keys):  # "No, Cartwell" must not become the name that is denied
        return None
    lower, heard = text.lower(), _skeleton(text)
    is_echoed = any(bones in heard and term not in lower for term, bones in skeletons)
    if is_echoed or len(moment.ngram.vocabulary.lacking(keys)):
        return Glossary.of_conversation(*terms)
    return None


def with_terms_of(text: str, turn_id: Name | None, state: State, model: str) -> State:
    """`state`, which holds this turn already, with the turn's terms in place of any it had."""
    name, carried = None if turn_id is None else str(turn_id), state.before(None, model)[1]
    earlier = _decoded(carried[TERMS]) if TERMS in carried else []
    turns = [(name, _terms_of(text[-_LAST_CHARACTERS:]))]
    turns += [turn for turn in earlier if name is None or turn[0] != name]
    kept, room = [], _MOST_TERMS
    for turn, terms in turns:
        if terms and room > 0:
            kept.append((turn, terms[:room]))
            room -= len(terms)
    if kept == earlier:
        return state
    return state.carrying(turn_id, model, {TERMS: msgspec.msgpack.encode(kept)})


@lru_cache(maxsize=1024)
def _known(prompt: str, carried: bytes | None) -> tuple[list[str], list[tuple[str, str]]]:
    """The terms; and those with enough consonants, in lower case and as skeletons."""
    earlier = [term for _, said in _decoded(carried) for term in said] if carried else []
    terms = _terms_of(prompt) + earlier
    skeletons = [(term.lower(), _skeleton(term)) for term in terms]
    return terms, [pair for pair in skeletons if len(pair[1]) >= _FEWEST_CONSONANTS]


def _terms_of(text: str) -> list[str]:
    return terms_in([text])[:_MOST_TERMS] if text else []


def _skeleton(text: str) -> str:
    return _REPEATED.sub("", text.lower().translate(_CONSONANTS))


def _decoded(carried: bytes) -> _Turns:
    return msgspec.msgpack.decode(carried, type=_Turns)
