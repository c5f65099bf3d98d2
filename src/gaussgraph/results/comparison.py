"""Tests of a fit against larger and smaller models."""

from dataclasses import replace
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError, NotEstimableError, listing, naming
from gaussgraph.inference.bartlett import expected_statistic
from gaussgraph.inference.inflation import Inflation
from gaussgraph.inference.nesting import entries_outside
from gaussgraph.inference.score_tests import check_pair_count, score_statistics
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.fitted import Fitted
from gaussgraph.models.graph_sources import as_graph
from gaussgraph.models.model_sources import is_rcor
from gaussgraph.models.names import positions
from gaussgraph.models.space import Space
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.estimates import by_class, off_diagonal, parameter_labels, wald
from gaussgraph.results.hypothesis import HypothesisTest, chi_square_tail

_HARMLESS_SHIFT = 0.15  # in standard deviations of the χ² law; it turns a level of 5% into about 7%
_VARIABLES_AVERAGED = 1000


def deviance_test(fit: Fitted, bartlett: bool) -> HypothesisTest:
    fit.check_valid(likelihood=True)
    if np.isnan(fit.deviance):
        raise NotEstimableError(
            f"The complete graph on {len(fit.names):,} variables has no MLE from these {fit.n:,} rows, since their "
            "covariance is singular. Test against a smaller model that holds this one: fit.test(larger)."
        )
    null, inflation = "the model holds, against the complete graph", fit.inflation
    expected = expected_statistic(fit.space, None, fit.moments, inflation.slopes if inflation else None)
    if inflation and fit.df:
        return _rescaled(null, fit.deviance, fit.df, expected, inflation, _constrained_factors(fit, inflation))
    return _likelihood_ratio(null, fit.deviance, fit.df, expected, bartlett)


def nested_test(one: Fitted, other: Fitted, bartlett: bool) -> HypothesisTest:
    if is_rcor(one.model) and is_rcor(other.model):
        one, other = by_class(one), by_class(other)
    small, large = sorted((one, other), key=lambda fit: fit.space.dimension)
    if different := set(small.names) ^ set(large.names):
        raise InputError(f"Both fits need the same variables, but only one has {listing(sorted(different, key=str))}.")
    if (ways := [_treatment(fit) for fit in (one, other)])[0] != ways[1]:
        raise InputError(f"Both fits need their rows treated alike, but one has {ways[0]} and the other {ways[1]}.")
    if small.space.factors != large.space.factors:
        raise InputError("The likelihood ratio between numbers of factors has no chi-square law. Compare their bic.")
    numbers = positions(small.names, large.names, "The smaller model")
    with naming(large.names):
        large.evidence.check_same(small.evidence, numbers, large.pattern)
        for pair in entries_outside(small.space, large.space, numbers)[:1]:
            raise InputError(
                "The models are not nested: the larger constrains the entry of {variables} and the smaller does not. "
                "Compare their aic or bic.",
                np.unique(pair),
            )
    small.check_valid(likelihood=True)
    large.check_valid(likelihood=True)
    first, second = (" and ".join(fit.inflation.reasons) if fit.inflation else "nothing" for fit in (one, other))
    if first != second:
        raise InputError(
            f"Both fits need the same robust= and cluster=, but the errors of one allow for {first} and those of the "
            f"other for {second}."
        )
    sizes = small.space.parameters, large.space.parameters
    null = f"the model of {sizes[0]:,} parameters holds, against that of {sizes[1]:,}"
    statistic = 2 * (large.fitted_log_likelihood - small.fitted_log_likelihood)
    renumbered = replace(small.space, pattern=Pattern.from_pairs(len(numbers), numbers[small.space.pattern.edges]))
    df, inflation = sizes[1] - sizes[0], small.inflation
    expected = expected_statistic(renumbered, large.space, large.moments, inflation.slopes if inflation else None)
    if inflation and large.inflation and df:
        # The null model's residuals measure the rows best, but only the larger one measured its own edges singly.
        freed = entries_outside(large.space, small.space, np.argsort(numbers)).T
        extra = large.inflation.departure(*numbers[freed]).mean() / inflation.departure(*freed).mean()
        return _rescaled(null, statistic, df, expected, inflation, inflation.at(*freed) * max(extra, 1))
    return _likelihood_ratio(null, statistic, df, expected, bartlett)


def drop_tests(fit: Fitted) -> ResultTable:
    fit = by_class(fit)
    fit.check_valid(selected=True)
    droppable = off_diagonal(fit.space)
    with naming(fit.names):
        statistics = wald(fit.estimate.theta, fit.sampling_error.standard_errors.parameters)[droppable]
    if fit.space.basis is None:
        labels = _ends(fit, fit.pattern.edges)
    else:
        labels = {"parameter": parameter_labels(fit)[droppable]}
    return _tests(fit, labels, statistics).take(np.argsort(statistics, kind="stable"))


def add_tests(fit: Fitted, pairs: Any) -> ResultTable:
    moments = fit.evidence.score_moments()
    if not fit.space.is_plain:
        raise InputError("With factors there are no score tests. Fit the larger graph and compare the two with test().")
    fit.check_valid(likelihood=True, selected=True)
    with naming(fit.names):
        absent = _absent_pairs(fit, pairs)
        statistics = score_statistics(fit.space, fit.entries, moments, absent) / fit.pair_factors(*absent.T)
    return _tests(fit, _ends(fit, absent), statistics).take(np.argsort(-statistics, kind="stable"))


def _likelihood_ratio(null: str, statistic: float, df: int, expected: float, bartlett: bool) -> HypothesisTest:
    method, statistic = "Likelihood-ratio test", max(statistic, 0.0)
    if not df:
        return HypothesisTest(method, null, 0.0, 0, 1.0)
    notes: tuple[str, ...] = ()
    if bartlett:
        if not expected > 0:
            raise NotEstimableError("There are too few rows for Bartlett's correction on these models.")
        method, statistic = f"{method} with Bartlett's correction", statistic * df / expected
    elif not expected - df <= _HARMLESS_SHIFT * np.sqrt(2 * df):
        notes = ("With so few rows for a model of this size, this p-value is too small. Pass bartlett=True.",)
    return HypothesisTest(method, null, statistic, df, float(chi_square_tail(statistic, df)), notes=notes)


def _rescaled(
    null: str, statistic: float, df: int, expected: float, inflation: Inflation, factors: Floats
) -> HypothesisTest:
    """The test of entries with these `factors`. `expected` is the statistic's mean if they were all one."""
    if not expected > 0:
        raise NotEstimableError("There are too few rows to rescale the likelihood ratio of these models.")
    statistic = float(df * inflation.calibrated(max(statistic, 0.0) / (expected * factors.mean()), df, factors))
    tail = float(chi_square_tail(statistic, df))
    return HypothesisTest("Rescaled likelihood-ratio test", null, statistic, df, tail, notes=(inflation.note,))


def _constrained_factors(fit: Fitted, inflation: Inflation) -> Floats:
    """The factors of the absent pairs, or of an even spread of them, and of as many tied entries as are due."""
    pattern, p = fit.pattern, fit.pattern.p
    some = np.argsort(inflation.within + inflation.between, kind="stable")[:: -(-p // _VARIABLES_AVERAGED)]
    pairs = some[Pattern.complete(len(some)).edges]
    absent = inflation.at(*pairs[pattern.locate(*pairs.T) < 0].T)
    if not (ties := pattern.size - fit.space.dimension):
        return absent if len(absent) else inflation.at(*pairs.T)
    tied = np.sort(inflation.at(*entries_outside(Space(pattern), fit.space, np.arange(p)).T))
    count = max(round(ties * len(absent) / (fit.df - ties)), 1) if len(absent) else ties
    return np.append(absent, [part.mean() for part in np.array_split(tied, min(count, len(tied)))])


def _treatment(fit: Fitted) -> str:
    about = fit.about
    scales = [scale for scale in about.scale.split(", ") if scale not in ("data", "centered")]
    return listing([*scales, *about.treatments]) or "no treatment"


def _absent_pairs(fit: Fitted, pairs: Any) -> Ints:
    pattern = fit.pattern
    if pairs is None:
        check_pair_count(fit.space, pattern.p * (pattern.p + 1) // 2 - pattern.size)
        every = Pattern.complete(pattern.p).edges
        return every[pattern.locate(*every.T) < 0]
    chosen = as_graph(pairs).space(fit.names).pattern.edges
    for pair in chosen[pattern.locate(*chosen.T) >= 0][:1]:
        raise InputError("The model already joins {variables}. drop_tests() tests the edges that it has.", pair)
    return chosen


def _ends(fit: Fitted, pairs: Ints) -> dict[str, Any]:
    return dict(zip(("source", "target"), name_column(fit.names, pairs.T), strict=True))


def _tests(fit: Fitted, labels: dict[str, Any], statistics: Floats) -> ResultTable:
    """After selection the statistics still rank the edges, but they are not χ², so they get no p-values."""
    tails = {"p_value": chi_square_tail(statistics)} if fit.search is None else {}
    return ResultTable(labels | {"statistic": statistics} | tails)
