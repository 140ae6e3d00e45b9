"""The decoder's recurring confusions, offered back as corrections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import ClassVar, NamedTuple

import numpy as np

from rescorer.features.keys import split_keys
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates, Edit, Proposal, softmax
from rescorer.proposals.differences import edits_between, edits_in_turn, shifted
from rescorer.proposals.mining import Phrase, Rule, mined_rules, with_marks
from rescorer.proposals.proposer import Proposer
from rescorer.proposals.rewriting import (
    CLOSING,
    OPENING,
    REWRITE,
    RuleTable,
    best_supported,
    with_rewrites,
)
from rescorer.text.normalisation import join_lines
from rescorer.text.scripts import cut, has_unspaced
from rescorer.text.spans import word_spans
from rescorer.tokens import Sentences

SOURCES = 5  # how many of the decoder's best are mined, and corrected
ORIGIN = "correction"

_REASON = "the recognizer often makes this mistake"
_MOST_PROPOSALS = 24
_REVISITED = 3  # proposals that are corrected a second time
_NO_REWRITES = np.empty(0, REWRITE)


class _Draft(NamedTuple):
    """One of the decoder's texts, corrected once."""

    source: int
    words: Phrase  # with its marks
    rate: float
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Corrections:
    rules: list[Rule]  # the commonest first

    @classmethod
    def mine(cls, lists: Iterable[tuple[Sequence[str], str]]) -> "Corrections":
        """From pairs of the decoder's best texts and the reference."""
        return cls(mined_rules((texts[:SOURCES], reference) for texts, reference in lists))

    def propose(
        self, texts: Sequence[str], sentences: Sentences, shares: np.ndarray
    ) -> list[Proposal]:
        """The likeliest texts that `texts` lack. `sentences` are their keys, and `shares` says how
        far each of the first few is trusted.

        The evidence for each is the rate of its best rule (or of two in turn), its support from
        all the texts that lead to it, and how many times the rule was seen.
        """
        mark = _in_whole_words if self._has_whole_words else with_marks
        if self._has_whole_words:
            sentences = _sentences_of(list(map(mark, texts)))
        found = with_rewrites(_NO_REWRITES, *self._table, *sentences, shares, 0)
        drafts, trust, marked = [], [], dict[int, Phrase]()
        for _, source, begin, rule, _ in best_supported(found, *sentences, _REVISITED).tolist():
            marked[source] = marked.get(source) or mark(texts[source])
            one = self.rules[rule]
            words, edits = _applied(one, marked[source], begin), _edits_at(*one[:2], begin)
            drafts.append(_Draft(source, words, one.rate, edits))
            trust.append(one.rate * shares.item(source))
        again = _sentences_of([draft.words for draft in drafts])
        found = with_rewrites(found, *self._table, *again, np.array(trust), SOURCES)
        proposals = []
        leaders = best_supported(found, *sentences, _MOST_PROPOSALS)
        for _, source, begin, rule, support in leaders.tolist():
            heard, meant, times, rate = one = self.rules[rule]
            edits = _edits_at(heard, meant, begin)
            if source >= SOURCES:  # it is a draft
                source, words, first_rate, first = drafts[source - SOURCES]
                old, rate = marked[source], first_rate * rate
                edits = edits_in_turn(first, edits, len(words) - len(old)) or edits_between(
                    old[1:-1], _applied(one, words, begin)[1:-1], _REASON
                )
            if self._has_whole_words:
                edits = _by_character(edits, mark(texts[source])[1:-1])
            proposals.append(Proposal(source, edits, ORIGIN, (rate, support, times)))
        return proposals

    @cached_property
    def _has_whole_words(self) -> bool:
        """Release 0.2 mined Chinese in the words that the decoder had cut it into."""
        return any(
            cut(words) != words for rule in self.rules for words in rule[:2] if not words.isascii()
        )

    @cached_property
    def _table(self) -> RuleTable:
        heard, meant, times, rates = list(zip(*self.rules, strict=True)) or [()] * 4
        return RuleTable.of(heard, meant, rates, times)


@dataclass(frozen=True, kw_only=True)
class Corrector(Proposer):
    """Corrections for a list. `sharpness` turns its first-pass scores into log odds."""

    name: ClassVar[str] = "corrections"

    corrections: Corrections
    sharpness: float

    def propose(self, candidates: Candidates, moment: Moment, lm: LanguageModel) -> list[Proposal]:
        shares = softmax(self.sharpness * candidates.scores["first_pass"][:SOURCES])
        texts = [one.text for one in candidates.hypotheses]
        return self.corrections.propose(texts, candidates.sentences, shares)


def _applied(rule: Rule, marked: Phrase, begin: int) -> Phrase:
    return (*marked[:begin], *rule.meant.split(), *marked[begin + len(rule.heard.split()) :])


@lru_cache(maxsize=1 << 14)
def _edits_at(heard: str, meant: str, begin: int) -> tuple[Edit, ...]:
    """What a rule changes where it matches at `begin`, which counts the opening mark."""
    return shifted(edits_between(heard.split(), meant.split(), _REASON), begin - 1)


def _sentences_of(marked: Sequence[Phrase]) -> Sentences:
    return Sentences(*split_keys(join_lines([" ".join(one[1:-1]) for one in marked]), len(marked)))


def _by_character(edits: tuple[Edit, ...], words: Phrase) -> tuple[Edit, ...]:
    places = [0, *accumulate(len(cut(word).split()) for word in words)]
    return tuple(one._replace(start=places[one.start], stop=places[one.stop]) for one in edits)


def _in_whole_words(text: str) -> Phrase:
    words: list[str] = []
    done = -1  # where the last character ended
    for word, start, end in word_spans(text):
        is_character = has_unspaced(word)
        words.append(words.pop() + word if is_character and start == done else word)
        done = end if is_character else -1
    return (OPENING, *words, CLOSING)
