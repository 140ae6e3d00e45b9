"""The decoder's recurring confusions, mined from its past output and offered back as candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from rescorer.columns.column import Proposal
from rescorer.features.alignment import GAP, align
from rescorer.features.keys import keys_of
from rescorer.features.text import normalise

Phrase = tuple[str, ...]

SOURCES = 5  # how many of the decoder's best are mined, and corrected
MOST_PROPOSALS = 24

_BEGIN, _END = "<s>", "</s>"
_LONGEST = 5  # words on either side of a rule
_LEAST_COUNT = 2
_LEAST_RATE = 0.005
_DOUBT = 3  # added to a pattern's count, so that a rule seen twice in two is not certain
_MOST_RULES_A_PATTERN = 8
_MOST_RULES = 100_000
_REVISITED = 3  # proposals that are corrected a second time


class Rule(NamedTuple):
    heard: str
    meant: str
    times: int
    rate: float  # how often the decoder's `heard` stood for `meant`


@dataclass(frozen=True)
class Corrections:
    rules: list[Rule]

    @classmethod
    def mine(cls, lists: Iterable[tuple[Sequence[str], str]]) -> "Corrections":
        """From pairs of the decoder's best texts and the reference."""
        confusions: Counter[tuple[Phrase, Phrase]] = Counter()
        outputs = []
        for texts, reference in lists:
            said, heard = _marked(reference), [_marked(text) for text in texts[:SOURCES]]
            outputs.append(heard)
            confusions.update({pair for words in heard for pair in _confusions(words, said)})
        frequent = [
            (pair, n) for pair, n in confusions.most_common(_MOST_RULES) if n >= _LEAST_COUNT
        ]
        patterns = {heard for (heard, _), _ in frequent}
        seen: Counter[Phrase] = Counter()
        for heard in outputs:
            seen.update({phrase for words in heard for phrase in _spans(words)} & patterns)
        rules = (
            Rule(" ".join(heard), " ".join(meant), n, round(n / (seen[heard] + _DOUBT), 5))
            for (heard, meant), n in frequent
        )
        return cls([rule for rule in rules if rule.rate >= _LEAST_RATE])

    def propose(self, texts: Sequence[str], shares: Sequence[float]) -> list[Proposal]:
        """The likeliest texts that `texts` lack. `shares` says how far each of those is trusted.

        The evidence for each is the rate of its best rule (or of two in turn), its support from
        all the texts that lead to it, and how many times the rule was seen.
        """
        known = set(map(_marked, texts))
        best: dict[Phrase, tuple[float, int, float, int]] = {}
        support: defaultdict[Phrase, float] = defaultdict(float)

        def correct(words: Phrase, source: int, so_far: float) -> None:
            for new, (rate, count) in self._rewrites(words).items():
                weight = so_far * rate * shares[source]
                support[new] += weight
                if new not in best or weight > best[new][0]:
                    best[new] = weight, source, so_far * rate, count

        def leaders(count: int) -> list[Phrase]:
            ranked = sorted(support, key=support.__getitem__, reverse=True)
            return [new for new in ranked[: count + len(known)] if new not in known][:count]

        for source, text in enumerate(texts[:SOURCES]):
            correct(_marked(text), source, 1.0)
        for words in leaders(_REVISITED):
            correct(words, *best[words][1:3])
        return [
            Proposal(_spelled_like(texts[source], new[1:-1]), source, (rate, support[new], count))
            for new in leaders(MOST_PROPOSALS)
            for _, source, rate, count in [best[new]]
        ]

    def _rewrites(self, words: Phrase) -> dict[Phrase, tuple[float, int]]:
        """Each text that one rule makes of `words`, with the rate and count of its best rule."""
        rewrites: dict[Phrase, tuple[float, int]] = {}
        for begin in range(len(words)):
            for end in range(begin + 1, len(words) + 1):
                if (rules := self._by_pattern.get(words[begin:end])) is None:
                    break
                for meant, evidence in rules:
                    new = words[:begin] + meant + words[end:]
                    if new not in rewrites or evidence > rewrites[new]:
                        rewrites[new] = evidence
        return rewrites

    @cached_property
    def _by_pattern(self) -> dict[Phrase, list[tuple[Phrase, tuple[float, int]]]]:
        """The beginnings of patterns are here too, with no rules."""
        table: dict[Phrase, list[tuple[Phrase, tuple[float, int]]]] = {}
        for heard, meant, count, rate in self.rules:  # the commonest come first
            pattern = tuple(heard.split())
            for end in range(1, len(pattern) + 1):
                found = table.setdefault(pattern[:end], [])
            if len(found) < _MOST_RULES_A_PATTERN:
                found.append((tuple(meant.split()), (rate, count)))
        return table


def _marked(text: str) -> Phrase:
    return (_BEGIN, *normalise(text).split(), _END)


def _spans(words: Phrase) -> Iterator[Phrase]:
    for begin in range(len(words)):
        for end in range(begin + 1, min(begin + _LONGEST, len(words)) + 1):
            yield words[begin:end]


def _confusions(heard: Phrase, said: Phrase) -> Iterator[tuple[Phrase, Phrase]]:
    """Each run of errors, bare and with the right word on either side or on both."""
    pairs = align(keys_of(heard), keys_of(said)).tolist()
    at = to = 0
    for right, steps in groupby(pairs, lambda p: GAP not in p and heard[p[0]] == said[p[1]]):
        used, given = (sum(index != GAP for index in side) for side in zip(*steps, strict=True))
        for left, after in () if right else ((0, 0), (1, 0), (0, 1), (1, 1)):
            wrong, meant = (
                heard[at - left : at + used + after],
                said[to - left : to + given + after],
            )
            if wrong and max(len(wrong), len(meant)) <= _LONGEST:
                yield wrong, meant
        at, to = at + used, to + given


def _spelled_like(original: str, words: Phrase) -> str:
    """Words that the original has keep its spelling, and the others take its case."""
    if original.islower() and original.replace(" ", "").isalnum():
        return " ".join(words)
    spellings = {normalise(word): word for word in reversed(original.split())}
    return " ".join(spellings.get(w, w.upper() if original.isupper() else w) for w in words)
