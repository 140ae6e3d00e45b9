"""A record's time and place, as the columns that the tree splits on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.features.clock import CLOCK_FEATURES, clock_features
from rescorer.features.place import active_regions, room_weights, vector_width
from rescorer.records import Record

UNSEEN_ROOM = -1
FIRST_REGION = len(CLOCK_FEATURES)


class Situation(NamedTuple):
    """What a record says, in a model's terms. What it does not say is None or empty."""

    clock: tuple[float, ...] | None = None
    regions: Sequence[int] | None = None  # the columns of those that are active
    rooms: Sequence[tuple[int, float]] = ()  # columns or UNSEEN_ROOM, with shares that sum to 1

    def has(self, field: str) -> bool:
        return bool(self.rooms) if field == "rooms" else getattr(self, field) is not None


@dataclass(frozen=True)
class Places:
    """The places met in training. The columns are the clock's, regions, areas, then rooms."""

    regions: list[str]
    rooms: list[str]
    region_rooms: dict[str, str]
    width: int  # of the region vectors in training; 0 if regions came by name
    fields: tuple[str, ...] = Situation._fields  # those that the model heeds
    # Groups of regions, by index. An area's column is its share of the regions that are active.
    areas: Sequence[Sequence[int]] = ()

    @property
    def first_area(self) -> int:
        return FIRST_REGION + len(self.regions)

    @property
    def first_room(self) -> int:
        return self.first_area + len(self.areas)

    @property
    def column_count(self) -> int:
        return self.first_room + len(self.rooms)

    @property
    def reads_regions(self) -> bool:
        return "regions" in self.fields or bool("rooms" in self.fields and self.region_rooms)

    def field_of(self, column: int) -> str:
        if column < FIRST_REGION:
            return "clock"
        return "regions" if column < self.first_room else "rooms"

    def situation(self, record: Record, warnings: list[str]) -> Situation:
        clock = None
        if record.timestamp and "clock" in self.fields:
            clock = clock_features(record.timestamp)
        active = self._usable_regions(record, warnings)
        regions = None
        if active is not None and "regions" in self.fields:
            columns = self._region_columns
            regions = [columns[name] for name in active if name in columns]
            if active and not regions:
                regions = None
        shares = room_weights(record, active, self.region_rooms) if "rooms" in self.fields else {}
        rooms = [(self._room_columns[r], s) for r, s in shares.items() if r in self._room_columns]
        if len(rooms) < len(shares):
            unseen = next(room for room in shares if room not in self._room_columns)
            warnings.append(f"the room {unseen[:80]!r} was not seen in training; taken as unknown")
            if rooms:
                rooms.append((UNSEEN_ROOM, max(0, 1 - sum(share for _, share in rooms))))
        return Situation(clock, regions, rooms)

    def values(self, situation: Situation) -> np.ndarray:
        """The columns before the rooms, with NaN for what is not known."""
        values = np.zeros(self.first_room, np.float32)
        values[:FIRST_REGION] = situation.clock or np.nan
        if self.regions:
            if situation.regions is None:
                values[FIRST_REGION:] = np.nan
            else:
                values[situation.regions] = 1
                if self.areas and situation.regions:
                    (active,) = values[FIRST_REGION : self.first_area].nonzero()
                    values[self.first_area :] = self.membership[active].sum(axis=0) / len(active)
        return values

    @cached_property
    def membership(self) -> np.ndarray:
        """float32 [regions, areas]: 1 where the region is in the area."""
        membership = np.zeros((len(self.regions), len(self.areas)), np.float32)
        for index, area in enumerate(self.areas):
            membership[list(area), index] = 1
        return membership

    def _usable_regions(self, record: Record, warnings: list[str]) -> list[str] | None:
        if record.regions is None or not self.reads_regions:
            return None
        width = vector_width(record)
        if width and self.width and width != self.width:
            warnings.append(f"`regions` was not used: it has {width} values, not {self.width}")
            return None
        active = active_regions(record)
        for name in active or ():
            if name not in self._region_columns and name not in self.region_rooms:
                warnings.append(f"the region {name[:80]!r} was not seen in training; ignored")
                break
        return active

    @cached_property
    def _region_columns(self) -> dict[str, int]:
        return {name: FIRST_REGION + index for index, name in enumerate(self.regions)}

    @cached_property
    def _room_columns(self) -> dict[str, int]:
        return {name: self.first_room + index for index, name in enumerate(self.rooms)}
