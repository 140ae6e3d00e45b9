"""From a pair to an edit: what is written, and what is never changed whatever the odds."""

import re

import numpy as np

from rescorer.features.keys import encode
from rescorer.glossary import Glossary
from rescorer.glossary.exact import FORM, START, STOP
from rescorer.glossary.rarity import RARE, commonness
from rescorer.glossary.terms import Origin, Terms
from rescorer.proposals.candidates import Edit
from rescorer.proposals.respelling.heard import Heard
from rescorer.proposals.respelling.opposites import are_opposites
from rescorer.proposals.respelling.survey import NOT_LATIN, SPELLING, Survey

_ENDING = re.compile("['’]?s['’]?$", re.IGNORECASE)
_HISSING_END = re.compile("(?:[sxz]|[cs]h)$", re.IGNORECASE)
_NO_DIGIT = re.compile(r"\D")
_NO_PREFIX = ("a", "an", "in")  # when they stand alone
_ACROSS_A_PAUSE = 0.12  # the highest cost of an edit that takes out a comma
_REASONS = {
    Origin.LISTED: "sounds like the phrase “{}”",
    Origin.DOCUMENT: "sounds like “{}”, which is in a document",
    Origin.CONVERSATION: "sounds like “{}”, which was said before",
}


def written_for(heard: Heard, terms: Terms, pair: np.void) -> str:
    """The term as the glossary writes it, with the ending that was heard."""
    term = terms.as_written(pair["form"])
    if not pair["keeps_ending"]:
        return term
    _, begin, end = heard.spans[pair["stop"] - 1]
    found = _ENDING.search(heard.text, begin, end)
    ending = found[0].lower() if found else "s"
    return f"{term}e{ending}" if ending[0] == "s" and _HISSING_END.search(term) else term + ending


def edit_for(survey: Survey, terms: Terms, pair: np.void) -> Edit | None:
    start, stop, form, given = int(pair["start"]), int(pair["stop"]), pair["form"], pair["given"]
    text, heard = written_for(survey.heard, terms, pair), " ".join(survey.heard.words[start:stop])
    said = terms.said_as(pair["saying"]) if given else terms.normal[form]
    is_known_word = stop == start + 1 and survey.heard.said.words[start]["in_dictionary"]
    if (
        _NO_DIGIT.sub("", heard) not in ("", _NO_DIGIT.sub("", said))
        or bool(NOT_LATIN.search(heard)) != bool(NOT_LATIN.search(said))
        or (terms.origin == Origin.CONVERSATION and is_known_word)
        or (not given and _is_inflection(heard, said, text, survey.manner))
        or (not given and _is_opposite(survey.heard, said.split(), pair))
        or f" {terms.normal[form]} " in f" {heard} "
        or (pair["has_pause"] and pair["cost"] > _ACROSS_A_PAUSE)
        or _is_shunned(text, survey.glossary)
    ):
        return None
    return Edit(start, stop, text, _REASONS[terms.origin].format(terms.texts[terms.phrase[form]]))


def _is_opposite(heard: Heard, term: list[str], pair: np.void) -> bool:
    """The word before counts too, since it may be a prefix that was written apart."""
    start, stop = pair["start"] + pair["head"], pair["stop"] - pair["tail"]
    meant = " ".join(term[pair["head"] : len(term) - pair["tail"]])
    firsts = [start, start - 1] if start and heard.words[start - 1] not in _NO_PREFIX else [start]
    return any(are_opposites(" ".join(heard.words[first:stop]), meant) for first in firsts)


def _is_inflection(heard: str, term: str, written: str, manner: str) -> bool:
    """Whether the two are forms of one word. A rare name may still end in s, as Meyers does."""
    if manner == SPELLING:
        stem = max(min(len(heard), len(term)) - 1, 3)
        return heard[:stem] == term[:stem]
    shorter, longer = sorted((heard, term), key=len)
    plurals = f"{shorter}s", f"{shorter}es", f"{shorter}'s", f"{shorter}s'", f"{shorter[:-1]}ies"
    if longer not in plurals:
        return False
    is_name = not written.islower() and commonness(encode([heard]).keys).min() < RARE
    return not (is_name and term == plurals[0])


def _is_shunned(text: str, glossary: Glossary) -> bool:
    """Whether any of the lists gives it a negative boost."""
    for terms in glossary.lists:
        if terms.shuns:
            words = encode([text])
            for row in terms.exact.find(words):
                if row[STOP] - row[START] == len(words.keys) and terms.boosts[row[FORM]] < 0:
                    return True
    return False
