"""The classic networks; see docs/classic.md. Only the estimators need scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING

from neocog.classic._network import Network as Network
from neocog.classic._network import Table as Table
from neocog.classic._network import load as load
from neocog.classic._network import read_table as read_table
from neocog.classic._spiking import segment as segment
from neocog.classic._spiking import spikes as spikes

#: Each estimator's module, which is imported when it is first asked for.
_ESTIMATORS = {
    "Forecaster": "_mlp",
    "FuzzyART": "_maps",
    "HopfieldNetwork": "_maps",
    "PerceptronClassifier": "_mlp",
    "PerceptronRegressor": "_mlp",
    "SelfOrganizingMap": "_maps",
}

if TYPE_CHECKING:
    from neocog.classic._maps import FuzzyART as FuzzyART
    from neocog.classic._maps import HopfieldNetwork as HopfieldNetwork
    from neocog.classic._maps import SelfOrganizingMap as SelfOrganizingMap
    from neocog.classic._mlp import Forecaster as Forecaster
    from neocog.classic._mlp import PerceptronClassifier as PerceptronClassifier
    from neocog.classic._mlp import PerceptronRegressor as PerceptronRegressor
else:

    def __getattr__(name: str) -> type:
        if name not in _ESTIMATORS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_ESTIMATORS[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_ESTIMATORS]
