"""The parts of a feedback record that count at once. They are worked out on arrival, and stored."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from rescorer.engine import Rescorer
from rescorer.errors import InputError, located
from rescorer.features.keys import keys_of
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import Ngram
from rescorer.profiles import limits
from rescorer.profiles.counts import room_and_hour
from rescorer.proposals.differences import differing_runs
from rescorer.records import Record
from rescorer.text.normalisation import normalise
from rescorer.text.spans import Span, word_spans
from rescorer.tokens import UNKNOWN

LONGEST_MISTAKE = 4  # words on either side

# Chances of a word. An uncommon one may be a name, and a rare one is taken for a name.
_UNCOMMON_IF_CAPITAL, _UNCOMMON, _RARE = 2e-4, 2e-5, 2e-6
_SOMEWHAT_ALIKE, _ALIKE, _MISTYPED = 0.4, 0.6, 0.82  # shares of letters in common


class Mistake(Struct, frozen=True, array_like=True, gc=False):
    """Words that the recognizer heard, between two neighbours, and what was meant by them."""

    before: str  # empty at the start of the sentence, as `after` is at its end
    heard: str
    after: str
    meant: str  # as it is to be written; the others are normalised
    of_name: bool = False  # then one correction is enough to act on


class FeedbackSummary(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str
    room: str | None = None
    hour: float | None = None
    decoded: bool = False  # whether the record had the recognizer's output, which fitting needs
    mistakes: tuple[Mistake, ...] = ()
    terms: tuple[str, ...] = ()  # the names that were corrected


def summarise(record: Record, model: Rescorer) -> FeedbackSummary:
    """The mistakes are those of the recognizer's choice and, if it is another, of the model's."""
    with located(record.read_from):
        if (text := record.reference) is None:
            raise InputError("feedback needs the right `text`")
        said = word_spans(text)
        limits.FEEDBACK_WORDS.check(len(said))
    found: dict[Mistake, list[str]] = {}
    if record.decoded:
        result, candidates = next(model.walk([for_learning(record)]))
        for heard in dict.fromkeys(map(normalise, (candidates.hypotheses[0].text, result.text))):
            found.update(_mistakes(heard.split(), text, said, model.lm.ngram))
    terms = dict.fromkeys(term for some in found.values() for term in some)
    return FeedbackSummary(text, *room_and_hour(record), record.decoded, tuple(found), tuple(terms))


def for_learning(record: Record) -> Record:
    """Without the fields that only shaped the answer to one request."""
    asked = {"weights": None, "top": None, "return_lattice": None, "profile": None}
    return replace(record, **asked, explain=False, mbr=False, partial=False, respell=True)


def word_chances(words: Sequence[str], ngram: Ngram) -> np.ndarray:
    """How often each word is said, under the model or in general English. 0 if neither has it."""
    keys, chances = keys_of(words), np.zeros(len(words))
    for known in (ngram, general_english().ngram):
        ids = known.vocabulary.ids(keys)
        chances = np.maximum(chances, (ids != UNKNOWN) * known.unigram[ids])
    return chances


def _mistakes(
    heard: list[str], text: str, said: list[Span], ngram: Ngram
) -> Iterator[tuple[Mistake, list[str]]]:
    """Each with the names that it mends."""
    words = [span.word for span in said]
    if not heard or not words or heard == words:
        return
    if text.isupper() and len(text.lower()) == len(text):
        text = text.lower()
    chances, heard_chances = word_chances(words, ngram), word_chances(heard, ngram)
    capitals = np.array([_is_capitalised(text, span) for span in said])
    may_be_name = chances < np.where(capitals, _UNCOMMON_IF_CAPITAL, _UNCOMMON)
    may_be_name &= [word[0].isalpha() for word in words]
    if np.count_nonzero(chances == 0) > max(2, len(words) / 2):  # another language
        may_be_name &= capitals

    def written(begin: int, end: int) -> str:
        """A capital that only opens the sentence is not part of the word."""
        piece = text[said[begin].start : said[end - 1].end]
        return piece if begin or may_be_name[0] else piece[0].lower() + piece[1:]

    for start, stop, begin, end in differing_runs(heard, words):
        runs = (list(run) for kept, run in groupby(range(begin, end), may_be_name.item) if kept)
        wrong, right = "".join(heard[start:stop]), "".join(words[begin:end])
        names = [
            written(run[0], run[-1] + 1)
            for run in runs
            if wrong
            and len(run) <= LONGEST_MISTAKE
            and _is_misheard_name(
                wrong,
                right,
                heard_chances[start:stop].min(),
                chances[run].min(),
                capitals[run].any(),
            )
        ]
        of_name = bool(names and may_be_name[begin:end].all())
        if not (wrong and right):  # a word gained or lost is known by the word beside it
            left = int(start > 0)
            start, begin, stop, end = start - left, begin - left, stop + 1 - left, end + 1 - left
        if max(stop - start, end - begin) <= LONGEST_MISTAKE:
            before, after = heard[start - 1] if start else "", "".join(heard[stop : stop + 1])
            yield (
                Mistake(before, " ".join(heard[start:stop]), after, written(begin, end), of_name),
                names,
            )


def _is_misheard_name(
    wrong: str, right: str, wrong_chance: float, right_chance: float, has_capital: bool
) -> bool:
    """As against a slip in typing the correction, another way to spell, or some other word."""
    likeness = SequenceMatcher(None, wrong[:80], right[:80]).ratio()
    if has_capital:
        return wrong_chance < _UNCOMMON or likeness >= _SOMEWHAT_ALIKE
    if wrong_chance and (wrong.startswith(right) or right.startswith(wrong)):
        return False
    if wrong_chance >= _UNCOMMON:
        return right_chance < _RARE and _SOMEWHAT_ALIKE <= likeness < _MISTYPED
    if right_chance < _RARE:
        return wrong_chance < _RARE or likeness >= _SOMEWHAT_ALIKE
    return likeness >= _ALIKE


def _is_capitalised(text: str, word: Span) -> bool:
    """Other than for opening a sentence."""
    before = text[max(word.start - 4, 0) : word.start].rstrip(" \"'“‘(¿¡")
    return text[word.start].isupper() and bool(before) and not before.endswith((".", "!", "?"))
