"""Covariance estimators for scikit-learn, on a learned graph and on a given one."""

from numbers import Real
from typing import Any, Self

import numpy as np

try:
    from sklearn.covariance import EmpiricalCovariance, empirical_covariance, shrunk_covariance
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("gaussgraph.sklearn needs scikit-learn 1.6 or later. Install the 'sklearn' extra.") from error

from gaussgraph.api.fit import fit
from gaussgraph.api.learn import learn
from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import InputError, check_choice
from gaussgraph.files.table import Table
from gaussgraph.models.graph import Graph
from gaussgraph.models.model_sources import as_model
from gaussgraph.moments.covariance import Covariance
from gaussgraph.results.fit import Fit
from gaussgraph.search.table_search import FEWEST_DOF

__all__ = ["GraphCovariance", "LearnedGraphCovariance"]


class _Estimator(EmpiricalCovariance):
    """What the two estimators share. Subclasses say how the `Fit` is made."""

    store_precision = True
    assume_centered: bool
    shrinkage: float
    location_: Floats
    precision_: Floats
    result_: Fit
    _fewest_dof = 1

    def _estimate(self, data: Table | Covariance, mean: Any) -> Fit:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the rows of X, in which NaN marks a missing value. `y` is ignored."""
        if not isinstance(self.shrinkage, Real) or not 0 <= self.shrinkage <= 1:
            raise InputError(f"shrinkage is a number from 0 to 1, not {self.shrinkage!r}.")
        X = self._checked(X, ensure_min_samples=self._fewest_dof + (not self.assume_centered))
        names: tuple[Name, ...] = tuple(getattr(self, "feature_names_in_", range(X.shape[1])))
        if self.shrinkage:
            matrix = shrunk_covariance(empirical_covariance(X, assume_centered=self.assume_centered), self.shrinkage)
            data = Covariance(matrix, len(X), names, ddof=0, mean_known=self.assume_centered)
            result = self._estimate(data, 0 if self.assume_centered else X.mean(axis=0))
        else:
            result = self._estimate(Table(names, X), 0 if self.assume_centered else None)
        self.covariance_, self.precision_ = result.covariance(), result.precision.toarray()
        self.location_, self.graph_, self.result_ = result.mean, result.graph, result
        return self

    def mahalanobis(self, X: Any) -> Floats:
        """The squared Mahalanobis distance of each row, over the values that it has."""
        return self._distances(X)[0]

    def score_samples(self, X: Any) -> Floats:
        """The log density of each row, over the values that it has."""
        return -np.add(*self._distances(X)) / 2

    def score(self, X_test: Any, y: Any = None) -> float:
        """The mean log density of the rows. `y` is ignored."""
        return float(self.score_samples(X_test).mean())

    def _distances(self, X: Any) -> tuple[Floats, Floats]:
        """Each row's squared distance, and log det(2πΣ) on its observed variables."""
        check_is_fitted(self)
        centered = self._checked(X, reset=False) - self.location_
        missing = np.isnan(centered)
        centered[missing] = 0
        pull = centered @ self.result_.precision
        squares = (pull * centered).sum(axis=1)
        volumes = (~missing).sum(axis=1) * np.log(2 * np.pi) - self.result_.factor.log_determinant
        for row in np.flatnonzero(missing.any(axis=1)):
            gaps = missing[row]
            block = self.precision_[np.ix_(gaps, gaps)]
            squares[row] -= pull[row, gaps] @ np.linalg.solve(block, pull[row, gaps])
            volumes[row] += np.linalg.slogdet(block)[1]
        return squares, volumes

    def _checked(self, X: Any, **options: Any) -> Floats:
        return validate_data(
            self, X, dtype=np.float64, ensure_all_finite=bool(self.shrinkage) or "allow-nan", **options
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = not self.shrinkage
        return tags


class LearnedGraphCovariance(_Estimator):
    """The covariance on a graph that `learn` finds.

    Parameters
    ----------
    method, refit, forced, forbidden
        As in `learn`.
    sparsity, penalty, criterion, gamma
        The options of those methods. None leaves the method's default.
    options
        A dictionary of any other options of `learn`.
    shrinkage
        The share of the sample covariance that is first replaced by a multiple of the identity, as in
        ``ShrunkCovariance``. A little admits constant and collinear columns. It needs complete rows.
    assume_centered
        Whether the mean is known to be zero.

    Attributes
    ----------
    covariance_, precision_, location_
        Dense arrays in the order of the columns.
    graph_, result_
        The `Graph` and the `Fit`.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> X = gg.gallery.sample(gg.gallery.classic_lattice(9), 2000, rng=0)
    >>> LearnedGraphCovariance().fit(X).graph_
    <Graph: 9 vertices, 12 edges>
    """

    _fewest_dof = FEWEST_DOF

    def __init__(
        self,
        *,
        method: str = "calibrated",
        refit: str = "auto",
        forced: Any = None,
        forbidden: Any = None,
        sparsity: float | None = None,
        penalty: Any = None,
        criterion: str | None = None,
        gamma: float | None = None,
        options: dict[str, Any] | None = None,
        shrinkage: float = 0.0,
        assume_centered: bool = False,
    ) -> None:
        self.method, self.refit, self.forced, self.forbidden = method, refit, forced, forbidden
        self.sparsity, self.penalty, self.criterion, self.gamma = sparsity, penalty, criterion, gamma
        self.options, self.shrinkage, self.assume_centered = options, shrinkage, assume_centered

    def _estimate(self, data: Table | Covariance, mean: Any) -> Fit:
        names = ("method", "refit", "forced", "forbidden", "sparsity", "penalty", "criterion", "gamma")
        options = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        options |= self.options or {}
        # The other transforms would give a covariance on another scale than that of the rows to be scored.
        check_choice("Here transform", options.get("transform", "auto"), ("auto", "none"))
        return learn(data, **{"mean": mean} | options)


class GraphCovariance(_Estimator):
    """The covariance in a given model.

    Parameters
    ----------
    graph
        Any model that `fit` takes, on a data frame's column names or an array's column numbers.
        Columns that a graph does not name are independent of the rest. None is the graph with no edges.
    method, standardize
        As in `fit`.
    shrinkage, assume_centered
        As in `LearnedGraphCovariance`, whose attributes this has too.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((50, 3))
    >>> float(GraphCovariance([(0, 1), (1, 2)]).fit(X).precision_[0, 2])
    0.0
    """

    def __init__(
        self,
        graph: Any = None,
        *,
        method: str = "mle",
        standardize: bool = False,
        shrinkage: float = 0.0,
        assume_centered: bool = False,
    ) -> None:
        self.graph, self.method, self.standardize = graph, method, standardize
        self.shrinkage, self.assume_centered = shrinkage, assume_centered

    def _estimate(self, data: Table | Covariance, mean: Any) -> Fit:
        model = as_model(() if self.graph is None else self.graph, data.names)
        width = len(data.names)
        leaves_some_out = len(model.vertices) < width and model.lists_vertices and not isinstance(model, Graph)
        if len(model.vertices) > width or leaves_some_out:
            raise InputError(f"The model has {len(model.vertices):,} variables, but X has {width:,} feature(s).")
        if isinstance(model, Graph):
            model = Graph.from_pattern(model.space(data.names).pattern, data.names)
        return fit(data, model, method=self.method, standardize=self.standardize, mean=mean)
