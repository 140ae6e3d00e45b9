"""Mending, from the next request on, a mistake that feedback has corrected.

Feedback is mostly sent when something is wrong, so it says little of how often the same words were
heard rightly. The commoner they are, the more corrections it takes to change them.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

from rescorer.features.keys import END_KEY
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.tables import Ngram
from rescorer.profiles.counts import Counts
from rescorer.profiles.growing import Growing
from rescorer.profiles.names import word_chances
from rescorer.profiles.summaries import LONGEST_MISTAKE, Mistake
from rescorer.proposals.candidates import Candidates, Edit, Proposal
from rescorer.proposals.corrections import ORIGIN, SOURCES
from rescorer.proposals.proposer import Proposer
from rescorer.text.normalisation import normalise

Pattern = tuple[str | None, str, str | None]  # the words heard between neighbours; None is any
# How many times each text was meant, and whether it is a name; the commonest first. A worker holds
# very many, so they are tuples, which the garbage collector stops visiting.
Meant = tuple[tuple[int, str, bool], ...]
Verdict = tuple[float, str]  # the log odds, and the text

_REASON = "the profile's feedback corrected this"
# Right uses of a pattern that are assumed besides those in the feedback.
_DOUBT, _DOUBT_OF_NAME = 1.5, 0.25
_UNSEEN_WORDS, _UNSEEN_FOR_EACH_SEEN = 1000, 5  # the speech for which no feedback was sent
_UNKNOWN_CHANCE = 1e-3  # unless it stands for a name, a word that the model lacks may be common
_LEAST_ODDS_BESIDE_FIT = 1.0
_MOST_VERDICTS = 2000


@dataclass(frozen=True, kw_only=True)
class Mistakes(Proposer):
    name: ClassVar[str] = "feedback"
    judges: ClassVar[bool] = True

    corrected: Growing[Pattern, Meant] = field(default_factory=Growing)
    openings: frozenset[str] = frozenset()  # the first word of each pattern
    counts: Counts = field(default_factory=Counts)  # of what was really said
    words: int = 0  # in the feedback
    beside_fit: bool = False  # a fit sees more, so doubtful cases are left to it

    def plus(self, signed: Iterable[tuple[Mistake, int]]) -> "Mistakes":
        """A sign of -1 takes out a mistake that was counted before."""
        changed: dict[Pattern, Meant] = {}
        openings = set()
        for mistake, sign in signed:
            openings.add(mistake.heard.partition(" ")[0])
            for pattern in _patterns(mistake.before, mistake.heard, mistake.after):
                meant = changed.get(pattern, self.corrected.get(pattern, ()))
                changed[pattern] = _counted(meant, mistake, sign)
        all_openings = self.openings if openings <= self.openings else self.openings | openings
        return replace(self, corrected=self.corrected | changed, openings=all_openings)

    def propose(self, candidates: Candidates, moment: Moment, lm: LanguageModel) -> list[Proposal]:
        if not moment.record.respell:
            return []
        return [
            Proposal(source, (Edit(start, stop, text, _REASON),), ORIGIN, odds=odds)
            for source, hypothesis in enumerate(candidates.hypotheses[:SOURCES])
            for start, stop, (odds, text) in self._found(hypothesis.text, moment)
        ]

    def _found(self, text: str, moment: Moment) -> Iterator[tuple[int, int, Verdict]]:
        words = normalise(text).split()
        if self.openings.isdisjoint(words):
            return
        words, verdicts = [*words, ""], self._verdicts  # "" is both before and after the sentence
        for start in (at for at, word in enumerate(words) if word in self.openings):
            for stop in range(start + 1, min(start + LONGEST_MISTAKE + 1, len(words))):
                if (None, heard := " ".join(words[start:stop]), None) not in self.corrected:
                    continue
                if moment.record.partial and not words[stop]:
                    continue  # its last word may yet be followed by others
                place = words[start - 1], heard, words[stop]
                if (verdict := verdicts.get(place)) is None:
                    if len(verdicts) > _MOST_VERDICTS:
                        verdicts.clear()
                    verdict = verdicts[place] = self._verdict(*place, moment.ngram)
                if verdict[0] > 0:
                    yield start, stop, verdict

    def _verdict(self, before: str, heard: str, after: str, ngram: Ngram) -> Verdict:
        best = 0.0, ""
        for pattern in _patterns(before, heard, after):
            if not (meant := self.corrected.get(pattern)):
                continue
            _, text, of_name = meant[0]
            times = sum(count for count, other, _ in meant if other.lower() == text.lower())
            others = sum(count for count, _, _ in meant) - times
            if times <= others + (_DOUBT_OF_NAME if of_name else _DOUBT):
                continue
            is_anywhere = pattern == (None, heard, None)
            if is_anywhere and not of_name and word_chances(heard.split(), ngram).all():
                continue  # real words may be right in any place where they were never corrected
            odds = math.log(times / (others + self._right_uses(pattern, of_name, ngram)))
            if of_name or not self.beside_fit or odds > _LEAST_ODDS_BESIDE_FIT:
                best = max(best, (odds, text))
        return best

    def _right_uses(self, pattern: Pattern, of_name: bool, ngram: Ngram) -> float:
        """How often these words were really said: in the feedback, and at a guess outside it."""
        before, heard, after = pattern
        words = f"{before or ''} {heard} {after or ''}".split()
        keys = ngram.vocabulary.wording.encode([" ".join(words)]).keys.tolist()
        keys = [END_KEY] * (before == "") + keys + [END_KEY] * (after == "")
        chances = word_chances(words, ngram).tolist()
        chance = math.prod(one or (0 if of_name else _UNKNOWN_CHANCE) for one in chances)
        unseen = chance * (_UNSEEN_WORDS + _UNSEEN_FOR_EACH_SEEN * self.words)
        return self.counts.times_said(keys) + unseen + (_DOUBT_OF_NAME if of_name else _DOUBT)

    @cached_property
    def _verdicts(self) -> dict[tuple[str, str, str], Verdict]:
        return {}


def _counted(meant: Meant, mistake: Mistake, sign: int) -> Meant:
    which = mistake.meant, mistake.of_name
    if not meant:
        return ((sign, *which),)
    count = sign + sum(one[0] for one in meant if one[1:] == which)
    kept = [one for one in meant if one[1:] != which] + [(count, *which)] * (count > 0)
    return tuple(sorted(kept, reverse=True))


def _patterns(before: str, heard: str, after: str) -> tuple[Pattern, ...]:
    return (None, heard, None), (before, heard, None), (None, heard, after), (before, heard, after)
