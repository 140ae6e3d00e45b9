"""The terms of a conversation: the rare words of the prompt, and of turns known to be right."""

from functools import lru_cache

import msgspec

from rescorer.glossary import Glossary
from rescorer.glossary.documents import terms_in
from rescorer.lm.part import Moment
from rescorer.lm.state import TERMS, State
from rescorer.records import Name

_LAST_CHARACTERS = 4_000  # of a prompt or a turn
_MOST_TERMS = 100
_Turns = list[tuple[str | None, list[str]]]  # the latest first


def overheard(moment: Moment) -> Glossary:
    prompt, carried = moment.record.prompt, moment.carried.get(TERMS)
    terms = _terms_of(prompt[-_LAST_CHARACTERS:]) if prompt else []
    if carried:
        terms = terms + [term for _, said in _decoded(carried) for term in said]
    return Glossary.of_conversation(terms) if terms else Glossary()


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


@lru_cache(maxsize=256)
def _terms_of(text: str) -> list[str]:
    return terms_in([text])[:_MOST_TERMS]


def _decoded(carried: bytes) -> _Turns:
    return msgspec.msgpack.decode(carried, type=_Turns)
