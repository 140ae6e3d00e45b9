"""Doing before the first request what would otherwise make it slow."""

from rescorer.engine import Rescorer
from rescorer.profiles.profile import Profile
from rescorer.records import Hypothesis, Record

_LIST = Record(hypotheses=[Hypothesis("call zor vick", -1.0), Hypothesis("call the vet", -2.0)])


def warm_up(profile: Profile) -> None:
    """Build the tables that are made on first use."""
    (profile.glossary + profile.learned_glossary).indexed()
    if profile.fit and profile.fit.reranker:
        profile.model.rescore(_LIST)


def warm_up_kernels(shared: Rescorer) -> None:
    """Load or compile the kernels that a profile needs."""
    told = Record(hypotheses=_LIST.hypotheses, text="call Zorvik")
    profile = Profile(shared).with_glossary(["Zorvik"]).with_feedback([told])
    profile.model.rescore(_LIST)
