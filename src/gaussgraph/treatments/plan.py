"""Which treatments a sample gets, and in what order. Each is applied only if the rows call for it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, check_choice, counted
from gaussgraph.moments.normal_scores import normal_scores
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.default_search import chosen_proxy, latent_proxy, ranked, unusual_columns
from gaussgraph.samples.groups import within_groups
from gaussgraph.samples.ranked import ranked_sample
from gaussgraph.samples.sample import Proxy, Sample
from gaussgraph.treatments.cells import without_wild_cells
from gaussgraph.treatments.covariates import adjusted, design_effect
from gaussgraph.treatments.design import Design, Grouping
from gaussgraph.treatments.groups import each_group, evened, in_groups
from gaussgraph.treatments.repeats import surplus_rows, without_repeats
from gaussgraph.treatments.serial import Series
from gaussgraph.treatments.tails import rescaled, row_weights, shared_kurtosis, weighted, weighted_mean, weights_note
from gaussgraph.treatments.views import remade, rows_of, some_rows

_SHORTEST_TO_FILTER = 20  # rows in a cluster; with fewer, removing its mean biases an autoregression too much
_BLOCKS_PER_MEMORY = 5  # a block of a resample is this many times as long as the rows' dependence
_FEWEST_BLOCKS = 10
_ADVICE = "robust=True (--robust) treats them first."
CONCERNS = ("repeated rows", "wild values", "serial dependence", "heavy tails")


@dataclass(frozen=True)
class Plan:
    """What is wanted of the rows. `adjust`, `cluster` and `weights` are as in `learn`.

    Attributes
    ----------
    robust
        Treat repeats, serial dependence, wild cells and a shared scale.
    searches
        The default search follows, so it gets a proxy. Else one sample must serve for both the graph and the fit.
    keeps_estimates
        Clusters are only recorded, for the errors.
    keeps_levels
        The sample must describe the values as given, even if they wander.
    warns, advice
        The `CONCERNS` to name in a note if the rows show them, and what to do about them.
    allows_collinear
        The method has an answer for collinear columns.
    allows_closed
        The job can fit rows that have a constant sum, on their subspace.
    prevalence
        Log-ratios leave out a column that is above zero in a smaller share of the rows. With None they keep all.
    tests, groups
        Tests of pairs follow; and the groups that they compare, which share every treatment.
    groups_are_subjects
        A group that cannot be compared is then left out, with a note.
    """

    adjust: Any = None
    cluster: Any = False
    weights: Any = None
    robust: bool = False
    searches: bool = False
    keeps_estimates: bool = False
    keeps_levels: bool = False
    warns: tuple[str, ...] = ()
    advice: str = "learn() treats them."
    allows_collinear: bool = False
    allows_closed: bool = False
    prevalence: float | None = None
    tests: bool = False
    groups: Grouping | None = None
    groups_are_subjects: bool = False

    def asking(self, robust: bool | None, by_default: bool, adjust: Any, cluster: Any, weights: Any) -> "Plan":
        """With the user's options. `by_default` is what ``robust=None`` means."""
        check_choice("robust", robust, (None, True, False))
        treats = by_default if robust is None else bool(robust)
        warns = CONCERNS if robust is None and not treats else ()
        cluster = False if cluster is None and not (treats or warns) else cluster
        return replace(
            self, adjust=adjust, cluster=cluster, weights=weights, robust=treats, warns=warns, advice=_ADVICE
        )


def treated(sample: Sample, design: Design, transform: str, plan: Plan) -> Sample:
    """The sample to fit. It has a proxy, and the `given` sample that its likelihood is of, if those differ from it."""
    sample = sample.relabeled(replace(sample.about, is_tested=True)) if plan.tests else sample
    original = sample = in_groups(sample, plan.groups) if plan.groups else sample
    if design.crossed and (plan.keeps_estimates or plan.warns or transform == "polychoric"):
        names = " and ".join(other.name for other in design.crossed)
        sample = sample.relabeled(sample.about.noting(f"{names} repeats too, across the clusters. adjust= removes it."))
    if plan.warns:
        sample, design = _warned(sample, design, plan)
    given, sample = sample, each_group(sample, without_repeats) if plan.robust else sample
    if transform == "polychoric":
        return _latent(_checked(original, evened(sample), True), design, plan)
    within = bool(design.clusters and design.clusters.is_coarse) and not plan.keeps_estimates
    within = within and rows_of(sample).known_mean is None
    if removes := within or bool(design.covariates or design.batches):
        sample = given = each_group(sample, partial(_adjusted, design, transform, within, plan))
    examined, even, levels = sample, evened(sample), None
    series = Series(without_wild_cells(even)) if plan.robust else None
    if series and not (plan.keeps_levels or within) and (wandering := series.wandering) is not None:
        levels = None if wandering.all() else series  # differencing the others would only hide their innovations
        sample = given = _changes(sample)
    if transform != "none" and not removes:
        sample = given = each_group(sample, partial(_scores, transform=transform))
    fitted, proxy = even if sample is examined else evened(sample), None
    given = fitted if given is sample else evened(given)
    if series:
        fitted, proxy = _robust(series if sample is examined else Series(without_wild_cells(fitted)), levels, plan)
    elif plan.searches and (design.clusters or design.weights is not None):
        proxy = chosen_proxy(fitted)
    if design.clusters and not within and not plan.keeps_estimates:
        fitted, proxy = _cluster_robust(fitted, proxy, design.clusters.name, plan)
    if design.weights is not None:
        fitted, given = _surveyed(fitted, plan, noted=True), _surveyed(given, plan)
        proxy = proxy and proxy._replace(sample=_surveyed(proxy.sample, plan, counts=True))
    if proxy:
        fitted.adopt(proxy)
    fitted.given = None if fitted.rows is given.rows else given
    hides = transform != "none" or bool({"cells", "serial"} & {*fitted.about.treatments} and not plan.allows_collinear)
    return _checked(original, fitted, hides)


def _adjusted(design: Design, transform: str, within: bool, plan: Plan, sample: Sample) -> Sample:
    sample = _by_cluster(_scores(sample, transform)) if within else _scores(sample, transform)
    return adjusted(sample, design, within, may_drop=plan.searches or plan.robust)


def concerns(sample: Sample) -> list[str]:
    """The `CONCERNS` that stand against taking these rows to be independent and Gaussian."""
    if sample.rows is None:
        return []
    series = Series(calm := without_wild_cells(sample))
    found = len(surplus_rows(sample)), calm is not sample, series.is_serial, shared_kurtosis(calm, _worth(series))
    return [concern for concern, holds in zip(CONCERNS, found, strict=True) if holds]


def _warned(sample: Sample, design: Design, plan: Plan) -> tuple[Sample, Design]:
    """Nothing is treated that was not asked for, not even clusters."""
    found, about = [concern for concern in concerns(sample) if concern in plan.warns], sample.about
    if design.clusters and plan.cluster is None:
        found.append(f"clusters of {design.clusters.name}")
        design, about = design._replace(clusters=None), replace(about, origin=about.origin._replace(clusters=None))
    note = f"The rows show {' and '.join(found)}, which this method can take for edges. {plan.advice}"
    return sample.relabeled(about.noting(note, untreated=tuple(found))) if found else sample, design


def _robust(series: Series, levels: Series | None, plan: Plan) -> tuple[Sample, Proxy | None]:
    """The rows for the fit and for the default search, from a series without wild cells.

    `levels` is the series to filter, if it is another.
    """
    fitted = calm = series.sample
    searched = levels or series
    filters = bool(plan.searches and searched.is_serial and searched.mean_length >= _SHORTEST_TO_FILTER)
    weights, proxy = _evened(calm, _worth(series), plan.searches and not filters)
    if weights is not None:
        even = weighted(calm, weights) if proxy.notes else proxy.sample
        fitted = rescaled(even.relabeled(calm.about.treated("weights", weights_note(calm, weights))), calm)
    proxy = proxy if proxy.notes else proxy._replace(sample=fitted)
    if series.is_too_short:
        note = "Rows resemble those before them, but are too few to filter. If they are a series, edges may be false."
        fitted = fitted.relabeled(fitted.about.noting(note))
    if not (series.is_serial or levels):
        return fitted, proxy if plan.searches else None
    how = "The graph was chosen from what each column's own past does not predict. " * filters
    fitted = _serial_evidence(fitted, series, plan, how)
    if not plan.searches:
        return fitted, None
    proxy = _innovations(searched) if filters else proxy
    left = Series(proxy.sample).inflation if filters else series.inflation
    return fitted, proxy._replace(sample=proxy.sample.counting(rows_of(proxy.sample).worth / left))


def _innovations(series: Series) -> Proxy:
    """Ranks come before the filter only where the skewness seems to have come after the dependence."""
    first = ranked(series.sample) if series.is_curved else None
    proxy = _evened(without_wild_cells(Series(first.sample if first else series.sample).filtered()), None, True)[1]
    return first._replace(sample=proxy.sample) if first and not proxy.notes else proxy


def _evened(sample: Sample, worth: float | None, searches: bool) -> tuple[Floats | None, Proxy]:
    """Weights for the rows if they share a scale, and the weighted rows with ranks for what is still not Gaussian.

    A shared scale gives every column heavy tails, which ranks would only bend. But weights from skewed values would
    follow a few columns. So the weights come first only if they are enough.
    """
    weights = row_weights(sample) if shared_kurtosis(sample, worth) else None
    if searches and (latent := latent_proxy(sample, weights)):
        return weights, latent
    if weights is None and not searches:
        return None, Proxy(sample)
    if weights is not None and not len(unusual_columns(even := weighted(sample, weights))):
        return weights, Proxy(even)
    proxy = ranked(sample)
    if proxy.sample is not sample:
        weights = row_weights(proxy.sample) if shared_kurtosis(proxy.sample, worth) else None
    return weights, proxy if weights is None else proxy._replace(sample=weighted(proxy.sample, weights))


def _serial_evidence(fitted: Sample, series: Series, plan: Plan, how: str) -> Sample:
    n, worth = rows_of(fitted).n, _worth(series) or rows_of(fitted).worth
    counts = f"For the fit, the {n:,} rows are worth about {worth:,.0f}." * (worth < n)
    note = f"Rows depend on those before them, or stand in groups that adjust= could remove. {how}{counts}".rstrip()
    length = int(np.clip(_BLOCKS_PER_MEMORY * series.inflation, n ** (1 / 3), max(n // _FEWEST_BLOCKS, 1)))
    about = fitted.about.treated("serial", note, filtered=bool(how))
    return _counted(fitted.relabeled(replace(about, origin=about.origin._replace(block=length))), worth, plan)


def _worth(series: Series) -> float | None:
    return series.rows.worth / series.inflation if series.is_serial else None


def _counted(sample: Sample, worth: float, plan: Plan) -> Sample:
    """A fit on a chosen graph needs the true rank of the rows, so there only the label changes."""
    if plan.searches or plan.keeps_estimates:
        return sample.relabeled(replace(sample.about, worth=min(worth, sample.about.worth or np.inf)))
    return sample.counting(worth)


def _cluster_robust(fitted: Sample, proxy: Proxy | None, name: str, plan: Plan) -> tuple[Sample, Proxy | None]:
    effect = design_effect(proxy.sample if proxy else fitted)
    worth = (fitted.about.worth or rows_of(fitted).worth) / effect
    note = (
        f"Rows with the same {name} are not independent. They were kept as they are, and the evidence counts as "
        f"{counted(round(worth), 'row')}."
    )
    proxy = proxy and proxy._replace(sample=proxy.sample.counting(rows_of(proxy.sample).worth / effect))
    return _counted(fitted.relabeled(fitted.about.treated("clusters", note, cluster=name)), worth, plan), proxy


def _surveyed(sample: Sample, plan: Plan, noted: bool = False, counts: bool = False) -> Sample:
    """The rows whose moments are the weighted ones, with Kish's effective number."""
    rows, weights = rows_of(sample), sample.about.origin.weights
    assert weights is not None
    weights = weights / weights.mean()
    worth, about = (sample.about.worth or rows.worth) / np.mean(weights**2), sample.about
    if noted:
        about = about.treated("survey", f"The rows have survey weights, and are worth about {worth:,.0f} equal ones.")
    if (result := sample.weighing(weights)) is None:
        center = weighted_mean(sample, weights) if rows.known_mean is None else rows.known_mean
        made = rows_of(remade(sample, lambda values, at: center + (values - center) * np.sqrt(weights[at, None])))
        result = sample.like(made.holding(made.values, center, rows.lost + (rows.known_mean is None)))
    return result.counting(worth) if counts else _counted(result.relabeled(about), worth, plan)


def _changes(sample: Sample) -> Sample:
    heading = "The levels wander, as prices do, so this describes the changes from each row to the next."
    about = sample.about.described("changes", heading)
    if rows_of(sample).known_mean is not None:
        about = about.noting("mean= is that of the levels, so the mean of the changes was estimated.")
    changes = Series(sample).changes(about)
    steady = changes.sizes.variances <= 1e-20 * sample.sizes.variances
    if len(counters := np.flatnonzero(steady & (sample.sizes.variances > 0))):
        raise InputError("The values of {variables} change by the same amount in every row. Leave it out.", counters)
    return changes


def _scores(sample: Sample, transform: str) -> Sample:
    if transform == "spearman":
        note = "Each column was replaced by its ranks, for Spearman correlations."
        return ranked_sample(sample.about.described(transform).noting(note), rows_of(sample))
    if transform != "normal-scores":
        return sample
    about = sample.about.described(transform).noting("Each column was replaced by its normal scores.")
    return sample.like(normal_scores(rows_of(sample)), about)


def _latent(sample: Sample, design: Design, plan: Plan) -> Sample:
    """Categories can be weighted and counted, but not filtered or adjusted."""
    from gaussgraph.samples.latent import LatentSample

    if design.covariates or design.batches:
        raise InputError("Categories cannot be adjusted. Leave out adjust=, or use transform='normal-scores'.")
    rows, about, weights = rows_of(sample), sample.about.described("polychoric"), None
    plan, scores = replace(plan, searches=False), sample.like(within_groups(about, rows, normal_scores), about)
    if plan.robust:
        if (series := Series(scores)).is_serial:
            scores = _serial_evidence(scores, series, plan, "")
        if shared_kurtosis(scores) and (weights := row_weights(scores)) is not None:
            scores = scores.relabeled(scores.about.treated("weights", weights_note(scores, weights)))
    if design.clusters and not plan.keeps_estimates:
        scores = _cluster_robust(scores, None, design.clusters.name, plan)[0]
    latent = LatentSample(scores.about, rows.counting(rows_of(scores).worth), weights)
    return latent if design.weights is None else _surveyed(latent, plan, noted=True)


def _by_cluster(sample: Sample) -> Sample:
    """Each cluster's rows together and in their order, without those that are alone, of which nothing would be left."""
    about, clusters = sample.about, sample.about.origin.clusters
    assert clusters is not None
    _, first, codes, sizes = np.unique(clusters, return_index=True, return_inverse=True, return_counts=True)
    order = np.argsort(first[codes], kind="stable")
    if alone := np.count_nonzero(sizes == 1):
        order, about = (
            order[sizes[codes[order]] > 1],
            about.noting(f"Left out {counted(int(alone), 'cluster')} of one row.", lone_rows=int(alone)),
        )
    return sample if not alone and (np.diff(order) > 0).all() else some_rows(about, rows_of(sample), order)


def _checked(original: Sample, result: Sample, hides: bool) -> Sample:
    """A result that `hides` that a column is the sum of others would leave its own distortions in the graph."""
    if hides and CompleteSample(original.about, rows_of(original)).examined_whole:
        original.check()
    return result
