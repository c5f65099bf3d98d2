"""Groups that are to be compared. They become one sample, so that each treatment is chosen once for all of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, counted, inside, listing, naming
from gaussgraph.samples.groups import group_slices
from gaussgraph.samples.sample import About, Sample
from gaussgraph.treatments.design import Grouping
from gaussgraph.treatments.views import row_names, rows_of, sample_of, some_rows

FEWEST_IN_GROUP = 10
"""With fewer rows, a partial correlation given even one neighbor has an error of about 0.4."""

SHORT, FLAT = f"fewer than {FEWEST_IN_GROUP} rows", "a variable that never changes"
_FEWEST_VALUES = 5


class SmallGroupsError(InputError):
    """In the groups with these `labels`."""

    labels: tuple[Name, ...] = ()


def in_groups(sample: Sample, groups: Grouping) -> Sample:
    """The sample with each group's rows together and in their order. Refuses a group that cannot be compared."""
    rows, about = rows_of(sample), sample.about
    codes = groups.codes[about.origin.numbers_at(np.arange(rows.n))]
    if len(unlabeled := np.flatnonzero(codes < 0)):
        about = about.noting(f"Left out {row_names(about, unlabeled)}, with no value of {groups.name}.")
    about = replace(
        about, count=rows.n - len(unlabeled), origin=about.origin._replace(groups=codes, labels=groups.labels)
    )
    check_sizes(np.bincount(codes[codes >= 0], minlength=len(groups.labels)), groups.labels)
    sample = some_rows(about, rows, np.argsort(codes, kind="stable")[len(unlabeled) :])
    for label, part in zip(groups.labels, group_slices(sample.about), strict=True):
        _check_columns(label, rows_of(sample).read(part.start, part.stop))
    return sample


def for_fit_subjects(sample: Sample, subjects: Grouping, treat: Callable[[Sample, Grouping], Sample]) -> Sample:
    """``treat(sample, subjects)`` where each group is a subject. Those unfit to compare are named and left out."""
    rows = rows_of(sample)
    codes, unfit = subjects.codes[sample.about.origin.numbers_at(np.arange(rows.n))], dict[int, str]()
    for k in range(len(subjects.labels)):
        if len(places := np.flatnonzero(codes == k)) < FEWEST_IN_GROUP:
            unfit[k] = SHORT
        elif (~np.isnan(values := rows.take(places))).sum(axis=0).min() < _FEWEST_VALUES:
            unfit[k] = f"fewer than {_FEWEST_VALUES} values of a variable"
        elif is_flat(values):
            unfit[k] = FLAT
    while True:
        some, kept = _without_subjects(sample, subjects, codes, unfit)
        try:
            return treat(some, kept)
        except SmallGroupsError as error:  # repeats, and the first rows of a series, have gone
            if not error.labels:
                raise
            unfit |= {subjects.labels.index(label): f"{SHORT} after the treatments" for label in error.labels}


def _without_subjects(
    sample: Sample, subjects: Grouping, codes: Ints, unfit: dict[int, str]
) -> tuple[Sample, Grouping]:
    if not unfit:
        return sample, subjects
    notes = subject_notes("Left out", [(subjects.labels[k], why) for k, why in unfit.items()])
    if len(kept := np.delete(np.arange(len(subjects.labels)), list(unfit))) < 2:
        raise InputError(f"A comparison needs at least two subjects, and {len(kept)} can be used. {' '.join(notes)}")
    renumbered = np.where(np.isin(subjects.codes, kept), np.searchsorted(kept, subjects.codes), -1)
    sample = some_rows(sample.about.noting(*notes), rows_of(sample), np.flatnonzero(~np.isin(codes, list(unfit))))
    return sample, subjects._replace(codes=renumbered, labels=tuple(subjects.labels[k] for k in kept))


def subject_notes(opening: str, unfit: list[tuple[Name, str]]) -> tuple[str, ...]:
    """A sentence for each reason, from subjects and the reasons to leave them out."""
    reasons = {why: [label for label, own in unfit if own == why] for _, why in unfit}
    return tuple(
        f"{opening} {counted(len(some), 'subject')} with {why}: {listing(some)}." for why, some in reasons.items()
    )


def is_flat(values: Floats) -> bool:
    spread = np.fmax.reduce(values) - np.fmin.reduce(values)
    return not (spread > 1e-9 * np.fmax.reduce(np.abs(values))).all()


def check_sizes(sizes: Ints, labels: tuple[Name, ...]) -> None:
    if len(small := np.flatnonzero(sizes < FEWEST_IN_GROUP)):
        some = ", ".join(f"{listing([labels[g]])} has {sizes[g]:,}" for g in small[:5].tolist())
        more = f", and {counted(len(small) - 5, 'more group')} too few" * (len(small) > 5)
        error = SmallGroupsError(
            f"A group needs at least {FEWEST_IN_GROUP} rows, but {some}{more}. Join groups, or leave those rows out."
        )
        error.labels = tuple(labels[g] for g in small)
        raise error


def each_group(sample: Sample, treat: Callable[[Sample], Sample]) -> Sample:
    """``treat(sample)``, for each group's rows by themselves."""
    if sample.about.origin.groups is None:
        return treat(sample)
    parts, rows = [], rows_of(sample)
    for label, places in zip(sample.about.origin.labels, group_slices(sample.about), strict=True):
        with inside("group", label), naming(sample.names):
            parts.append(treat(sample.part(np.arange(rows.n)[places])))
    for label, part in zip(sample.about.origin.labels, parts, strict=True):
        if lost := {name for other in parts for name in other.names}.difference(part.names):
            raise InputError(f"In the group {listing([label])}, nothing is left of {listing(lost)}. Leave that out.")
    abouts, origins = [part.about for part in parts], [part.about.origin for part in parts]
    own = {name: [getattr(origin, name) for origin in origins] for name in ("numbers", "clusters", "weights")}
    joined: dict[str, Any] = {name: np.concatenate(values) for name, values in own.items() if values[0] is not None}
    origin = origins[0]._replace(
        **joined,
        groups=np.repeat(np.arange(len(parts)), [part.sizes.n for part in parts]),
        batches=None,
    )
    made = [rows_of(part) for part in parts]
    values = np.concatenate([part.read(0, part.n) for part in made])
    about = _joined(abouts, sample.about.origin.labels, sample.about)
    return sample_of(replace(about, origin=origin), rows.holding(values, None, sum(part.lost for part in made)))


def evened(sample: Sample) -> Sample:
    """Each group with the pooled means and the pooled variances within groups. `restored` undoes it.

    Rows with a constant sum keep their units, or they would lose it.
    """
    if sample.about.origin.groups is None:
        return sample
    rows, about, parts = rows_of(sample), sample.about, group_slices(sample.about)
    values = rows.read(0, rows.n).astype(np.float64)
    weights = np.ones(rows.n) if about.origin.weights is None else about.origin.weights
    means, variances, totals = np.empty((3, len(parts), rows.p))
    check_sizes(np.array([part.stop - part.start for part in parts]), sample.about.origin.labels)
    for g, part in enumerate(parts):
        seen = ~np.isnan(own := values[part])
        _check_columns(about.origin.labels[g], own)
        totals[g] = weights[part] @ seen
        means[g] = weights[part] @ np.where(seen, own, 0) / totals[g]
        own -= means[g]
        variances[g] = weights[part] @ np.where(seen, own * own, 0) / totals[g]
    center = (totals * means).sum(axis=0) / totals.sum(axis=0)
    scales = np.sqrt(variances * totals.sum(axis=0) / (totals * variances).sum(axis=0)) ** (not about.closed)
    for part, scale in zip(parts, scales, strict=True):
        values[part] = center + values[part] / scale
    about = replace(about, origin=about.origin._replace(units=(means - center * scales, scales)))
    return sample_of(about, rows.holding(values.astype(rows.dtype), None, rows.lost + len(parts) - 1))


def restored(sample: Sample, group: int) -> Sample:
    """One group of an evened sample, in its own units."""
    assert sample.about.origin.units is not None
    offsets, scales = (part[group] for part in sample.about.origin.units)
    part = group_part(sample, group)
    rows = rows_of(part)
    if "polychoric" not in sample.about.scale:
        part = sample_of(part.about, rows.holding(offsets + rows.read(0, rows.n) * scales, None, rows.lost))
    part.given = sample.given and restored(sample.given, group)
    return part


def group_part(sample: Sample, group: int) -> Sample:
    """One group's rows, with their share of any lost evidence."""
    return sample.part(np.arange(sample.sizes.n)[group_slices(sample.about)[group]])


def _joined(abouts: list[About], labels: tuple[Name, ...], before: About) -> About:
    """What holds for only some groups is said of each of them."""

    def sentences(field: str) -> tuple[str, ...]:
        own = [getattr(about, field) for about in abouts]
        return tuple(
            dict.fromkeys(
                text if all(text in other for other in own) else f"Group {listing([label])}: {text}"
                for label, texts in zip(labels, own, strict=True)
                for text in texts
            )
        )

    treatments = tuple(dict.fromkeys(name for about in abouts for name in about.treatments))
    texts: dict[str, Any] = {field: sentences(field) for field in ("notes", "headings")}
    counts = {
        name: sum(getattr(about.facts, name) for about in abouts) for name in ("repeats", "clusters", "lone_rows")
    }
    counts = {name: count for name, count in counts.items() if not getattr(before.facts, name)}
    return replace(abouts[0].noting(**counts), **texts, treatments=treatments, count=before.count, worth=before.worth)


def _check_columns(label: Name, values: Floats) -> None:
    counts, constant = (~np.isnan(values)).sum(axis=0), np.fmax.reduce(values) == np.fmin.reduce(values)
    group = f"The group {listing([label])}".replace("{variables}", "{ variables}")
    if len(lacking := np.flatnonzero(counts < _FEWEST_VALUES)):
        how = "no values" if not counts[lacking].any() else f"fewer than {_FEWEST_VALUES} values"
        raise InputError(f"{group} has {how} of {{variables}}. Leave that out of every group.", lacking)
    if constant.any():
        advice = "A constant has no correlations, so leave that out of every group."
        raise InputError(f"{group} holds {{variables}} constant. {advice}", np.flatnonzero(constant))
