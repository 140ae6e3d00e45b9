"""Where an utterance was spoken: rooms, and the regions in which there was motion."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from rescorer.errors import InputError
from rescorer.records import Record


def place_name(name: object) -> str:
    """`Kitchen` and `kitchen ` are one room."""
    return " ".join(str(name).casefold().split())


def active_regions(record: Record) -> list[str] | None:
    """A vector's regions are named by position, from 0. None if the record does not say."""
    if isinstance(record.regions, dict):
        return [place_name(name) for name, activity in record.regions.items() if activity > 0]
    if not record.regions:
        return None
    return list(map(str, np.flatnonzero(_is_active(record.regions)).tolist()))


def vector_width(record: Record) -> int:
    """How many regions the record's vector has; 0 if it has none."""
    if isinstance(record.regions, bytes):
        return len(_is_active(record.regions))
    return len(record.regions) if isinstance(record.regions, list) else 0


def with_packed_regions(record: Record) -> Record:
    """The same record in far less memory, for holding a whole corpus: a bit for each region."""
    if isinstance(record.regions, dict):
        return replace(record, regions=dict.fromkeys(active_regions(record) or (), 1.0))
    if not record.regions:
        return record
    bits = np.append(_is_active(record.regions), True)  # the last bit marks the end
    return replace(record, regions=np.packbits(bits).tobytes())


def room_weights(
    record: Record, active: list[str] | None, region_rooms: Mapping[str, str]
) -> dict[str, float]:
    """Shares that add up to 1: as the record states them, else by each room's active regions."""
    if isinstance(record.room, str) and (name := place_name(record.room)):
        return {name: 1.0}
    weights: Counter[str] = Counter()
    if isinstance(record.room, dict):
        for room, weight in record.room.items():
            weights[place_name(room)] += weight  # type: ignore[assignment]
    if not weights.total() and region_rooms:
        weights.update(region_rooms[region] for region in active or () if region in region_rooms)
    total = weights.total()
    return {room: weight / total for room, weight in weights.items() if weight}


def checked_region_rooms(mapping: object) -> dict[str, str]:
    if not isinstance(mapping, Mapping) or not all(isinstance(r, str) for r in mapping.values()):
        raise InputError('region rooms must be an object from region to room: {"0": "kitchen"}')
    return {place_name(region): place_name(room) for region, room in mapping.items()}


def _is_active(vector: list[float] | bytes) -> np.ndarray:
    if isinstance(vector, bytes):
        bits = np.unpackbits(np.frombuffer(vector, np.uint8)).view(bool)
        return bits[: bits.nonzero()[0][-1]]
    return np.fromiter(vector, float, len(vector)) > 0
