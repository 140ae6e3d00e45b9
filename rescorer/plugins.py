"""Finding parts, columns, proposers and formats by name: ours first, then other packages'."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any


def named(group: str, builtin: Mapping[str, str], name: str) -> Any:
    """What `name` stands for, or None. `builtin` maps names to `module:object`."""
    place = builtin.get(name) or _installed(group).get(name)
    return place and resolve_name(place)


def names(group: str, builtin: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys([*builtin, *sorted(_installed(group))]))


def _installed(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and seldom needed

    return {point.name: point.value for point in entry_points(group=group)}
