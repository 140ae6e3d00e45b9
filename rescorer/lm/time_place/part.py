"""The time and place model in use: the tree's distribution, to be mixed with the n-gram."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rescorer.features.clock import CLOCK_FEATURES, HOUR, WEEKDAY, clock_features
from rescorer.kernels.compiled import arithmetic
from rescorer.lm.extremes import extreme_words
from rescorer.lm.part import Mixture, Moment, Part, Prediction, WordScaling
from rescorer.lm.time_place.situation import FIRST_REGION, Places, Situation
from rescorer.lm.time_place.tree import LEAF, Tree, weighted_counts
from rescorer.records import Record
from rescorer.tokens import UNKNOWN, Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NO_CLOCK = (math.nan,) * len(CLOCK_FEATURES)
_PLACES_DESCRIBED = 12
_REGIONS_NAMED = 4  # of an area
_LEAST_LIFT = 1e-4


@dataclass(frozen=True, kw_only=True)
class TimePlace(Part):
    """The one strength, if there is one, is the exponent of the factors on `scaled_words`."""

    name: ClassVar[str] = "time_place"
    settings: ClassVar[tuple[str, ...]] = ("time_place_recipe", "region_rooms")

    places: Places
    tree: Tree
    # How much more or less of each word comes from the tree. None is the paper's one alpha.
    word_weights: np.ndarray | None
    # Mixing alone cannot overrule an n-gram that is sure of itself, so these are also scaled.
    scaled_words: np.ndarray
    unknown: float  # the unknown word's probability, which no situation changes

    @classmethod
    def fit(cls, job: "Fitting") -> "TimePlace | None":
        if job.contexts.isdisjoint(("time", "place")):
            return None
        from rescorer.lm.time_place.fitting import fit_time_place

        fields = fit_time_place(job)
        return None if fields is None else cls(**fields)

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction | None:
        record = moment.record
        if record.timestamp is None and record.room is None and record.regions is None:
            return None
        used, route, note, warnings = moment.once(self.name, lambda: self._situate(record))
        if route is None:
            return Prediction((), (), warnings=warnings) if warnings else None
        tree = self.tree
        probability, evidence, factors = _effects(
            route, tree.first, tree.leaf, tree.count, *self._tables, self.unknown, tokens.word
        )
        effects: list[Mixture | WordScaling] = [Mixture(self.name, probability)]
        if self.word_weights is not None:
            mixture = Mixture(self.name, probability, evidence)
            effects = [mixture, WordScaling(self.scaled_words, factors)]
        return Prediction(effects, used, None, note, warnings)

    @property
    def reads(self) -> Sequence[str]:
        fields = {
            "timestamp": "clock" in self.places.fields,
            "room": "rooms" in self.places.fields,
            "regions": self.places.reads_regions,
        }
        return [name for name, is_read in fields.items() if is_read]

    @property
    def example_context(self) -> dict[str, Any]:
        return {"room": dict.fromkeys(self.places.rooms[:1], 1.0), "regions": {}}

    def describe(self, words: Sequence[str]) -> dict[str, Any]:
        counts, every_word = self.tree.word_counts, np.arange(len(words), dtype=np.int32)

        def log_distribution(situation: Situation) -> np.ndarray:
            _, weights = self.tree.route(self.places.values(situation), situation.rooms)
            return np.log(self.tree.probabilities(weights, every_word) + 1e-300)

        anywhere = log_distribution(Situation())
        names = [*CLOCK_FEATURES, *["regions"] * len(self.places.regions)]
        names += ["areas"] * len(self.places.areas)
        names = [*(name.replace("near", "hour").split()[0] for name in names), "room"]
        splits = self.tree.nodes["column"][self.tree.nodes["left"] != LEAF]
        return {
            "leaves": len(splits) + 1,
            "splits": dict(Counter(names[min(column, len(names) - 1)] for column in splits)),
            "words by context": {
                name: extreme_words(words, log_distribution(situation) - anywhere, counts)
                for name, situation in self._examples()
            },
        }

    def _situate(self, record: Record) -> tuple[list[str], np.ndarray | None, Any, list[str]]:
        """The contexts that can be used, their route through the tree, a note and warnings."""
        warnings: list[str] = []
        situation = self.places.situation(record, warnings)
        known = {field for field in self.places.fields if situation.has(field)}
        if known >= self._asked:  # otherwise all that is known helps to guess at the rest
            known = self._asked
        used = ["time"] if "clock" in known else []
        if "rooms" in known:
            used.append("room")
        if "regions" in known or ("rooms" in known and not record.room):
            used.append("regions")
        if not used:
            return used, None, None, warnings
        route = self.tree.route(self.places.values(situation), situation.rooms)
        return used, route, self._note(situation) if record.explain else None, warnings

    def _note(self, situation: Situation) -> dict[str, Any]:
        places, clock = self.places, situation.clock
        note: dict[str, Any] = {}
        if clock:
            note["weekday"] = _WEEKDAYS[int(clock[WEEKDAY])]
            note["hour"] = None if math.isnan(clock[HOUR]) else round(clock[HOUR], 2)
        if rooms := [(room - places.first_room, s) for room, s in situation.rooms if room >= 0]:
            note["rooms"] = {places.rooms[room]: round(share, 3) for room, share in rooms}
        if situation.regions is not None:
            note["regions"] = [places.regions[at - FIRST_REGION] for at in situation.regions]
        return note

    def _examples(self) -> Iterator[tuple[str, Situation]]:
        """Situations in which one thing is known, for those things that the tree asks about."""
        places, columns = self.places, self.tree.columns
        if ((columns >= HOUR) & (columns < FIRST_REGION)).any():
            for hour in range(1, 24, 3):
                clock = clock_features(f"2000-01-01T{hour:02}:30")
                yield f"at {hour:02}:30", Situation(_NO_CLOCK[:HOUR] + clock[HOUR:])
        if WEEKDAY in columns:
            for number, day in enumerate(_WEEKDAYS):
                yield day, Situation((*_NO_CLOCK[:WEEKDAY], number, *_NO_CLOCK[HOUR:]))
        rooms = places.rooms if "rooms" in places.fields else []
        for index, room in enumerate(rooms[:_PLACES_DESCRIBED]):
            yield f"room {room}", Situation(rooms=[(places.first_room + index, 1.0)])
        asked = dict.fromkeys(self.tree.nodes["column"][self.tree.nodes["left"] != LEAF].tolist())
        regions = [column for column in asked if FIRST_REGION <= column < places.first_room]
        for column in regions[:_PLACES_DESCRIBED]:
            if column < places.first_area:
                yield f"region {places.regions[column - FIRST_REGION]}", Situation(regions=[column])
                continue
            area = places.areas[column - places.first_area]
            named = ", ".join(places.regions[index] for index in area[:_REGIONS_NAMED])
            more = f" and {len(area) - _REGIONS_NAMED} more" if area[_REGIONS_NAMED:] else ""
            yield f"regions {named}{more}", Situation(regions=[FIRST_REGION + at for at in area])

    @cached_property
    def _asked(self) -> set[str]:
        """The fields of a situation that the tree splits on."""
        return set(map(self.places.field_of, self.tree.columns))

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each word's weight, each leaf's size under those weights, and each node's factors."""
        tree, words = self.tree, self.word_weights
        words = np.ones(len(tree.word_counts)) if words is None else words
        sizes = np.bincount(tree.leaf, tree.count * words[tree.word_of_count], len(tree.nodes))
        lifts = tree.lifts(self.scaled_words).clip(_LEAST_LIFT, 1 / _LEAST_LIFT)
        return words, sizes, lifts ** np.float32(sum(self.strengths))


@arithmetic
def _effects(
    route: np.ndarray,
    first: np.ndarray,
    leaf: np.ndarray,
    count: np.ndarray,
    word_weights: np.ndarray,
    leaf_sizes: np.ndarray,
    node_factors: np.ndarray,
    unknown: float,
    words: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tree's reweighted distribution, the log of its total before normalising, and factors.

    With that total as the gate's evidence, the mixture has an alpha for each word and sums to 1.
    """
    factors, total = np.zeros(node_factors.shape[1], np.float32), 0.0
    for node in range(len(leaf_sizes)):
        total += route[1, node] * leaf_sizes[node]
        if route[0, node]:
            for scaled in range(len(factors)):
                factors[scaled] += np.float32(route[0, node]) * node_factors[node, scaled]
    probability = weighted_counts(first, leaf, count, route[1], words)
    for token, word in enumerate(words):
        probability[token] *= word_weights[word] * (1 - unknown) / total
        if word == UNKNOWN:
            probability[token] = unknown
    return probability, np.full((len(words), 1), np.log(total)), factors
