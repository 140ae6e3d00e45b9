"""Fitting the score weights for least word error rate."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee

from rescorer.engine import Rescorer, States
from rescorer.engine.first_pass import has_several_sources
from rescorer.io.progress import progress
from rescorer.jobs import spread
from rescorer.records import Record
from rescorer.text.styles import Style, check_style
from rescorer.training.combiner import with_combiner
from rescorer.training.judged import Judged
from rescorer.training.references import Transcribed, referenced
from rescorer.training.respelling import with_adapted_judge
from rescorer.training.weight_fit import FEW_LISTS, WeightFit

log = logging.getLogger(__name__)

_LATTICE_ROUNDS = 3  # new weights bring up new paths, which join the old


def tune(
    model: Rescorer,
    records: Transcribed,
    jobs: int = 1,
    cluster: str | None = None,
    normalisation: Style = "standard",
) -> Rescorer:
    """Fit weights and confidences for each kind of first pass that `records` hold.

    Where no weights beat the first pass, they are set to keep its choices. Records of several
    recognizers teach how to combine those, and those with phrases adapt the judge of respellings.
    `normalisation` says how the decoder's errors are counted.
    """
    check_style(normalisation)
    dev = referenced(records, "the dev set")
    model = with_adapted_judge(model, dev)
    if combined := list(filter(has_several_sources, dev)):
        model = with_combiner(model, combined)
        dev = [record for record in dev if not has_several_sources(record)]
    return fit_weights(model, dev, jobs, cluster, normalisation) if dev else model


def fit_weights(
    model: Rescorer,
    dev: list[Record],
    jobs: int = 1,
    cluster: str | None = None,
    normalisation: Style = "standard",
) -> Rescorer:
    if len(dev) < FEW_LISTS.start:
        log.warning("warning: weights fitted on %d records may do harm on others", len(dev))
    rounds: list[list[Judged]] = []
    tuned = model
    for _ in range(1 if all(record.hypotheses for record in dev) else _LATTICE_ROUNDS):
        judged = spread(partial(judge, style=normalisation), tuned, dev, jobs, cluster)
        rounds.append(list(progress(judged, "Scoring")))
        tuned, fits = tuned_on(model, rounds)
    report(tuned, fits)
    return tuned


def judge(
    model: Rescorer, records: Iterable[Record], states: States, style: Style = "standard"
) -> Iterator[Judged]:
    scored, transcribed = tee(records)
    outcomes = model.walk(scored, states, tuning=True, read_ahead=True)
    for record, (_, candidates) in zip(transcribed, outcomes, strict=True):
        yield Judged.of(record, candidates, style)


def tuned_on(model: Rescorer, rounds: list[list[Judged]]) -> tuple[Rescorer, dict[str, WeightFit]]:
    """Each round holds the same records. Returns the model, and its fit for each kind."""
    fits = {
        kind: WeightFit(model, [[one for one in judged if one.kind == kind] for judged in rounds])
        for kind in sorted({one.kind for one in rounds[0]})
    }
    tunings = {kind: fit.tuning() for kind, fit in fits.items()}
    return model.with_tunings(tunings), fits


def report(model: Rescorer, fits: dict[str, WeightFit]) -> None:
    for kind, fit in fits.items():
        log.info("%s", fit.report(model.weights[kind]))
