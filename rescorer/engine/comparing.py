"""How each candidate differs from the decoder's choice; see columns/guard.py."""

import re

import numpy as np

from rescorer.columns.guard import DIFFERENCE
from rescorer.columns.weights import PARTS, REPLACED
from rescorer.engine.scoring import Scored
from rescorer.features.keys import NO_KEYS
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, get, new_table, set_default
from rescorer.lm.combined import LanguageModel
from rescorer.lm.denial import is_denial
from rescorer.lm.memory import Memory
from rescorer.lm.prompt import Prompt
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

    differences = np.zeros(len(leaves), DIFFERENCE)
    _compare_words(
        differences,
        *candidates.model_words,
        decoder,
        candidates.decoded,
        lm.ngram.vocabulary.wording.encode([" ".join(names)], [record.language]).keys
        if names
        else NO_KEYS,
        tokens.key[unknown] if scores["oov"].item(0) else NO_KEYS,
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
def _compare_words(
    differences: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    decoder: np.ndarray,
    decoded: int,
    names: np.ndarray,
    unknown: np.ndarray,
    denies: bool,
    is_written: bool,
    is_foreign: bool,
) -> None:
    # Each distinct word gets a number. The choice's come first, and are those below `own`.
    numbers, words = new_table(bounds[decoded]), np.empty(bounds[decoded], np.int64)
    count = own = 0
    for position in range(len(words)):
        words[position] = set_default(numbers, keys[position], count)
        count += words[position] == count
        own = count if position < bounds[1] else own
    is_name = _marked(numbers, names, count)
    is_insisted = _marked(numbers, unknown, count)
    if len(unknown) and not is_written:
        _unmark_doubted(is_insisted, words, bounds, decoder[:decoded])
    name_count = insisted_count = 0
    for word in range(own):
        name_count += is_name[word]
        insisted_count += is_insisted[word]

    choice, holder = words[: bounds[1]], np.full(count, -1)
    slack = len(choice) // _WORDS_FOR_ONE_MORE
    for place, one in enumerate(differences):
        one.place = one.source = place
        if not 0 < place < decoded:
            continue
        text = words[bounds[place] : bounds[place + 1]]
        kept = new = names_kept = insisted_kept = 0
        for word in text:
            if holder[word] != place:
                holder[word] = place
                kept, new = kept + (word < own), new + (word >= own)
                names_kept += word < own and is_name[word]
                insisted_kept += word < own and is_insisted[word]
        added = len(text) - len(choice)
        one.decoder = min(decoder[place] - decoder[0], 0.0)
        one.nested = _is_within(text, choice) if added < 0 else _is_within(choice, text)
        one.added = added if one.nested else added - max(min(added, slack), -slack)
        one.changed, one.empty = max(own - kept, new, 1), len(text) == 0
        one.loops = added - (kept + new - own) > 1 + slack
        one.written, one.denial = is_written, denies
        # One word may be a whole sentence, which only punctuation shows.
        one.loses_name = names_kept < name_count or (is_written and one.nested and added < 0)
        one.loses_unknown = insisted_kept < insisted_count or is_foreign


@kernel
def _marked(numbers: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    marks = np.full(count, False)
    for key in keys:
        word = get(numbers, key)
        if word != ABSENT:
            marks[word] = True
    return marks


@kernel
def _unmark_doubted(
    marks: np.ndarray, words: np.ndarray, bounds: np.ndarray, decoder: np.ndarray
) -> None:
    """Leave the words that most of the list holds, by number or by the decoder's belief."""
    holder = np.full(len(marks), -1)
    holders, beliefs, total = np.zeros(len(marks)), np.zeros(len(marks)), 0.0
    for place in range(len(decoder)):
        belief = np.exp(min(decoder[place] - decoder[0], 0.0))
        total += belief
        for word in words[bounds[place] : bounds[place + 1]]:
            if holder[word] != place:
                holder[word] = place
                holders[word] += 1
                beliefs[word] += belief
    for word in range(len(marks)):
        marks[word] &= 2 * holders[word] > len(decoder) or beliefs[word] > _SURE * total


@inner
def _is_within(shorter: np.ndarray, longer: np.ndarray) -> bool:
    """Whether leaving words out of one makes the other."""
    found = 0
    for word in longer:
        found += found < len(shorter) and shorter[found] == word
    return found == len(shorter)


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
    for token, before in enumerate(parent):
        counts = ended or word[token] != END
        sums[token, 0] = sums[before, 0] + counts * (logprob[token] - unrepeated[token])
        sums[token, 1] = sums[before, 1] + (word[token] == UNKNOWN and not unknown[token])
        sums[token, 2] = sums[before, 2] + counts * (unrepeated[token] - alone[token])
    for place, one in enumerate(differences):
        one.context = sums[leaves[place], 0] - sums[leaves[0], 0]
        one.taught = sums[leaves[place], 1] - sums[leaves[0], 1]
        one.trained = sums[leaves[place], 2] - sums[leaves[0], 2]
