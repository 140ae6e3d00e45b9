"""Every context part, score column and proposer, by name. Each is imported when first needed."""

from typing import Any, NamedTuple

from rescorer import plugins
from rescorer.errors import InputError

# In the order in which they are fitted, and in which `explain` credits them.
PARTS = {
    "kenlm": "rescorer.lm.kenlm:Kenlm",
    "time_place": "rescorer.lm.time_place.part:TimePlace",
    "prosody": "rescorer.lm.prosody.part:Prosody",
    "memory": "rescorer.lm.memory:Memory",
    "prompt": "rescorer.lm.prompt:Prompt",
    "replies": "rescorer.lm.replies:Replies",
    "topic": "rescorer.lm.topic.part:Topic",
    "neural": "rescorer.lm.neural.part:Neural",
}
COLUMNS = {
    "unigram": "rescorer.columns.unigram:Unigram",
    "reranker": "rescorer.columns.reranker.column:Reranker",
    "pretrained": "rescorer.columns.pretrained.column:Pretrained",
}
PROPOSERS = {"respelling": "rescorer.proposals.respelling.proposer:Respeller"}


class Registry(NamedTuple):
    group: str  # of the entry points through which other packages add their own
    builtin: dict[str, str]

    def names(self) -> list[str]:
        return plugins.names(*self)

    def find(self, name: str) -> Any:
        if found := plugins.named(*self, name):
            return found
        raise InputError(
            f"the model needs {name!r}, which is neither in this release nor among the installed "
            f"entry points of {self.group!r}"
        )


# By the section of a stored model that holds them.
REGISTRIES = {
    "parts": Registry("rescorer.parts", PARTS),
    "columns": Registry("rescorer.columns", COLUMNS),
    "proposers": Registry("rescorer.proposers", PROPOSERS),
}


def part_classes() -> list[Any]:
    return [REGISTRIES["parts"].find(name) for name in REGISTRIES["parts"].names()]
