"""Checks shared by the lattice tests and the fuzzers."""

import numpy as np

from rescorer.text.normalisation import normalise


def check_invariants(lattice):
    source, target, last = lattice.source, lattice.target, lattice.node_count - 1
    assert (source.dtype, target.dtype, lattice.label.dtype) == (np.int32,) * 3
    assert (np.diff(source) >= 0).all()
    assert (source < target).all()
    assert np.array_equal(np.unique(source), np.arange(last))
    assert np.array_equal(np.unique(target), np.arange(1, last + 1))
    assert 0 <= lattice.label.min() <= lattice.label.max() < len(lattice.labels)
    assert lattice.times.shape == (len(source), 2)
    assert lattice.times.dtype == np.float32
    assert not np.isinf(lattice.times).any()
    assert not (lattice.times[:, 1] < lattice.times[:, 0]).any()
    assert np.isfinite(lattice.acoustic).all()
    assert lattice.lm is None or np.isfinite(lattice.lm).all()
    assert 0 < lattice.scale < np.inf
    assert np.isfinite(lattice.word_penalty)


def paths(lattice):
    """Every path, as its text, acoustic score and LM score."""
    check_invariants(lattice)
    lm = np.zeros(len(lattice.source)) if lattice.lm is None else lattice.lm
    reaching = {0: [((), 0.0, 0.0)]}
    for link, (source, target) in enumerate(zip(lattice.source, lattice.target, strict=True)):
        label = lattice.labels[lattice.label[link]]
        word = (label,) if normalise(label) else ()
        reaching.setdefault(target, []).extend(
            (words + word, acoustic + lattice.acoustic[link], graph + lm[link])
            for words, acoustic, graph in reaching[source]
        )
    complete = reaching[lattice.node_count - 1]
    return sorted((" ".join(words), round(a, 4), round(b, 4)) for words, a, b in complete)


def spans(lattice):
    """The start and end of each word."""
    labels = [lattice.labels[label] for label in lattice.label]
    times = lattice.times.astype(float).round(3).tolist()
    return {word: tuple(span) for word, span in zip(labels, times, strict=True) if normalise(word)}
