"""Finding a decoder's recurring confusions in its past output."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rescorer.proposals.differences import differing_runs
from rescorer.proposals.rewriting import CLOSING, OPENING
from rescorer.text.normalisation import normalise

Phrase = tuple[str, ...]

_LONGEST = 5  # words on either side of a rule
_LEAST_COUNT = 2
_LEAST_RATE = 0.005
_DOUBT = 3  # added to a pattern's count, so that a rule seen twice in two is not certain
_MOST_RULES = 100_000


class Rule(NamedTuple):
    heard: str
    meant: str
    times: int
    rate: float  # how often the decoder's `heard` stood for `meant`


def mined_rules(lists: Iterable[tuple[Sequence[str], str]]) -> list[Rule]:
    """From pairs of the decoder's texts and the reference. The commonest come first."""
    confusions: Counter[tuple[Phrase, Phrase]] = Counter()
    outputs = []
    for texts, reference in lists:
        said, heard = with_marks(reference), [with_marks(text) for text in texts]
        outputs.append(heard)
        pairs = (pair for words in heard for pair in _confusions(words, said))
        confusions.update(dict.fromkeys(pairs, 1))  # each once, and in a fixed order
    frequent = [(pair, n) for pair, n in confusions.most_common(_MOST_RULES) if n >= _LEAST_COUNT]
    patterns = {heard for (heard, _), _ in frequent}
    seen: Counter[Phrase] = Counter()
    for heard in outputs:
        seen.update({phrase for words in heard for phrase in _spans(words)} & patterns)
    rules = (
        Rule(" ".join(heard), " ".join(meant), n, round(n / (seen[heard] + _DOUBT), 5))
        for (heard, meant), n in frequent
    )
    return [rule for rule in rules if rule.rate >= _LEAST_RATE]


def with_marks(text: str) -> Phrase:
    return (OPENING, *normalise(text).split(), CLOSING)


def _spans(words: Phrase) -> Iterator[Phrase]:
    for begin in range(len(words)):
        for end in range(begin + 1, min(begin + _LONGEST, len(words)) + 1):
            yield words[begin:end]


def _confusions(heard: Phrase, said: Phrase) -> Iterator[tuple[Phrase, Phrase]]:
    """Each run of errors, bare and with the right word on either side or on both."""
    for at, stop, to, end in differing_runs(heard, said):
        for left, after in ((0, 0), (1, 0), (0, 1), (1, 1)):
            wrong, meant = heard[at - left : stop + after], said[to - left : end + after]
            if wrong and max(len(wrong), len(meant)) <= _LONGEST:
                yield wrong, meant
