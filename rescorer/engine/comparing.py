"""How each candidate differs from the decoder's choice; see columns/guard.py."""

import re

import numpy as np

from rescorer.columns.guard import DIFFERENCE
from rescorer.columns.weights import PARTS, REPLACED
from rescorer.engine.scoring import Scored
from rescorer.features.keys import NO_KEYS
from rescorer.kernels.compiled import inner, kernel, total_of
from rescorer.kernels.hashing import get, new_table, set_default
from rescorer.lm.combined import LanguageModel
from rescorer.lm.denial import is_denial
from rescorer.lm.memory import Memory
from rescorer.lm.prompt import Prompt
from rescorer.text.agreement import word_beliefs
from rescorer.tokens import END, UNKNOWN

_REPEATING_PARTS = {Memory.name, Prompt.name}
_DIGIT = re.compile(r"\d")
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")
_NUMBER = re.compile(r"(?<!\S)[^\s\d]*\d\S*")
# A capital inside a sentence or a word, but for "I" and "I'm"; or a word with a digit.
_NAME = re.compile(
    r"(?<!\S)(?:(?<=[^.?!] )(?!I\b)[^\w\s]?[A-ZÀ-Þ]|\w+?[A-Z]|[^\s\d]*\d)\S*"
    r"|\b(?:Mrs?|Ms|Dr|St)\. \S+"
)
_SURE = 0.75  # the share of the decoder's belief with which it insists on a word
_WORDS_FOR_ONE_MORE = 30  # a long text gathers small changes, so each limit grows by one for these


def differences_of(
    scored: Scored, lm: LanguageModel, is_foreign: bool, by_part: bool
) -> np.ndarray:
    """A DIFFERENCE for each candidate. `by_part` asks what the contexts gave."""
    candidates, (tokens, leaves, logprob, unknown, predictions) = scored.candidates, scored.detail
    scores, text = candidates.scores, candidates.hypotheses[0].text
    record = scored.reading.moment.record
    decoder = scores["first_pass"]
    if candidates.kind in (PARTS, REPLACED):
        decoder = decoder + scores["first_pass_lm"]
    is_cased = not text.islower() and not text.isupper() and text.lower() != text
    is_written = is_cased or text.rstrip().endswith((".", "?", "!"))
    names = _names(text, is_cased, lm.language == "en")

    wording, words = lm.ngram.vocabulary.wording, candidates.model_words
    insisted = tokens.key[unknown] if scores["oov"].item(0) else NO_KEYS
    if len(insisted) and not is_written:
        insisted = _undoubted(insisted, *words, decoder[: candidates.decoded])

    differences = np.zeros(len(leaves), DIFFERENCE)
    _compare_words(
        differences,
        *words,
        decoder,
        candidates.decoded,
        wording.encode([" ".join(names)], [record.language]).keys if names else NO_KEYS,
        insisted,
        bool(predictions) and is_denial(candidates.keys_of(0)),
        is_written,
        is_foreign,
    )
    if candidates.proposals:
        differences["source"][candidates.decoded :] = [one.source for one in candidates.proposals]
    if predictions and by_part:
        others = {name: one for name, one in predictions.items() if name not in _REPEATING_PARTS}
        unrepeated = logprob if len(others) == len(predictions) else lm.logprobs(tokens, others)
        alone = unrepeated if others and lm.parts[0].essential else tokens.logprob
        ended = not record.partial
        stages = alone, unrepeated, logprob
        _compare_contexts(differences, tokens.word, tokens.parent, leaves, unknown, *stages, ended)
    return differences


def _names(text: str, is_cased: bool, is_english: bool) -> list[str]:
    """The words that a model should not judge: names, codes, numbers, and other alphabets'."""
    names = (
        _NAME.findall(text) if is_cased else _NUMBER.findall(text) if _DIGIT.search(text) else []
    )
    if is_english and not text.isascii():
        names += filter(_FOREIGN_LETTER.search, text.split())
    return names


@kernel
def _undoubted(
    unknown: np.ndarray, keys: np.ndarray, bounds: np.ndarray, decoder: np.ndarray
) -> np.ndarray:
    """Those that most of the decoder's list holds, by number or by the decoder's belief."""
    ones, beliefs = np.empty(len(decoder)), np.empty(len(decoder))
    for place in range(len(decoder)):
        ones[place], beliefs[place] = 1.0, np.exp(min(decoder[place] - decoder[0], 0.0))
    place_of, holders = word_beliefs(keys, bounds, ones)
    believed, sure = word_beliefs(keys, bounds, beliefs)[1], _SURE * total_of(beliefs)
    kept, count = np.empty(len(unknown), np.int64), 0
    for at in range(len(unknown)):
        kept[count], first = unknown[at], get(place_of, unknown[at])
        count += 2 * holders[first] > len(decoder) or believed[first] > sure
    return kept[:count]


@kernel
def _compare_words(
    differences: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    decoder: np.ndarray,
    decoded: int,
    names: np.ndarray,
    insisted: np.ndarray,
    denies: bool,
    is_written: bool,
    is_foreign: bool,
) -> None:
    # Each distinct word gets a number. The choice's come first, and are those below `own`.
    size, length = bounds[decoded], bounds[1]
    numbers, words = new_table(size), np.empty(size, np.int64)
    count = own = 0
    for position in range(size):
        words[position] = set_default(numbers, keys[position], count)
        count += words[position] == count
        own = count if position < length else own
    is_name, is_insisted = np.zeros(count, np.int64), np.zeros(count, np.int64)
    name_count = _mark(is_name, numbers, names, own)
    insisted_count = _mark(is_insisted, numbers, insisted, own)

    holder, slack = np.zeros(count, np.int64), length // _WORDS_FOR_ONE_MORE
    for place in range(len(differences)):
        differences[place].place = differences[place].source = place
    for place in range(1, decoded):
        kept = new = names_kept = insisted_kept = 0
        added = bounds[place + 1] - bounds[place] - length
        for position in range(bounds[place], bounds[place + 1]):
            word = words[position]
            if holder[word] != place:
                holder[word] = place
                kept, new = kept + (word < own), new + (word >= own)
                names_kept += is_name[word]
                insisted_kept += is_insisted[word]
        shorter, longer = (place, 0) if added < 0 else (0, place)
        one = differences[place]
        one.decoder = min(decoder[place] - decoder[0], 0.0)
        one.nested = _is_within(words, bounds, shorter, longer)
        one.added = added if one.nested else added - max(min(added, slack), -slack)
        one.changed, one.empty = max(max(own - kept, new), 1), added == -length
        one.loops = added - (kept + new - own) > 1 + slack
        one.written, one.denial = is_written, denies
        # One word may be a whole sentence, which only punctuation shows.
        one.loses_name = (names_kept < name_count) | (is_written & one.nested & (added < 0))
        one.loses_unknown = (insisted_kept < insisted_count) | is_foreign


@inner
def _mark(marks: np.ndarray, numbers: np.ndarray, keys: np.ndarray, own: int) -> int:
    """Mark those of the choice's words that have these keys, and count them."""
    count = 0
    for at in range(len(keys)):
        word = get(numbers, keys[at])
        if 0 <= word < own:
            count, marks[word] = count + 1 - marks[word], 1
    return count


@inner
def _is_within(words: np.ndarray, bounds: np.ndarray, shorter: int, longer: int) -> bool:
    """Whether leaving words out of one text makes the other."""
    found = bounds[shorter]
    for position in range(bounds[longer], bounds[longer + 1]):
        found += found < bounds[shorter + 1] and words[found] == words[position]
    return found == bounds[shorter + 1]


@kernel
def _compare_contexts(
    differences: np.ndarray,
    word: np.ndarray,
    parent: np.ndarray,
    leaves: np.ndarray,
    unknown: np.ndarray,
    alone: np.ndarray,
    unrepeated: np.ndarray,
    logprob: np.ndarray,
    ended: bool,
) -> None:
    """The three log probabilities are with no context, with all but repeats, and with all."""
    # Along the way to each token. The last row, which stays 0, is NO_PARENT's.
    sums = np.zeros((len(word) + 1, 3))
    for token in range(len(word)):
        before, counts = parent[token], ended | (word[token] != END)
        sums[token, 0] = sums[before, 0] + counts * (logprob[token] - unrepeated[token])
        sums[token, 1] = sums[before, 1] + (word[token] == UNKNOWN and not unknown[token])
        sums[token, 2] = sums[before, 2] + counts * (unrepeated[token] - alone[token])
    for place in range(len(leaves)):
        one = differences[place]
        one.context = sums[leaves[place], 0] - sums[leaves[0], 0]
        one.taught = sums[leaves[place], 1] - sums[leaves[0], 1]
        one.trained = sums[leaves[place], 2] - sums[leaves[0], 2]
