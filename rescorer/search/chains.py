"""A lattice with one of the model's words to a link, where a label such as `$25` is several."""

from dataclasses import replace

import numpy as np

from rescorer import limits
from rescorer.lattice import Lattice
from rescorer.tokens import Sentences


def word_keys(words: Sentences) -> np.ndarray:
    """One key for each label: NO_WORD if it has no word, and an unknown word if it has several."""
    return np.diff(np.append(0, words.keys.cumsum())[words.bounds])


def chained(lattice: Lattice, words: Sentences) -> tuple[Lattice, np.ndarray]:
    """The lattice, and the key of each label's one word. `words` are those of the old labels.

    A link of several words keeps its label, scores and times for the first. Each further word is
    a link that costs nothing and takes no time, with a new label that spells nothing.
    """
    sizes = np.diff(words.bounds)
    if sizes.max(initial=0) <= 1:
        return lattice, word_keys(words)
    firsts = np.where(sizes > 0, words.keys[words.bounds[:-1].clip(max=len(words.keys) - 1)], 0)
    steps = sizes[lattice.label].clip(min=1)
    limits.LINKS.check(int(steps.sum()))
    link = np.repeat(np.arange(len(steps)), steps)
    step = np.arange(len(link)) - np.repeat(steps.cumsum() - steps, steps)
    is_first, is_last = step == 0, step == steps[link] - 1

    # The new nodes of a link come straight after its source, which keeps the order topological.
    added = np.bincount(lattice.source, steps - 1, lattice.node_count).astype(np.int64)
    node = np.arange(lattice.node_count) + added.cumsum() - added
    source = np.where(
        is_first, node[lattice.source[link]], lattice.source[link] + (~is_first).cumsum()
    )
    target = np.where(is_last, node[lattice.target[link]], np.roll(source, -1))
    label = lattice.label[link]
    label = np.where(is_first, label, len(sizes) + words.bounds[label] + step)
    times = np.where(is_first[:, None], lattice.times[link], lattice.times[link, 1:])

    order = np.argsort(source, kind="stable")
    split = replace(
        lattice,
        node_count=lattice.node_count + int(added.sum()),
        source=source[order].astype(np.int32),
        target=target[order].astype(np.int32),
        label=label[order].astype(np.int32),
        labels=[*lattice.labels, *[""] * len(words.keys)],
        acoustic=np.where(is_first, lattice.acoustic[link], 0)[order],
        lm=None if lattice.lm is None else np.where(is_first, lattice.lm[link], 0)[order],
        times=times[order],
    )
    return split, np.concatenate([firsts, words.keys])
