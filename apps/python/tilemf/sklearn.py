"""An estimator for scikit-learn."""

from dataclasses import make_dataclass
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from tilemf._frames import frame_of
from tilemf._messages import BadValue, reading, warn
from tilemf._options import FeatureOptions, ModelOptions, Path, Shaped, checked
from tilemf._training import fit

__all__ = ["Regressor"]


def _id_columns(pairs: Any) -> tuple[Any, Any]:
    with reading("`X`"):
        if (frame := frame_of(pairs)) is not None:
            columns = frame[1][-pairs.shape[-1] :]  # without a named index
        else:
            array = pairs if isinstance(pairs, np.ndarray) else np.array(pairs, object)
            columns = list(np.asarray(array).T) if array.ndim == 2 else []
    if len(columns) != 2:
        raise BadValue("`X`: give two columns, the users' ids and then the items'")
    return columns[0], columns[1]


class _Parameters(ModelOptions, total=False):
    holdout: float | None
    patience: int | None
    duplicates: str | None
    item_features: Path | Shaped | None
    user_features: Path | Shaped | None
    threads: int | None


# This makes an __init__ that names each parameter, because scikit-learn reads its signature.
_fields = [(name, hint, None) for name, hint in _Parameters.__annotations__.items()]
_Fields: Any = make_dataclass("_Fields", _fields, kw_only=True, repr=False, eq=False)


class Regressor(_Fields, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts ratings from two columns: the users' ids, and the items'.

    Its parameters are keywords of `tilemf.fit`. After `fit`, `model_` is the `tilemf.Model`.

    >>> from sklearn.model_selection import GridSearchCV, KFold
    >>> search = GridSearchCV(Regressor(), {"rank": [2, 8]}, cv=KFold(3, shuffle=True))
    >>> search.fit(ratings[["user", "item"]], ratings["rating"]).predict([[1, 2]]).shape
    (1,)
    """

    if TYPE_CHECKING:

        def __init__(self, **parameters: Unpack[_Parameters]) -> None: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Trains on the pairs `X` and their ratings `y`."""
        self.model_ = fit((*_id_columns(X), y), progress=False, **self.get_params(deep=False))
        self.n_features_in_ = 2
        self._names = list(getattr(X, "columns", []))
        if self.model_.settings["values"] is not None:
            warn("this model's scores rank items, and are no ratings: judge it with `tilemf.tune`")
        return self

    def predict(self, X: Any) -> NDArray[np.float32]:
        """As `Model.predict`, but with no warning of unknown ids, which every fold has."""
        check_is_fitted(self, "model_")
        if self._names and list(getattr(X, "columns", [])) == self._names[::-1]:
            raise BadValue(f"`X`: give its columns in the order of training, {self._names}")
        keywords = checked("predict", {}, FeatureOptions, clip=True, threads=self.threads)
        return self.model_._predict(*_id_columns(X), keywords)[0]
