"""The decoder's recurring confusions, mined from its past output and offered back as candidates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import ClassVar, NamedTuple

import numpy as np

from rescorer.features.keys import keys_of, split_keys
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates, Edit, Proposal, softmax
from rescorer.proposals.differences import differing_runs, edits_between, edits_in_turn, shifted
from rescorer.proposals.proposer import Proposer
from rescorer.proposals.rewriting import (
    HASH,
    RULE,
    RuleTable,
    best_supported,
    rewrites,
    text_hashes,
)
from rescorer.text.normalisation import join_lines, normalise
from rescorer.text.scripts import cut, has_unspaced
from rescorer.text.spans import word_spans

Phrase = tuple[str, ...]

SOURCES = 5  # how many of the decoder's best are mined, and corrected
MOST_PROPOSALS = 24
ORIGIN = "correction"

_REASON = "the recognizer often makes this mistake"
_BEGIN, _END = "<s>", "</s>"
_LONGEST = 5  # words on either side of a rule
_LEAST_COUNT = 2
_LEAST_RATE = 0.005
_DOUBT = 3  # added to a pattern's count, so that a rule seen twice in two is not certain
_MOST_RULES = 100_000
_REVISITED = 3  # proposals that are corrected a second time


class Rule(NamedTuple):
    heard: str
    meant: str
    times: int
    rate: float  # how often the decoder's `heard` stood for `meant`


class _Draft(NamedTuple):
    words: Phrase
    source: int  # the decoder's text that it was made from
    rate: float  # the product of its rules' rates
    edits: tuple[Edit, ...]  # that made it


@dataclass(frozen=True)
class Corrections:
    rules: list[Rule]  # the commonest first

    @classmethod
    def mine(cls, lists: Iterable[tuple[Sequence[str], str]]) -> "Corrections":
        """From pairs of the decoder's best texts and the reference."""
        confusions: Counter[tuple[Phrase, Phrase]] = Counter()
        outputs = []
        for texts, reference in lists:
            said, heard = _marked(reference), [_marked(text) for text in texts[:SOURCES]]
            outputs.append(heard)
            pairs = (pair for words in heard for pair in _confusions(words, said))
            confusions.update(dict.fromkeys(pairs, 1))  # each once, and in a fixed order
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
        marked = list(map(_in_whole_words if self._has_whole_words else _marked, texts))
        keys, bounds = split_keys(join_lines(map(" ".join, marked)), len(marked))
        known = text_hashes(keys, bounds)
        drafts = [_Draft(words, source, 1.0, ()) for source, words in enumerate(marked[:SOURCES])]
        found = [
            rewrites(*self._table, keys[bounds[at] : bounds[at + 1]]) for at in range(len(drafts))
        ]
        for draft, begin, end, rule, _ in self._leaders(drafts, found, shares, known, _REVISITED):
            edits, rate = self._edits_of(rule, begin), self.rules[rule].rate
            drafts.append(_Draft(self._spliced(draft, begin, end, rule), draft.source, rate, edits))
            found.append(rewrites(*self._table, keys_of(drafts[-1].words)))
        proposals = []
        for draft, begin, end, rule, support in self._leaders(
            drafts, found, shares, known, MOST_PROPOSALS
        ):
            old, edits = marked[draft.source][1:-1], self._edits_of(rule, begin)
            if draft.edits and not (
                edits := edits_in_turn(draft.edits, edits, len(draft.words) - 2 - len(old))
            ):
                edits = edits_between(old, self._spliced(draft, begin, end, rule)[1:-1], _REASON)
            if self._has_whole_words:
                edits = _by_character(edits, old)
            _, _, times, rate = self.rules[rule]
            proposals.append(
                Proposal(draft.source, edits, ORIGIN, (draft.rate * rate, support, times))
            )
        return proposals

    def _spliced(self, draft: _Draft, begin: int, end: int, rule: int) -> Phrase:
        return (*draft.words[:begin], *self.rules[rule].meant.split(), *draft.words[end:])

    def _edits_of(self, rule: int, begin: int) -> tuple[Edit, ...]:
        """What a rule changes where it matches at `begin`, which counts the opening mark."""
        heard, meant, _, _ = self.rules[rule]
        return _edits_at(heard, meant, begin - 1)

    @cached_property
    def _has_whole_words(self) -> bool:
        """Release 0.2 mined Chinese in the words that the decoder had cut it into."""
        return any(
            cut(words) != words for rule in self.rules for words in rule[:2] if not words.isascii()
        )

    def _leaders(
        self,
        drafts: list[_Draft],
        found: list[np.ndarray],
        shares: Sequence[float],
        known: np.ndarray,
        most: int,
    ) -> list[tuple[_Draft, int, int, int, float]]:
        """The best supported of the rewrites `found` for each draft: the draft, the span of
        its words, the rule that rewrites them, and the support."""
        rows, owner = np.concatenate(found), np.repeat(range(len(drafts)), list(map(len, found)))
        trust = np.array([draft.rate * shares[draft.source] for draft in drafts])
        weights = trust[owner] * self._rates[rows[:, RULE]]
        best, support = best_supported(rows[:, HASH].copy(), weights, known, most)
        chosen = zip(rows[best].tolist(), owner[best].tolist(), support.tolist(), strict=True)
        return [
            (drafts[at], begin, end, rule, total) for (_, begin, end, rule), at, total in chosen
        ]

    @cached_property
    def _rates(self) -> np.ndarray:
        return np.array([rule.rate for rule in self.rules], float)

    @cached_property
    def _table(self) -> RuleTable:
        heard, meant = [rule.heard for rule in self.rules], [rule.meant for rule in self.rules]
        times = np.array([rule.times for rule in self.rules])
        return RuleTable.of(heard, meant, np.argsort(np.lexsort([times, self._rates])))


@dataclass(frozen=True, kw_only=True)
class Corrector(Proposer):
    """Corrections for a list. `sharpness` turns its first-pass scores into log odds."""

    name: ClassVar[str] = "corrections"

    corrections: Corrections
    sharpness: float

    def propose(self, candidates: Candidates, moment: Moment, lm: LanguageModel) -> list[Proposal]:
        shares = softmax(self.sharpness * candidates.scores["first_pass"][:SOURCES]).tolist()
        return self.corrections.propose([one.text for one in candidates.hypotheses], shares)


@lru_cache(maxsize=1 << 14)
def _edits_at(heard: str, meant: str, start: int) -> tuple[Edit, ...]:
    return shifted(edits_between(heard.split(), meant.split(), _REASON), start)


def _by_character(edits: tuple[Edit, ...], words: Phrase) -> tuple[Edit, ...]:
    places = [0, *accumulate(len(cut(word).split()) for word in words)]
    return tuple(one._replace(start=places[one.start], stop=places[one.stop]) for one in edits)


def _marked(text: str) -> Phrase:
    return (_BEGIN, *normalise(text).split(), _END)


def _in_whole_words(text: str) -> Phrase:
    words: list[str] = []
    done = -1  # where the last character ended
    for word, start, end in word_spans(text):
        is_character = has_unspaced(word)
        words.append(words.pop() + word if is_character and start == done else word)
        done = end if is_character else -1
    return (_BEGIN, *words, _END)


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
