"""The model of `map`, as a scikit-learn estimator."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._monitor import monitored

Array = NDArray[np.float64]


class Kriging(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Kriging with everything learnt from the readings, at a cost that grows in step with their number.

    The first two columns of X are the position, in one unit of length; a single column is a position along a line.
    Any further columns are covariates, whose linear effect is taken off first, as in regression kriging.

    Args:
        noise_sd: The noise of one reading. It is learnt if None.
        progress: Whether a long call shows the time that it has taken.

    Attributes:
        coef_: The effect of each covariate. Its error is no part of the standard deviation.
    """

    def __init__(self, noise_sd: float | None = None, progress: bool = True) -> None:
        self.noise_sd = noise_sd
        self.progress = progress

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Kriging":
        features, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        has_covariates = features.shape[1] > 2
        self.coef_ = LinearRegression().fit(features, values).coef_[2:] if has_covariates else np.empty(0)
        self._readings = (_places(features), values - features[:, 2:] @ self.coef_, self.noise_sd)
        self._krige()
        return self

    def _krige(self) -> None:
        with monitored("Kriging.fit", None, self.progress) as monitor:
            self._surface = _native.Surface(*self._readings, monitor)

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The field's mean, and its standard deviation without the noise of a new reading."""
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        with monitored("Kriging.predict", None, self.progress) as monitor:
            mean, sd = self._surface.at(_places(features), monitor)
        mean += features[:, 2:] @ self.coef_
        return (mean, sd) if return_std else mean

    # A pickle holds the readings, which give the same fit again and outlive changes to the model.
    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_surface"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_readings" in state:
            self._krige()


def _places(features: Array) -> Array:
    places = np.zeros((len(features), 2))
    places[:, : features.shape[1]] = features[:, :2]
    return places
