"""From a pair to an edit: what is written, and what is never changed whatever the odds."""

import re

from rescorer.features.keys import encode
from rescorer.glossary.exact import FORM, START, STOP
from rescorer.glossary.rarity import RARE, commonness
from rescorer.glossary.terms import Origin
from rescorer.proposals.candidates import Edit
from rescorer.proposals.respelling.evidence import EVIDENCE
from rescorer.proposals.respelling.survey import NOT_LATIN, SPELLING, Pairs, Survey

_ENDING = re.compile("['’]?s['’]?$", re.IGNORECASE)
_HISSING_END = re.compile("(?:[sxz]|[cs]h)$", re.IGNORECASE)
_NO_DIGIT = re.compile(r"\D")
_PAUSE = list(EVIDENCE).index("holds a pause")
_ACROSS_A_PAUSE = 0.12  # the highest cost of an edit that takes out a comma
_REASONS = {
    Origin.LISTED: "sounds like the phrase “{}”",
    Origin.DOCUMENT: "sounds like “{}”, which is in a document",
    Origin.CONVERSATION: "sounds like “{}”, which was said before",
}


def written_for(survey: Survey, listed: Pairs, at: int) -> str:
    """The term as the glossary writes it, with the ending that was heard."""
    _, stop, saying, _, _, keeps_ending, *_ = listed.pairs[at].item()
    term = listed.terms.as_written(listed.near.sayings[saying]["form"])
    if not keeps_ending:
        return term
    _, begin, end = survey.spans[stop - 1]
    found = _ENDING.search(survey.text, begin, end)
    ending = found[0].lower() if found else "s"
    return f"{term}e{ending}" if ending[0] == "s" and _HISSING_END.search(term) else term + ending


def edit_for(survey: Survey, listed: Pairs, at: int) -> Edit | None:
    start, stop, saying, *_ = listed.pairs[at].item()
    *_, form, number, given = listed.near.sayings[saying].item()
    terms, text = listed.terms, written_for(survey, listed, at)
    heard = " ".join([span.word for span in survey.spans[start:stop]])
    said = terms.said_as(number) if given else terms.normal[form]
    is_known_word = stop == start + 1 and survey.heard.said.words[start]["in_dictionary"]
    if (
        _NO_DIGIT.sub("", heard) not in ("", _NO_DIGIT.sub("", said))
        or bool(NOT_LATIN.search(heard)) != bool(NOT_LATIN.search(said))
        or (terms.origin == Origin.CONVERSATION and is_known_word)
        or (not given and _is_inflection(heard, said, text, survey.manner))
        or f" {terms.normal[form]} " in f" {heard} "
        or (listed.evidence[at, _PAUSE] and listed.pairs[at]["cost"] > _ACROSS_A_PAUSE)
        or _is_unwanted(survey, text)
    ):
        return None
    return Edit(start, stop, text, _REASONS[terms.origin].format(terms.texts[terms.phrase[form]]))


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


def _is_unwanted(survey: Survey, text: str) -> bool:
    """Whether any of the lists gives it a negative boost."""
    shunning = [listed.terms for listed in survey.lists if listed.terms.shuns]
    words = encode([text]) if shunning else None
    return any(
        row[STOP] - row[START] == len(words.keys) and terms.boosts[row[FORM]] < 0
        for terms in shunning
        if words
        for row in terms.exact.find(words)
    )
