"""Choose the built-in model's four numbers: python -m fitting.untuned SHARED

They are the arguments of `general_tunings`, chosen on the dev splits of `benchmarks.untuned`. No
set may get worse. Of the settings that pass, the best removes the largest share of errors from the
average recognizer, where an error that it makes counts as one and a half.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.untuned import Set, lists
from rescorer import Rescorer
from rescorer.columns.weights import general_tunings
from rescorer.evaluation.wer import word_errors
from rescorer.training.judged import Judged, Pool

SETTINGS = list(
    product((0.3, 0.4, 0.5), (-0.7, -0.8, -0.9), (0, 0.5, 1), (0.25, 0.5, 0.75, 1, 1.5))
)
_HARM = 1.5


def outcomes(model: Rescorer, of: Set) -> tuple[int, np.ndarray]:
    """The decoder's errors; and for each setting, how many it removes and how many it makes."""
    judged = []
    for record, (_, candidates) in zip(of.records, model.walk(of.records, None, True), strict=True):
        judged.append(Judged.of(record, candidates))
        if of.normalisation:
            judged[-1].errors[:] = [
                word_errors([record.text], [one.text], normalisation=of.normalisation).errors
                for one in candidates.hypotheses
            ]
    pool, kind, counts = Pool.of([[one] for one in judged]), judged[0].kind, []
    own = pool.lists.errors[pool.lists.bounds[:-1]]
    for setting in SETTINGS:
        tuning = general_tunings(*setting)[kind]
        gains = own - pool.errors_by_list(model.weights[kind] | tuning.weights, tuning.guard)
        counts.append((gains.clip(min=0).sum(), -gains.clip(max=0).sum()))
    return own.sum(), np.array(counts)


def best(by_recognizer: dict[str, list[tuple[int, np.ndarray]]]) -> int:
    worth, passes = np.zeros(len(SETTINGS)), np.ones(len(SETTINGS), bool)
    for sets in by_recognizer.values():
        removed, made = sum(counts for _, counts in sets).T
        worth += (removed - _HARM * made) / sum(errors for errors, _ in sets)
        for _, counts in sets:
            passes &= counts[:, 0] >= counts[:, 1]
    return int(np.lexsort([worth, passes])[-1])


def main() -> None:
    model, found = Rescorer.load(), {}
    for one in lists(Path(sys.argv[1]), "dev"):
        found.setdefault(one.recognizer, []).append(outcomes(model, one))
    for left_out, sets in found.items():
        chosen = best({name: its for name, its in found.items() if name != left_out})
        changes = [f"{counts[chosen, 1] - counts[chosen, 0]:+} of {own}" for own, counts in sets]
        print(f"Without {left_out}: {SETTINGS[chosen]}. Its errors: {', '.join(changes)}")
    print(f"With all: general_tunings{SETTINGS[best(found)]}")


if __name__ == "__main__":
    main()
