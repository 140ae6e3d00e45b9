"""The evidence on each pair that comes from its list and from the text around it."""

from collections import Counter
from math import log

import numpy as np

from rescorer.glossary.exact import FORM, START, STOP
from rescorer.glossary.rarity import RARE, UNHEARD
from rescorer.glossary.terms import Origin, Terms
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import get, new_table, set_default
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import Tables
from rescorer.proposals.respelling.heard import (
    AFTER_PAUSE,
    CAPITAL,
    LOWER_CASE,
    OPENS_SENTENCE,
    Heard,
    step,
)

_MOST_TERM_TIMES, _MOST_HEARD_TIMES, _MOST_RARE_WORDS = 3, 4, 8
_FOLLOWING = 2  # words whose probability an edit can change
_NEAR = 4  # an overlapping stretch that begins this many words earlier is not looked at


def add_evidence(
    pairs: np.ndarray, heard: Heard, terms: Terms, found: np.ndarray, size: int, english: bool
) -> None:
    """`found` are the list's occurrences in the text, and `size` is what it counts as."""
    listed = telling = 0  # of its forms in the text: the rare, and all but very common words
    if len(found):
        rows, commonness = found.tolist(), heard.facts["commonness"]
        for row in {row[FORM]: row for row in reversed(rows)}.values():
            listed += commonness.item(row[START]) < RARE
            telling += commonness.item(row[START]) < RARE + 2 or row[STOP] > row[START] + 1
        times = Counter(row[FORM] for row in rows)
        pairs["term_times"] = [min(times[x], _MOST_TERM_TIMES) for x in pairs["form"].tolist()]
    pairs["log_size"], pairs["list_in_text"] = log(size), telling / (size + 100)
    pairs["from_document"] = terms.origin == Origin.DOCUMENT
    listed = min(listed, _MOST_RARE_WORDS)
    _describe(pairs, heard.facts, heard.said.words, len(terms), listed, english)
    if english:
        describe_terms(pairs, general_english().ngram.tables, heard.facts, terms)
    else:
        pairs["term_is_known"] = 0


@kernel
def _describe(
    pairs: np.ndarray,
    facts: np.ndarray,
    words: np.ndarray,
    phrase_count: int,
    rare_listed: int,
    english: bool,
) -> None:
    first_place, times, rare_unlisted = new_table(len(facts)), np.zeros(len(facts), np.int64), 0
    for at in range(len(facts)):
        place = set_default(first_place, facts[at].key, at)
        times[place] += 1
        rare_unlisted += place == at and _is_rare_and_unlisted(facts[at], words[at])
    for index in range(len(pairs)):
        pair = pairs[index]
        start, stop = pair.start + pair.head, pair.stop - pair.tail
        rarest, commonest, fit, others = facts[start], UNHEARD, 0.0, rare_unlisted
        marks = listed = unknown = 0
        pair.heard_in_print = rarest.in_print
        for at in range(start, stop):
            fact, word = facts[at], words[at]
            rarest = fact if fact.commonness < rarest.commonness else rarest
            commonest = fact.commonness if fact.commonness > commonest else commonest
            pair.heard_in_print = min(pair.heard_in_print, fact.in_print)
            fit += fact.logprob
            marks |= fact.marks & (CAPITAL | LOWER_CASE if at == pair.start else -1)
            listed += fact.listed_until > 0
            unknown += not word.in_dictionary
            others -= _is_rare_and_unlisted(fact, word)
        pair.is_part, pair.heard_listed = pair.form >= phrase_count, listed / (stop - start)
        pair.heard_times = min(times[get(first_place, rarest.key)], _MOST_HEARD_TIMES)
        pair.case = 1 if marks & CAPITAL else -1 if marks & LOWER_CASE else 0
        pair.has_pause = marks & AFTER_PAUSE > 0
        _set_leads(pairs, index)
        if english:
            if stop < len(facts) and not facts[stop].marks & OPENS_SENTENCE:
                fit += facts[stop].logprob - facts[stop].commonness
            pair.fit, pair.heard_is_unknown = fit, unknown > 0
            pair.rarest_heard, pair.commonest_heard = rarest.commonness, commonest
            others = min(max(others, 0), _MOST_RARE_WORDS)
            pair.rare_words_listed = log((rare_listed + 0.5) / (others + 0.5))


@inner
def _is_rare_and_unlisted(fact: np.record, word: np.record) -> bool:
    return fact.commonness < RARE and word.in_dictionary > 0 and not fact.listed_until


@inner
def _set_leads(pairs: np.ndarray, index: int) -> None:
    pair = pairs[index]
    pair.lead, pair.lead_over_others, pair.lead_over_itself = 1, 0.5, 0.5
    first = index
    while first and pairs[first - 1].start > pair.start - _NEAR:
        first -= 1
    for other in range(first, len(pairs)):
        rival = pairs[other]
        if rival.start >= pair.stop:
            break
        if other == index or rival.stop <= pair.start:
            continue
        lead = rival.cost - pair.cost
        if rival.start == pair.start and rival.stop == pair.stop:
            pair.lead = lead
        elif rival.saying == pair.saying:
            pair.lead_over_itself = min(pair.lead_over_itself, lead)
        else:
            pair.lead_over_others = min(pair.lead_over_others, lead)


def describe_terms(pairs: np.ndarray, tables: Tables, facts: np.ndarray, terms: Terms) -> None:
    """Fill in `gain` and how rare each term is. `facts` must have been scored with `tables`."""
    _describe_terms(pairs, tables, facts, *terms.sentences, terms.commonness, terms.print_frequency)


@inner
def _describe_terms(
    pairs: np.ndarray,
    tables: Tables,
    facts: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    commonness: np.ndarray,
    in_print: np.ndarray,
) -> None:
    for index in range(len(pairs)):
        pair = pairs[index]
        first, last = bounds[pair.form], bounds[pair.form + 1]
        gain, state = 0.0, facts[pair.start].state
        for at in range(first, last):
            logprob, state = step(tables, state, keys[at])
            gain += logprob
        for at in range(pair.start, min(pair.stop + _FOLLOWING, len(facts))):
            fact = facts[at]
            if at >= pair.stop:
                if fact.marks & OPENS_SENTENCE:
                    break
                logprob, state = step(tables, state, fact.key)
                gain += logprob
            gain -= fact.logprob
        pair.gain, pair.term_in_print = gain, np.inf
        for at in range(min(first + pair.head, last - 1), max(last - pair.tail, first + 1)):
            pair.rarest_of_term = min(pair.rarest_of_term, commonness[at])
            pair.term_in_print = min(pair.term_in_print, in_print[at])
