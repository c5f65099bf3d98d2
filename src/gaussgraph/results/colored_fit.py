"""Fits of colored graphs, with the tests that edit a coloring."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, naming
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.likelihood.class_newton import class_newton
from gaussgraph.estimators.likelihood.jordan import closed_form
from gaussgraph.estimators.likelihood.maximum_likelihood import maximum_likelihood
from gaussgraph.estimators.likelihood.rcor import rcor, rcor_parameters, tangent
from gaussgraph.inference.class_tests import join_statistics, split_statistics
from gaussgraph.inference.evidence import IncompleteFit
from gaussgraph.models.class_space import classes_of
from gaussgraph.models.colored import ColoredGraph
from gaussgraph.models.linear import LinearModel
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.estimates import parameter_labels
from gaussgraph.results.fit import Fit
from gaussgraph.results.hypothesis import HypothesisTest, chi_square_tail
from gaussgraph.results.validity import check_valid, obstacle

_TOLERANCE = 1e-9
_MOST_FOR_NEWTON = 150


class ColoredFit(Fit):
    """The `Fit` of a `ColoredGraph`. Its parameters are those of the vertex classes, then of the edge classes.

    In an RCON model they are entries of K. In an RCOR model they are √K_ii and the partial correlations.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> cycle = ColoredGraph.from_colors("l1:b1 + b1:b2 + b2:l2 + l2:l1")
    >>> gg.fit(gg.gallery.example("frets"), cycle).join(("l1", "b1"), ("l2", "b2")).test.df
    1
    """

    model: ColoredGraph

    @property
    def parameters(self) -> Floats:
        """One estimate for each class."""
        return self._by_class.estimate.theta

    def parameter_table(self, *, level: float = 0.95) -> ResultTable:
        """One row for each class: estimate, standard_error, lower, upper and, for edges, the Wald p_value."""
        return Fit.parameter_table(self._by_class, level=level)

    def drop_tests(self) -> ResultTable:
        """The Wald test that each class of edges is absent, weakest first. No p_value after selection."""
        return Fit.drop_tests(self._by_class)

    def join_tests(self) -> ResultTable:
        """The Wald test of equality for each pair of vertex classes and of edge classes, the most alike first."""
        check_valid(self, selected=True)
        with naming(self.names):
            covariance = self.sampling_error.covariance()
        pairs, statistics = join_statistics(self.parameters, covariance, len(self.model.vertex_classes))
        first, second = parameter_labels(self._by_class)[pairs.T]
        columns = {"first": first, "second": second, "statistic": statistics}
        tails = {"p_value": chi_square_tail(statistics)} if self.search is None else {}
        return ResultTable(columns | tails).take(np.argsort(statistics, kind="stable"))

    def split_tests(self) -> ResultTable:
        """The score test of each class against giving all its members their own, the least uniform first.

        `outlier` is the member whose leaving would gain most. Classes of one are left out.
        """
        check_valid(self, likelihood=True, selected=True)
        pattern, colors = self.space.pattern, self._colors
        free = Space(pattern)
        if self.model.kind == "rcor":
            free = tangent(pattern, np.arange(pattern.size), self.parameters[colors])[0]
        with naming(self.names):
            statistics, single = split_statistics(free, colors, self.entries, self.moments)
        df = np.bincount(colors) - 1
        outliers = np.lexsort((single, colors))[np.cumsum(df + 1) - 1]
        tails = np.array([chi_square_tail(x, k) if k else np.inf for x, k in zip(statistics, df, strict=True)])
        columns = {
            "parameter": parameter_labels(self._by_class),
            "outlier": name_column([*self.names, *self.edges], outliers),
            "statistic": statistics,
            "df": df,
        }
        table = ResultTable(columns | ({"p_value": tails} if self.search is None else {}))
        return table.take(np.lexsort((-statistics, tails))[: np.count_nonzero(df)])

    def join(self, *members: Any) -> "Edit":
        """Refit with the classes of these vertices, or of these edges, merged."""
        return self._edited(self.model.join(*members))

    def split(self, *members: Any) -> "Edit":
        """Refit with these vertices, or these edges, moved out of their class and into a new one."""
        return self._edited(self.model.split(*members))

    def add(self, *edges: Any) -> "Edit":
        """Refit with these edges added as one class."""
        return self._edited(self.model.add(*edges))

    def drop(self, *edges: Any) -> "Edit":
        """Refit without the classes of these edges."""
        return self._edited(self.model.drop(*edges))

    def test(self, other: Fit | None = None, *, bartlett: bool = False) -> HypothesisTest:
        """The likelihood-ratio test against the complete graph, or between this and a nested fit to the same data."""
        if isinstance(other, ColoredFit) and other.model.kind == self.model.kind == "rcor":
            return Fit.test(self._by_class, other._by_class, bartlett=bartlett)
        return super().test(other, bartlett=bartlett)

    def _edited(self, model: ColoredGraph) -> "Edit":
        space, estimate = maximize(model, self.names, self.moments)
        return Edit(replace(self, model=model, method="mle", space=space, estimate=estimate), self)

    @cached_property
    def _colors(self) -> Ints:
        return classes_of(self.model.space(self.names))

    @cached_property
    def _by_class(self) -> Fit:
        """For tables and nesting: an RCOR fit as if it were linear in its parameters, with its true K and errors."""
        if self.model.kind == "rcon":
            return self
        parameters = rcor_parameters(self.space.pattern, self._colors, self.entries)
        view = replace(self, space=self.model.space(self.names), estimate=replace(self.estimate, theta=parameters))
        vars(view).update(entries=self.entries, sampling_error=self.sampling_error)
        return view


@dataclass(frozen=True, eq=False, repr=False)
class IncompleteColoredFit(ColoredFit, IncompleteFit):
    """An RCON fit to rows with missing values. `refit` runs EM on those rows for another coloring."""

    refit: Callable[[ColoredGraph], Any] | None = field(default=None, kw_only=True)

    def split_tests(self) -> ResultTable:
        raise InputError("Score tests need complete rows. Test the splits that you want with split().")

    def _edited(self, model: ColoredGraph) -> "Edit":
        if self.refit is None:
            raise InputError(
                "An edit runs EM on the rows, which a saved fit does not hold. Fit its model to them again."
            )
        return Edit(self.refit(model), self)


@dataclass(frozen=True, eq=False, repr=False)
class Edit:
    """A changed coloring: its `fit`, by maximum likelihood, and the fit from `before`."""

    fit: ColoredFit
    before: ColoredFit

    @property
    def test(self) -> HypothesisTest:
        """The likelihood-ratio test of the smaller of the two models against the larger."""
        return self.before.test(self.fit)

    def __repr__(self) -> str:
        lines = [repr(self.fit.model), f"BIC {self.before.bic:,.2f} before, {self.fit.bic:,.2f} after"]
        valid = not any(obstacle(fit, likelihood=True) for fit in (self.before, self.fit))
        return "\n".join([*lines, repr(self.test)] if valid else lines)


def maximize(model: ColoredGraph | LinearModel, names: tuple[Name, ...], moments: Moments) -> tuple[Space, Estimate]:
    """The MLE, and the space that it is given in: the model's own, or for RCOR the tangent at the MLE."""
    space = model.space(names)
    with naming(names):
        if isinstance(model, ColoredGraph) and model.kind == "rcor":
            return rcor(space.pattern, classes_of(space), moments, _TOLERANCE)
        return space, estimate_in(model, space, moments, partial(_maximum, colored=isinstance(model, ColoredGraph)))


def estimate_in(
    model: ColoredGraph | LinearModel, space: Space, moments: Moments, estimator: Callable[[Space, Moments], Estimate]
) -> Estimate:
    """Run an estimator. A coloring that ties nothing goes as a graph, which has closed forms and better starts."""
    if isinstance(model, LinearModel) or space.dimension < space.pattern.size:
        return estimator(space, moments)
    estimate = estimator(Space(space.pattern), moments)
    return replace(estimate, theta=estimate.theta[np.argsort(classes_of(space))])


def _maximum(space: Space, moments: Moments, colored: bool) -> Estimate:
    if space.basis is not None and (explicit := closed_form(space, moments)):
        return explicit
    near = colored and space.basis is not None and space.pattern.size <= _MOST_FOR_NEWTON
    return maximum_likelihood(space, moments, _newton_start(space, moments) if near else None, _TOLERANCE)


def _newton_start(space: Space, moments: Moments) -> Floats | None:
    """A start that as a rule leaves the solver only its check. It ignores a poor one."""
    pattern, colors, W = space.pattern, classes_of(space), moments.on(space.pattern)
    variances = np.bincount(colors[: pattern.p], moments.variances) / np.bincount(colors[: pattern.p])
    if not variances.all():
        return None
    independence = np.concatenate((1 / variances, np.zeros(space.dimension - len(variances))))
    theta, _, converged = class_newton(pattern, colors, W, independence, _TOLERANCE / 1e4, curved=False)
    return theta if converged else None


def fit_class(model: Any) -> type[Fit]:
    """The kind of `Fit` that a model gets."""
    return ColoredFit if isinstance(model, ColoredGraph) else Fit
