"""Every context part and score column, by name. Each module is imported when first needed."""

from pkgutil import resolve_name
from typing import Any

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
# `pretrained` comes last: it skips the candidates that the other columns have ruled out.
COLUMNS = {
    "unigram": "rescorer.columns.unigram:Unigram",
    "reranker": "rescorer.columns.reranker.column:Reranker",
    "pretrained": "rescorer.columns.pretrained.column:Pretrained",
}


def registered(table: dict[str, str], name: str) -> Any:
    if name not in table:
        raise InputError(f"it has a part, {name!r}, that this release does not know")
    return resolve_name(table[name])
