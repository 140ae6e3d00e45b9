"""How a network is declared: its variables, and what each depends on.

A parent is named as `"tag"` in this slice, or `"tag[-2]"` two slices back. Values are integers
from 0, and before the first slice every variable is 0.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import prod

import numpy as np

from rescorer.errors import InputError, located

_MOST_KEYS = 2**63 - 1
_MOST_MIX_CONTEXTS = 10_000_000  # their weights are stored densely
_PARENT = re.compile(r"(.*?)(?:\[-([1-9]\d*)\])?", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Table:
    """P(value | parents), stored sparsely. What a context leaves over goes to `backoff`.

    A context that was never seen leaves everything. No `backoff` means a uniform one.
    """

    parents: Sequence[str] = ()
    _: KW_ONLY
    backoff: "Distribution | None" = None
    discounted: bool = False  # count with Kneser-Ney discounts, not by relative frequency
    least: int = 1  # a context counted fewer times is treated as never seen
    start: np.ndarray | None = None  # [*parents, value] probabilities, in place of counting
    name: str | None = None  # tables of one name are tied


@dataclass(frozen=True, eq=False)
class Mix:
    """A hidden switching parent picks one of `cases`, and is summed out: interpolation.

    Its weights, one set for each combination of `parents`, start equal and are learned by EM.
    """

    cases: Sequence["Distribution"]
    parents: Sequence[str] = ()
    _: KW_ONLY
    name: str | None = None  # mixes of one name are tied


@dataclass(frozen=True, eq=False)
class Switch:
    """The value of `parent` picks one of `cases`. The last case serves all higher values."""

    parent: str
    cases: Sequence["Distribution"]

    @property
    def parents(self) -> Sequence[str]:
        return (self.parent,)


Distribution = Table | Mix | Switch


@dataclass(frozen=True, eq=False)
class Observed:
    """A variable given in every slice. Without a distribution it is an input, not predicted."""

    name: str
    size: int
    distribution: Distribution | None = None


@dataclass(frozen=True, eq=False)
class Hidden:
    """A variable that inference sums over."""

    name: str
    size: int
    distribution: Distribution


@dataclass(frozen=True, eq=False)
class Derived:
    """A deterministic variable, `values[parents]`. It adds no states to enumerate."""

    name: str
    parents: Sequence[str]
    values: np.ndarray

    @cached_property
    def size(self) -> int:
        return int(self.values.max()) + 1


@dataclass(frozen=True, eq=False)
class Sticky:
    """A hidden variable that keeps its value, but is drawn anew with probability `change`.

    Draws are uniform. It outlives restarts, and its values are worked on as one vector.
    """

    name: str
    size: int
    change: float = 0.0


Variable = Observed | Hidden | Derived | Sticky


@dataclass(frozen=True, eq=False)
class Network:
    """Variables, each listed after its parents in the same slice."""

    variables: Sequence[Variable]
    restart: str | None = None  # where this observed one is 0, the next slice is a first one again

    def __post_init__(self) -> None:
        if len(self.sizes) < len(self.variables):
            raise InputError("two variables have the same name")
        if sum(isinstance(variable, Sticky) for variable in self.variables) > 1:
            raise InputError("only one variable can be Sticky; declare the others as Hidden")
        observed = [one.name for one in self.variables if isinstance(one, Observed)]
        if not observed:
            raise InputError("a network needs an Observed variable")
        if self.restart not in (None, *observed):
            raise InputError(f"`restart` must name an Observed variable, not {self.restart!r}")
        for index, variable in enumerate(self.variables):
            with located(f"variable {variable.name!r}"):
                self._check(variable, {earlier.name for earlier in self.variables[:index]})

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {variable.name: int(variable.size) for variable in self.variables}

    @cached_property
    def sticky(self) -> Sticky | None:
        return next((one for one in self.variables if isinstance(one, Sticky)), None)

    @property
    def sticky_name(self) -> str | None:
        return self.sticky.name if self.sticky else None

    @cached_property
    def uses(self) -> list[tuple[Variable, Distribution]]:
        """Each distribution with its variable, after the distributions that it refers to."""
        return [(variable, part) for variable in self.variables for part in parts_of(variable)]

    def name_of(self, variable: Variable, part: Table | Mix) -> str:
        """The name under which the parameters of `part` are kept."""
        return part.name or f"{variable.name} {self.uses.index((variable, part))}"

    def shape(self, parents: Sequence[str]) -> tuple[int, ...]:
        return tuple(self.sizes[split(parent)[0]] for parent in parents)

    def indexing(self, part: Distribution | Derived) -> list[str]:
        """The parents that pick a row of parameters. The sticky one picks a column."""
        return [parent for parent in part.parents if parent != self.sticky_name]

    def _check(self, variable: Variable, earlier: set[str]) -> None:
        if variable.size < 1:
            raise InputError("it needs at least one value")
        if isinstance(variable, Sticky) and not 0 <= variable.change <= 1:
            raise InputError("`change` must be between 0 and 1")
        for part in [variable] if isinstance(variable, Derived) else parts_of(variable):
            for name, lag in map(split, part.parents):
                if name not in (self.sizes if lag else earlier):
                    raise InputError(f"its parent {name!r} must be declared, and before it")
                if name == self.sticky_name and (lag or not isinstance(part, Table)):
                    raise InputError(f"{name!r} can only be a parent of a Table, in its slice")
            self._check_shape(variable, part)

    def _check_shape(self, variable: Variable, part: Distribution | Derived) -> None:
        shape = self.shape(part.parents)
        most = _MOST_MIX_CONTEXTS if isinstance(part, Mix) else _MOST_KEYS // int(variable.size + 1)
        if prod(shape) > most:
            raise InputError(f"{list(part.parents)} have too many combinations of values")
        if isinstance(part, Derived):
            if part.values.shape != shape or part.values.min() < 0:
                raise InputError(f"`values` must have shape {shape}, and none may be negative")
        elif not isinstance(part, Table):
            if not part.cases:
                raise InputError("a Mix or Switch needs at least one case")
        elif part.start is not None:
            if part.start.shape != (*shape, variable.size):
                raise InputError(f"`start` must have shape {(*shape, variable.size)}")
            if not (part.start.min() >= 0 and part.start.sum(axis=-1).max() <= 1 + 1e-6):
                raise InputError("`start` must hold probabilities that sum to at most 1")


def split(parent: str) -> tuple[str, int]:
    """A parent's variable, and how many slices back it lies."""
    name, lag = _PARENT.fullmatch(parent).groups()  # type: ignore[union-attr]
    return name, int(lag or 0)


def below(part: Distribution) -> Sequence[Distribution]:
    if isinstance(part, Table):
        return [part.backoff] if part.backoff else []
    return part.cases


def parts_of(variable: Variable) -> list[Distribution]:
    """The distributions that make up a variable's own, each once, and that one last."""

    def walk(part: Distribution) -> Iterator[Distribution]:
        for lower in below(part):
            yield from walk(lower)
        yield part

    if isinstance(variable, Observed | Hidden) and variable.distribution:
        return list(dict.fromkeys(walk(variable.distribution)))
    return []
