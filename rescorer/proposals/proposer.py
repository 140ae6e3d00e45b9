"""What a proposer is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates, Proposal


@dataclass(frozen=True, kw_only=True)
class Proposer(ABC):
    """A source of words that the decoder did not offer. It is saved as a `Part` is.

    One that `judges` its own proposals gives each its `odds`, and proposes edits that are far
    apart separately: the best that do not overlap are then joined. Any other is shown a long
    text one stretch at a time, and the score columns choose among what it proposes there.
    """

    name: ClassVar[str]
    judges: ClassVar[bool] = False

    @abstractmethod
    def propose(self, candidates: Candidates, moment: Moment, lm: LanguageModel) -> list[Proposal]:
        """`candidates` are the decoder's, with only the first pass's scores."""

    @property
    def reads(self) -> Sequence[str]:
        """The record's context fields that this proposer can use."""
        return ()
