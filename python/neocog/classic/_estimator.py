"""What the scikit-learn estimators share."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator
    from sklearn.utils import check_random_state, validation
except ImportError as error:
    raise ImportError("this estimator needs scikit-learn: pip install scikit-learn") from error

from neocog._checks import in_range
from neocog._context import Context, Settings
from neocog.classic._network import Network, Table, as_table

FLOATS = [np.float32, np.float64]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass has the parameters `backend` and `threads`. fit() leaves `network_`."""

    backend: str
    threads: int
    network_: Network

    def _settings(self) -> Settings:
        return cast(Settings, {"backend": self.backend, "threads": self.threads})

    def _table(self, rows: ArrayLike) -> Table:
        return as_table(Context({}), rows)

    def _validate(self, *arrays: Any, **options: Any) -> Any:
        """scikit-learn's checks of X, or of X and y."""
        if hasattr(validation, "validate_data"):
            return validation.validate_data(self, *arrays, dtype=FLOATS, **options)
        return self._validate_data(*arrays, dtype=FLOATS, **options)  # before 1.6

    def _answers(self, X: ArrayLike) -> NDArray[np.float64]:
        """The network's answers for rows like those of fit()."""
        validation.check_is_fitted(self)
        return self.network_.apply(self._validate(X, reset=False)).numbers()


def seed_of(random_state: Any) -> int:
    """An integer is the seed itself, as the command takes it."""
    if isinstance(random_state, int | np.integer):
        return in_range("random_state", int(random_state), 0, 2**64 - 1)
    return int(check_random_state(random_state).randint(2**31))
