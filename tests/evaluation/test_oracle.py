import random

import pytest

from rescorer.evaluation.oracle import lattice_oracle
from rescorer.evaluation.wer import word_errors
from rescorer.features.keys import encode
from rescorer.formats.lattices import read_lattice
from rescorer.records import LatticeSource


def all_texts(links, node, final):
    if node == final:
        return [""]
    onward = [(word, target) for source, target, word in links if source == node]
    return [f"{word} {rest}" for word, to in onward for rest in all_texts(links, to, final)]


@pytest.mark.parametrize("seed", range(40))
def test_the_oracle_is_the_best_of_all_paths(seed):
    rng = random.Random(seed)
    final = rng.randint(1, 6)
    ends = [(node, node + 1) for node in range(final)]
    ends += [sorted(rng.sample(range(final + 1), 2)) for _ in range(rng.randint(0, 8))]
    links = [(*pair, rng.choice(["a", "B", "c", "!NULL", "a,c"])) for pair in ends]
    slf = f"N={final + 1} L={len(links)}\n" + "".join(
        f"J={number} S={source} E={target} W={word} a=-1\n"
        for number, (source, target, word) in enumerate(links)
    )
    reference = " ".join(rng.choices("abc", k=rng.randint(0, 6)))
    counts = [word_errors([reference], [text]) for text in all_texts(links, 0, final)]

    matches, *errors = lattice_oracle(
        read_lattice(LatticeSource(data=slf)), encode([reference]).keys
    )
    assert sum(errors) == min(one.errors for one in counts)
    assert matches + errors[0] + errors[1] == len(reference.split())
    assert min(matches, *errors) >= 0
