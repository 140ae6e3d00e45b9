"""Holding records out by whole conversations, so that nothing is judged on what it has seen."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rescorer.records import Record

_LEAST_GROUPS = 5


def folds(records: Sequence[Record], count: int) -> np.ndarray:
    """A fold for each record. Speakers stay together, if conversations have one each and there
    are enough; else conversations do; else the records are cut into consecutive stretches."""
    for groups in _groupings(records):
        sizes = Counter(groups)
        if len(sizes) >= _LEAST_GROUPS and max(sizes.values()) <= len(records) / 2:
            load, fold_of, names = np.zeros(count), {}, list(sizes)
            for index in np.random.default_rng(0).permutation(len(names)):
                fold_of[names[index]] = fold = load.argmin()
                load[fold] += sizes[names[index]]
            return np.array([fold_of[group] for group in groups])
    stretches = np.arange(len(records)) * min(10 * count, len(records)) // len(records)
    return stretches % count


def _groupings(records: Sequence[Record]) -> list[list[object]]:
    if all(record.conversation is None for record in records):
        return []
    conversations: list[object] = [
        (index,) if record.conversation is None else record.conversation
        for index, record in enumerate(records)
    ]
    speakers: list[object] = [record.speaker for record in records]
    one_each = len(set(zip(conversations, speakers, strict=True))) == len(set(conversations))
    return [speakers, conversations] if one_each else [conversations]
