"""Training the time and place model: which features, how large a tree, how much smoothing."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from rescorer.errors import InputError, located
from rescorer.features import place
from rescorer.features.clock import CLOCK_FEATURES
from rescorer.lm.corpus import Fitting
from rescorer.lm.time_place.areas import find_areas
from rescorer.lm.time_place.growing import CRITERIA, Examples, Grown, grow
from rescorer.lm.time_place.held_out import HeldOut, Verdict
from rescorer.lm.time_place.situation import FIRST_REGION, Places
from rescorer.lm.time_place.tree import Tree
from rescorer.records import Record
from rescorer.tokens import UNKNOWN

log = logging.getLogger(__name__)

# What is tried on dev. The search starts from the middle of each.
_SMOOTHINGS = (10.0, 100.0, 300.0, 1000.0, 10_000.0)
_ADDED_COUNTS = (0.5, 2.0, 8.0, 30.0, 120.0)
_EXPONENTS = (0.5, 0.75, 1.0)
_SCALED_WORDS = 511


class _Features(NamedTuple):
    """Columns that are taken or left together."""

    name: str
    field: str  # of Situation
    columns: Sequence[int]


class _Candidate(NamedTuple):
    features: list[_Features]
    tree: Tree
    exponent: float
    verdict: Verdict
    gain_over_root: np.ndarray  # what is owed to the context, and not to mixing in a unigram


def fit_time_place(job: Fitting) -> dict[str, Any] | None:
    """The fields of a `TimePlace`."""
    recipe = job.settings.get("time_place_recipe", "default")
    if recipe not in ("default", "paper"):
        raise InputError(f"unknown time_place_recipe {recipe!r}; use default or paper")
    region_rooms = place.checked_region_rooms(job.settings.get("region_rooms", {}))
    records = job.train.records
    places = _places(records if "place" in job.contexts else [], region_rooms)
    has_time = "time" in job.contexts and any(record.timestamp for record in records)
    if not (has_time or places.rooms or places.regions):
        return None
    situations = (places.situation(record, []) for record in records)
    examples = Examples.of(job.train, situations, places, len(job.ngram.vocabulary))
    counts = examples.words.sum(axis=0)
    by_count = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].astype(np.int32)
    scaled_words = by_count[: 0 if recipe == "paper" else _SCALED_WORDS]
    if places.regions and recipe != "paper":
        areas = find_areas(examples.active(places), examples.words[:, scaled_words])
        places = replace(places, areas=areas)
        examples = examples.with_areas(places)
    dev = HeldOut(job, places, scaled_words)
    offered = [
        features
        for features in _offered_features(places, has_time, recipe == "paper")
        if len(features.columns) and any(one.has(features.field) for one in dev.situations)
    ]
    if not offered:
        return None
    chosen = (
        _try(offered, examples, dev, as_in_paper=True)
        if recipe == "paper"
        else _choose(offered, examples, dev, job.keep_all)
    )
    if chosen is None:
        return None
    names = [features.name for features in chosen.features]
    log.info("Time and place: %s leaves, by %s", len(chosen.tree.nodes) // 2 + 1, ", ".join(names))
    if "date" in names and _conversations(records) & _conversations(job.dev.records):
        log.warning(
            "The dev set shares conversations with the corpus, so the date may help only "
            "because it tells them apart. Hold out whole conversations for a model to be used."
        )
    return {
        "places": replace(places, fields=tuple(sorted({one.field for one in chosen.features}))),
        "tree": chosen.tree,
        "word_weights": None if recipe == "paper" else chosen.verdict.word_weights,
        "scaled_words": scaled_words,
        "strengths": (chosen.exponent,) if chosen.exponent else (),
        "unknown": float(job.ngram.unigram[UNKNOWN]),
    }


def _places(records: Sequence[Record], region_rooms: dict[str, str]) -> Places:
    widths = Counter(filter(None, map(place.vector_width, records)))
    if len(widths) > 1:
        (usual, _), (other, _) = widths.most_common(2)
        where = next(one for one in records if place.vector_width(one) == other).read_from
        with located(where):
            raise InputError(f"`regions` has {other} values, but in most records it has {usual}")
    width = max(widths, default=0)
    regions, rooms = set(map(str, range(width))), set[str]()
    for record in records:
        active = place.active_regions(record)
        regions.update(active or ())
        rooms.update(place.room_weights(record, active, region_rooms))
    if region_rooms and regions and regions.isdisjoint(region_rooms):
        raise InputError(
            f"region rooms names none of the corpus's regions, such as {min(regions)!r}"
        )
    if width and str(width) in region_rooms and "0" not in region_rooms:
        raise InputError(f"region rooms counts from 1, but a vector's regions are 0 to {width - 1}")
    return Places(sorted(regions), sorted(rooms), region_rooms, width)


def _offered_features(places: Places, has_time: bool, as_in_paper: bool) -> list[_Features]:
    """Those likeliest to hold in future come first."""

    def clock(name: str, *features: str) -> _Features:
        return _Features(name, "clock", [CLOCK_FEATURES.index(f) for f in features if has_time])

    rooms = _Features("room", "rooms", range(places.first_room, places.column_count))
    regions = _Features("regions", "regions", range(FIRST_REGION, places.first_area))
    if as_in_paper:
        date = clock("date", "year", "month", "day", "weekday", "hour")
        return [rooms if places.rooms else regions, date]
    return [
        rooms,
        clock("time of day", "near 0", "near 3", "near 6", "near 9"),
        clock("weekday", "weekday"),
        _Features("areas", "regions", range(places.first_area, places.first_room)),
        regions,
        clock("date", "year", "month", "day"),
    ]


def _choose(
    offered: list[_Features], examples: Examples, dev: HeldOut, doubt_will_do: bool
) -> _Candidate | None:
    """Add each kind of feature that clearly helps; failing that, maybe the one that helps most."""
    best: _Candidate | None = None
    doubtful = []
    for features in offered:
        candidate = _try([*(best.features if best else ()), features], examples, dev, False)
        if candidate is None:
            continue
        gain = candidate.verdict.gain - best.verdict.gain if best else candidate.gain_over_root
        if dev.is_clear(gain):
            best = candidate
        elif doubt_will_do and features.name != "date" and gain.sum() > 0:
            doubtful.append(candidate)
    return best or max(doubtful, key=lambda one: one.gain_over_root.sum(), default=None)


def _try(
    features: list[_Features], examples: Examples, dev: HeldOut, as_in_paper: bool
) -> _Candidate | None:
    """A tree grown on the records that have all these features. None if it finds no split."""
    fields = {one.field for one in features}
    columns = np.concatenate([one.columns for one in features])
    if not len(rows := examples.rows_with(fields, columns)):
        return None
    trees = (grow(examples, rows, columns, criterion) for criterion in CRITERIA)
    prunings = [_best_pruning(one, dev, fields, not as_in_paper) for one in trees if one.leaves > 1]
    if not prunings:
        return None
    _, tree, exponent = max(prunings, key=itemgetter(0))
    verdict = dev.judge(tree, fields, exponent, per_word=not as_in_paper)
    without_splits = dev.judge(replace(tree, smoothing=np.inf), fields, 0, per_word=not as_in_paper)
    return _Candidate(features, tree, exponent, verdict, verdict.gain - without_splits.gain)


def _best_pruning(
    grown: Grown, dev: HeldOut, fields: set[str], is_scaled: bool
) -> tuple[float, Tree, float]:
    """The best gain on dev, with its tree and exponent, searched for one setting at a time."""
    sizes = [2**power for power in range(1, (grown.leaves - 1).bit_length() + 1)]
    axes = (sizes, _SMOOTHINGS, *((_ADDED_COUNTS, _EXPONENTS) if is_scaled else ([0.0], [0.0])))
    pruned = cache(grown.pruned)

    def model(
        leaves: int, smoothing: float, added_count: float, exponent: float
    ) -> tuple[Tree, float]:
        return replace(pruned(leaves), smoothing=smoothing, added_count=added_count), exponent

    @cache
    def gain(point: tuple[Any, ...]) -> float:
        tree, exponent = model(*point)
        return dev.judge(tree, fields, exponent, per_word=False).gain.sum()

    point: tuple[Any, ...] = tuple(values[len(values) // 2] for values in axes)
    for axis in (0, 2, 3, 1, 0):
        point = max(((*point[:axis], value, *point[axis + 1 :]) for value in axes[axis]), key=gain)
    return gain(point), *model(*point)


def _conversations(records: Sequence[Record]) -> set[object]:
    return {record.conversation for record in records if record.conversation is not None}
