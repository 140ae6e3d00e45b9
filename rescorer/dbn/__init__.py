"""Dynamic Bayesian networks: declared in a few lines, run by one compiled inference core."""

from rescorer.dbn.build import build
from rescorer.dbn.em import reestimate, train
from rescorer.dbn.model import Model
from rescorer.dbn.network import Derived, Hidden, Mix, Network, Observed, Sticky, Switch, Table

__all__ = [
    "Derived",
    "Hidden",
    "Mix",
    "Model",
    "Network",
    "Observed",
    "Sticky",
    "Switch",
    "Table",
    "build",
    "reestimate",
    "train",
]
