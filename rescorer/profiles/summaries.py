"""The parts of a feedback record that count at once. They are worked out on arrival, and stored."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rescorer.engine import Rescorer
from rescorer.errors import InputError, located
from rescorer.ngram.tables import Ngram
from rescorer.profiles import limits
from rescorer.profiles.counts import room_and_hour
from rescorer.profiles.names import NameFinder
from rescorer.proposals.differences import differing_runs
from rescorer.records import Record
from rescorer.text.normalisation import normalise
from rescorer.text.spans import Span, word_spans

LONGEST_MISTAKE = 4  # words on either side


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


def _mistakes(
    heard: list[str], text: str, said: list[Span], ngram: Ngram
) -> Iterator[tuple[Mistake, list[str]]]:
    """Each with the names that it mends."""
    words = [span.word for span in said]
    if not heard or not words or heard == words:
        return
    if text.isupper() and len(text.lower()) == len(text):
        text = text.lower()
    finder = NameFinder(heard, text, said, ngram)

    def written(begin: int, end: int) -> str:
        """A capital that only opens the sentence is not part of the word."""
        piece = text[said[begin].start : said[end - 1].end]
        return piece if begin or finder.may_be_name[0] else piece[0].lower() + piece[1:]

    for start, stop, begin, end in differing_runs(heard, words):
        sides = slice(start, stop), slice(begin, end)
        names = [written(name.start, name.stop) for name in finder.names(*sides)]
        of_name = bool(names) and finder.will_recur(*sides)
        if start == stop or begin == end:  # a word gained or lost is known by the word beside it
            left = int(start > 0)
            start, begin, stop, end = start - left, begin - left, stop + 1 - left, end + 1 - left
        if max(stop - start, end - begin) <= LONGEST_MISTAKE:
            before, after = heard[start - 1] if start else "", "".join(heard[stop : stop + 1])
            wrong = " ".join(heard[start:stop])
            yield Mistake(before, wrong, after, written(begin, end), of_name), names
