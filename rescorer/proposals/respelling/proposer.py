"""`Respeller`: proposes a glossary's terms for words that sound like them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates, Edit, Proposal
from rescorer.proposals.proposer import Proposer
from rescorer.proposals.respelling.casing import recasings
from rescorer.proposals.respelling.circumstances import hopefuls, least_odds
from rescorer.proposals.respelling.judge import shipped_weights
from rescorer.proposals.respelling.overheard import overheard
from rescorer.proposals.respelling.survey import ENGLISH, Survey, manner_of, survey
from rescorer.proposals.respelling.writing import edit_for

ORIGIN = "phrase"

_SOURCES = 4  # candidates that take the edits found in the first
_SHIFT = 5  # by how many words the same stretch may lie elsewhere in another
_RECASING_ODDS = 1e-6  # gives way to any other edit


@dataclass(frozen=True, kw_only=True)
class Respeller(Proposer):
    """Every model has one. It is saved only once it has been adapted."""

    name: ClassVar[str] = "respelling"
    judges: ClassVar[bool] = True

    shifts: tuple[float, ...] = ()  # added to the shipped weights of the judge's CIRCUMSTANCES

    def propose(self, candidates: Candidates, moment: Moment, lm: LanguageModel) -> list[Proposal]:
        surveyed = survey_of(candidates, moment)
        if surveyed is None:
            return []
        proposals = []
        for terms, pairs, rows in hopefuls(surveyed, candidates, lm.ngram, self._least_odds):
            for at, odds in enumerate((rows @ self.weights).tolist()):
                if odds > 0 and (edit := edit_for(surveyed, terms, pairs[at])):
                    proposals += [
                        Proposal(source, (moved,), ORIGIN, odds=odds)
                        for source, moved in _wherever_heard(edit, candidates)
                    ]
        if glossary := moment.glossary:
            recased = recasings(candidates, glossary, moment.record, surveyed.manner == ENGLISH)
            proposals += [Proposal(at, (one,), ORIGIN, odds=_RECASING_ODDS) for at, one in recased]
        return proposals

    @cached_property
    def weights(self) -> np.ndarray:
        return shipped_weights() + (np.array(self.shifts) if self.shifts else 0)

    @cached_property
    def _least_odds(self) -> float:
        return least_odds(self.weights)


SHIPPED = Respeller()


def survey_of(candidates: Candidates, moment: Moment) -> Survey | None:
    """Of the first candidate. None if there is nothing to respell, or nothing to respell it to."""
    if not moment.record.respell:
        return None
    text, keys = candidates.hypotheses[0].text, candidates.keys_of(0)
    listed, said = moment.glossary, overheard(moment, text, keys)
    if not (glossary := listed + said if listed and said else listed or said):
        return None
    trained_on = moment.ngram.vocabulary.language
    language = moment.record.language or (None if trained_on == "en" else trained_on)
    return survey(text, keys, glossary, manner_of(text, keys, language))


def _wherever_heard(edit: Edit, candidates: Candidates) -> Iterator[tuple[int, Edit]]:
    """The edit in the first candidate, and in those of the next few that have the same words."""
    yield 0, edit
    length, heard = edit.stop - edit.start, candidates.keys_of(0)[edit.start : edit.stop].tolist()
    for source in range(1, 1 if candidates.combination else min(candidates.decoded, _SOURCES)):
        keys = candidates.keys_of(source)
        for shift in sorted(range(-min(_SHIFT, edit.start), _SHIFT + 1), key=abs):
            start = edit.start + shift
            if keys[start : start + length].tolist() == heard:
                yield source, edit._replace(start=start, stop=start + length)
                break
