"""What the judge is told of each pair."""

from math import log
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import combine
from rescorer.glossary.exact import FORM, START, STOP
from rescorer.glossary.near import NearIndex
from rescorer.glossary.rarity import RARE, UNHEARD, word_commonness
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, get, new_table, set_default
from rescorer.ngram.tables import Tables, start_state
from rescorer.proposals.respelling.heard import (
    AFTER_PAUSE,
    CAPITAL,
    LOWER_CASE,
    OPENS_SENTENCE,
    Heard,
    step,
)
from rescorer.proposals.respelling.search import phone_count
from rescorer.tokens import Sentences

# In the order of the columns. With 1 or -1, more of it may only raise or only lower the odds.
# "Heard" and "term" are the words in which the two sides differ.
EVIDENCE = {
    "distance by sound": -1,
    "distance by letter": -1,
    "both, for each phone": -1,
    "both, for each phone of the differing words": -1,
    "phones of the term": 1,
    "phones of the shared words": 1,
    "phones heard beyond the term's": 0,
    "words heard": 0,
    "words of the term": 0,
    "share of letters in a common beginning": 0,
    "share of letters in a common end": 0,
    "lead over the next term": 1,
    "lead over overlapping stretches": 1,
    "lead over the term's other stretches here": 1,
    "log size of the list": -1,
    "is a part of a name": -1,
    "is from a document": -1,
    "times that the term is in the text": 1,
    "times that the heard word is": 0,
    "share of the list that is in the text": 1,
    "share of heard words that are listed": -1,
    "has a capital": 1,
    "holds a pause": -1,
    "log probability of the heard words in context": -1,
    "gain in log probability": 1,
    "commonness of the rarest heard word": -1,
    "commonness of the commonest": 0,
    "commonness of the term": 0,
    "heard words that no dictionary has": 1,
    "the term is in the dictionary": 0,
    "log odds that the text's other rare words are listed": 1,
}
_COLUMNS = len(EVIDENCE)
_LIST, _TEXT, _ENGLISH = 14, 17, 23  # where the columns of each kind begin
_MOST_COUNTED = 8
_FOLLOWING = 2  # words whose probability an edit can change


class About(NamedTuple):
    """A list, and how it is compared."""

    size: int
    phrase_count: int
    is_document: bool
    english: bool


@kernel
def evidence(
    general: Tables,
    heard: Heard,
    index: NearIndex,
    forms: Sentences,
    pairs: np.ndarray,
    found: np.ndarray,
    about: About,
) -> np.ndarray:
    """A row for each pair. `found` are the list's occurrences in the text."""
    rows = np.zeros((len(pairs), _COLUMNS), np.float32)
    form_keys = np.empty(len(found), np.int64)
    for at in range(len(found)):
        form_keys[at] = combine(1, found[at, FORM])
    word_places, word_counts = _counted(heard.keys)
    form_places, form_counts = _counted(form_keys)
    listed, unlisted, forms_said = _rare_words(heard, word_counts, found, form_counts)
    for at in range(len(pairs)):
        pair, row = pairs[at], rows[at]
        form = index.sayings[pair.saying].form
        _describe_match(heard, index, pairs, at, row)
        rarest, own_rare = _describe_heard(heard, pair.start, pair.head, pair.stop - pair.tail, row)
        row[_LIST], row[_LIST + 1] = log(about.size), form >= about.phrase_count
        row[_LIST + 2] = about.is_document
        place = get(form_places, combine(1, form))
        row[_TEXT] = 0 if place == ABSENT else min(form_counts[place], 3)
        row[_TEXT + 1] = min(word_counts[get(word_places, heard.keys[rarest])], 4)
        row[_TEXT + 2] = forms_said / (about.size + 100)
        if about.english:
            _describe_term(general, heard, index, forms, pairs, at, row)
            others = min(max(unlisted - own_rare, 0), _MOST_COUNTED)
            row[_ENGLISH + 7] = log((min(listed, _MOST_COUNTED) + 0.5) / (others + 0.5))
        else:
            row[_ENGLISH:] = 0
    return rows


@inner
def _describe_heard(
    heard: Heard, first: int, head: int, stop: int, row: np.ndarray
) -> tuple[int, int]:
    """Returns the rarest of the words, and how many of them `_rare_words` counts as unlisted."""
    rarest = start = first + head
    marks = listed = own_rare = unknown = 0
    commonest = np.float32(UNHEARD)
    for at in range(start, stop):
        facts, is_known = heard.facts[at], heard.said.words[at].in_dictionary > 0
        rarest = at if facts.commonness < heard.facts[rarest].commonness else rarest
        commonest = max(commonest, facts.commonness)
        marks |= facts.marks & (CAPITAL | LOWER_CASE if at == first else -1)
        listed += facts.listed_until > 0
        own_rare += is_known and facts.commonness < RARE and not facts.listed_until
        unknown += not is_known
    row[_TEXT + 3], row[_TEXT + 5] = listed / (stop - start), marks & AFTER_PAUSE > 0
    row[_TEXT + 4] = 1 if marks & CAPITAL else -1 if marks & LOWER_CASE else 0
    row[_ENGLISH], row[_ENGLISH + 2] = _fit(heard, start, stop), heard.facts[rarest].commonness
    row[_ENGLISH + 3], row[_ENGLISH + 5] = commonest, unknown > 0
    return rarest, own_rare


@inner
def _describe_term(
    general: Tables,
    heard: Heard,
    index: NearIndex,
    forms: Sentences,
    pairs: np.ndarray,
    at: int,
    row: np.ndarray,
) -> None:
    pair = pairs[at]
    saying = index.sayings[pair.saying]
    term = forms.keys[forms.bounds[saying.form] : forms.bounds[saying.form + 1]]
    row[_ENGLISH + 1], row[_ENGLISH + 6] = gain(general, heard, pair.start, pair.stop, term), 1
    for key in term[min(pair.head, len(term) - 1) : max(len(term) - pair.tail, 1)]:
        row[_ENGLISH + 4] = min(row[_ENGLISH + 4], word_commonness(general, key))
    for word in range(saying.start + pair.head, saying.stop - pair.tail):
        row[_ENGLISH + 6] *= index.said.words[word].in_dictionary


@inner
def gain(tables: Tables, heard: Heard, start: int, stop: int, term: np.ndarray) -> float:
    """In the text's log probability, if `term` took the place of the words [start, stop)."""
    keys, state, first = heard.keys, start_state(tables), start
    while (
        first > max(start - tables.order + 1, 0) and not heard.facts[first].marks & OPENS_SENTENCE
    ):
        first -= 1
    for at in range(first, start):
        state = step(tables, state, keys[at])[1]
    end = stop
    while end < min(stop + _FOLLOWING, len(keys)) and not heard.facts[end].marks & OPENS_SENTENCE:
        end += 1
    total, before = 0.0, state
    for at in range(start, end):
        logprob, before = step(tables, before, keys[at])
        total -= logprob
    for at in range(len(term) + end - stop):
        key = term[at] if at < len(term) else keys[stop + at - len(term)]
        logprob, state = step(tables, state, key)
        total += logprob
    return total


@inner
def _fit(heard: Heard, start: int, stop: int) -> float:
    """The words' log probability, with what they add to that of the next."""
    total = 0.0
    for at in range(start, stop):
        total += heard.facts[at].logprob
    if stop < len(heard.keys) and not heard.facts[stop].marks & OPENS_SENTENCE:
        total += heard.facts[stop].logprob - heard.facts[stop].commonness
    return total


@inner
def _describe_match(
    heard: Heard, index: NearIndex, pairs: np.ndarray, at: int, row: np.ndarray
) -> None:
    pair = pairs[at]
    saying = index.sayings[pair.saying]
    start, stop = pair.start + pair.head, pair.stop - pair.tail
    first, last = saying.start + pair.head, saying.stop - pair.tail
    ending = pair.keeps_ending * heard.said.words[stop - 1].ending_phones
    ours = phone_count(heard.said, start, stop) - ending
    theirs = phone_count(index.said, first, last)
    row[0], row[1], row[2] = pair.by_sound, pair.by_letter, pair.cost
    row[3] = (pair.by_sound + 0.5 * pair.by_letter) / max(ours, theirs)
    row[4], row[5] = theirs, phone_count(index.said, saying.start, saying.stop) - theirs
    row[6], row[7], row[8] = ours - theirs, stop - start, last - first

    words, term = heard.said.words, index.said.words
    written = heard.said.letters[words[start].letter : words[stop].letter - pair.keeps_ending]
    meant = index.said.letters[term[first].letter : term[last].letter]
    shorter, head, tail = min(len(written), len(meant)), 0, 0
    while head < shorter and written[head] == meant[head]:
        head += 1
    while tail < shorter and written[-1 - tail] == meant[-1 - tail]:
        tail += 1
    row[9], row[10], row[11] = head / max(shorter, 1), tail / max(shorter, 1), pair.lead

    row[12] = row[13] = 0.5
    for direction in (-1, 1):
        other = at + direction
        while 0 <= other < len(pairs) and pair.start - 4 < pairs[other].start < pair.stop:
            rival = pairs[other]
            if rival.stop > pair.start and (rival.start != pair.start or rival.stop != pair.stop):
                column = 12 + (rival.saying == pair.saying)
                row[column] = min(row[column], rival.cost - pair.cost)
            other += direction


@kernel
def _counted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table from each key to where it first stands, and at that place how often it does."""
    places, counts = new_table(len(keys)), np.zeros(len(keys), np.int64)
    for at in range(len(keys)):
        counts[set_default(places, keys[at], at)] += 1
    return places, counts


@inner
def _rare_words(
    heard: Heard, word_counts: np.ndarray, found: np.ndarray, form_counts: np.ndarray
) -> tuple[int, int, int]:
    """How many distinct rare words of the text are in this list and in none; and how many of the
    list's forms are in the text, short of very common words."""
    listed = unlisted = forms_said = 0
    for at in range(len(heard.keys)):
        is_rare = heard.facts[at].commonness < RARE and heard.said.words[at].in_dictionary
        unlisted += is_rare and word_counts[at] > 0 and not heard.facts[at].listed_until
    for row in range(len(found)):
        if form_counts[row]:
            commonness = heard.facts[found[row, START]].commonness
            listed += commonness < RARE
            forms_said += commonness < RARE + 2 or found[row, STOP] > found[row, START] + 1
    return listed, unlisted, forms_said
