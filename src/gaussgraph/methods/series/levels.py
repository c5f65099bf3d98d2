"""The values of a series, made ready for lags: in order, without wild cells, means, trends and covariates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints, Name
from gaussgraph.errors import InputError, counted, listing
from gaussgraph.files.table import Table
from gaussgraph.methods.series.checks import band_share, check_dimensions, cycle_tests, trend_tests, wandering
from gaussgraph.methods.series.seasons import seasonal
from gaussgraph.moments.normal_scores import normal_scores
from gaussgraph.moments.rows import Rows
from gaussgraph.runtime.memory import require_memory
from gaussgraph.samples.sample import About, Origin, Sample
from gaussgraph.treatments.cells import without_wild_cells
from gaussgraph.treatments.design import design_of
from gaussgraph.treatments.redundant import without_redundant
from gaussgraph.treatments.timeline import Timeline
from gaussgraph.treatments.views import rows_of, sample_of

FEWEST_PAIRS, FEWEST_OF_A_SUBJECT = 15, 6
_FILTERED = (
    "The series lack their highest frequencies, as after a filter, and the evidence counts as {:.0%} of the rows. "
    "Such a filter makes every value predictable, so read the temporal network with care."
)
_LEVEL = 0.01  # of the tests of trends and of cycles, for all the variables together
_FEWEST_IN_A_WAVE = 3  # pairs of a subject, where most have few


@dataclass(frozen=True, eq=False)
class Levels:
    """What is left of the values, with NaN for gaps, once each subject's `means` and `slopes` are taken out.

    A subject's line passes through its mean at the mean of its `Timeline.times`. `cycle` holds the means of each phase
    that were taken out too. `starts` are each subject's last levels of the columns whose changes these are, and NaN for
    the others. If a filter has emptied some frequencies, `band` is the share of the rows that the rest are worth.
    """

    about: About
    line: Timeline
    values: Floats
    means: Floats
    slopes: Floats
    trend_p_values: Floats
    cycle: Floats
    starts: Floats
    band: float | None

    @property
    def spans(self) -> list[slice]:
        return self.line.spans


def levels_of(table: Table, line: Timeline, lags: int, options: dict[str, Any], memory: int) -> Levels:
    """`options` holds robust, transform, detrend, changes and adjust, as in `learn_series`."""
    n, p = table.values.shape
    require_memory(64 * n * p * lags, f"A series of {n:,} × {p:,} values", "Use fewer variables or lags.")
    design = design_of(table, options["adjust"], False, None)
    kept = [j for j, name in enumerate(table.names) if name not in design.used]
    values = np.asarray(table.values[:n], np.float64)[line.numbers]
    values, names = values if len(kept) == p else values[:, kept], tuple(table.names[j] for j in kept)
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise InputError(f"Column {listing([names[column]])} has an infinite value in row {line.numbers[row] + 1}.")
    terms = [own[line.numbers, None] for own in design.covariates.values()]
    for batch in design.batches:
        codes = batch.codes[line.numbers, None]
        terms.append(np.where(codes < 0, np.nan, codes == np.arange(1, len(batch.labels))))
    covariates = np.hstack([np.empty((len(values), 0)), *terms])
    seen = np.flatnonzero(~np.isnan(values).all(axis=1) & ~np.isnan(covariates).any(axis=1))
    notes = [*table.notes, *line.notes]
    if len(seen) < len(values):
        lacking = "no value, or none of a covariate," if terms else "no value at all"
        notes.append(f"{counted(len(values) - len(seen), 'row')} with {lacking} count as missed.")
    usable = seen[_long_enough(line.taking(seen), lags + bool(options["changes"]), notes)]
    line, values, covariates = line.taking(usable), values[usable], covariates[usable]
    table = _varying(Table(names, values, tuple(notes), source=table.source), line, memory)
    about = About(table.names, "data", table.notes, options["transform"] == "auto", source=table.source, memory=memory)
    sample = sample_of(replace(about, origin=Origin(line.numbers, total=n)), Rows(table.values, memory=memory))
    band = band_share(table.values, line) if options["robust"] else None
    sample = sample.relabeled(sample.about.noting(_FILTERED.format(band))) if band else sample
    walks, starts = (
        np.full(len(table.names), bool(options["changes"])),
        np.full((len(line.labels), len(table.names)), np.nan),
    )
    if options["changes"] is None and options["robust"] and not band and len(line.labels) == 1:
        walks = wandering(table.values, line)
    if walks.any():
        starts[:, walks] = [_last(table.values[span][:, walks]) for span in line.spans]
        sample, later = _changes(sample, line, walks)
        if walks.all():
            covariates = np.diff(covariates, axis=0, prepend=0)
        starts, line, covariates = starts[np.unique(line.subjects[later])], line.taking(later), covariates[later]
    if options["transform"] == "normal-scores":
        about = sample.about.described("normal-scores").noting("Each column was replaced by its normal scores.")
        sample = sample.like(normal_scores(rows_of(sample)), about)
    if terms:
        what = [*design.covariates, *(batch.name for batch in design.batches)]
        about = sample.about.described("adjusted", f"Adjusted for {', '.join(what)}.")
        sample = sample.relabeled(
            about.noting(covariates=tuple(design.covariates), batches=tuple(what[len(design.covariates) :]))
        )
    sample = without_wild_cells(sample) if options["robust"] else sample
    return Levels(*_centered(sample, line, covariates, options["detrend"], bool(band)), starts, band)


def fewest_pairs(pairs: Ints) -> int:
    """How many usable pairs a subject needs, given those of all. A panel of a few waves needs fewer."""
    is_waves = len(pairs) >= FEWEST_PAIRS and np.median(pairs) < 2 * FEWEST_OF_A_SUBJECT
    return _FEWEST_IN_A_WAVE if is_waves else FEWEST_OF_A_SUBJECT


def _last(values: Floats) -> Floats:
    """Each column's last value that is not missing."""
    return values[len(values) - 1 - np.argmax(~np.isnan(values[::-1]), axis=0), np.arange(values.shape[1])]


def _long_enough(line: Timeline, lags: int, notes: list[str]) -> Ints:
    """The rows of the subjects who have enough pairs. Too few in all are refused."""
    later = line.with_past(lags)
    pairs = np.bincount(line.subjects[later], minlength=len(line.labels))
    enough = pairs >= (least := fewest_pairs(pairs))
    if pairs[enough].sum() < FEWEST_PAIRS:
        which = f" They are rows {listing((line.numbers[later] + 1).tolist())}." * bool(len(later))
        each = f", from subjects with {least} each; the most that one has is {pairs.max()}" if len(pairs) > 1 else ""
        raise InputError(
            f"Too few usable pairs: of {counted(len(line.slots), 'row')} with values, {len(later):,} directly follow "
            f"{'another' if lags == 1 else f'{lags} others'}.{which} At least {FEWEST_PAIRS} are needed{each}. "
            f"{' '.join(line.notes)}".rstrip()
        )
    if not enough.all():
        short = [line.labels[k] for k in np.flatnonzero(~enough).tolist()]
        why = f"with fewer than {least} usable pairs"
        notes.append(f"Left out {counted(len(short), 'subject')} {why}: {listing(short, 20)}.")
    return np.flatnonzero(enough[line.subjects])


def _varying(table: Table, line: Timeline, memory: int) -> Table:
    """Without the columns that never change within a subject, or that follow from others."""
    values, starts = table.values, [span.start for span in line.spans]
    if len(empty := np.flatnonzero((~np.isnan(values)).sum(axis=0) < FEWEST_PAIRS)):
        raise InputError(f"There are too few values of {listing([table.names[j] for j in empty])}. Leave that out.")
    steady = np.asarray(~(np.fmax.reduceat(values, starts) > np.fmin.reduceat(values, starts)).any(axis=0))
    if steady.all() or (steady.any() and table.names == tuple(range(len(steady)))):
        raise InputError(f"The values of {listing([table.names[j] for j in np.flatnonzero(steady)])} never change.")
    if steady.any():
        why = "constant within subjects" if len(starts) > 1 else "constant"
        note = f"Set aside {listing([table.names[j] for j in np.flatnonzero(steady)], 20)}: {why}."
        names = tuple(name for name, gone in zip(table.names, steady, strict=True) if not gone)
        table = replace(table, names=names, values=values[:, ~steady], notes=(*table.notes, note))
    check_dimensions(table.values, line)
    return without_redundant(table, memory)


def _changes(sample: Sample, line: Timeline, walks: Bools) -> tuple[Sample, Ints]:
    """The changes of the columns that `walks` marks, and the rows that are left."""
    later, values, about = line.with_past(1), sample.scores(), sample.about
    heading = "The levels wander, as prices do, so this describes the changes from each row to the next."
    if not walks.all():
        which = listing([about.names[j] for j in np.flatnonzero(walks)])
        heading = (
            f"The levels of {which} wander, as prices do, so their changes from each row to the next stand for them."
        )
    about = replace(about.described("changes", heading), origin=about.origin.taking(later))
    changes = values[later] - np.where(walks, values[later - 1], 0)
    return sample_of(about, Rows(changes, memory=about.memory)), later


def _centered(
    sample: Sample, line: Timeline, covariates: Floats, detrend: bool | None, is_filtered: bool
) -> tuple[About, Timeline, Floats, Floats, Floats, Floats, Floats]:
    about, values, spans = sample.about, np.array(sample.scores()), line.spans
    means = np.empty((len(spans), values.shape[1]))
    for k, span in enumerate(spans):
        seen = ~np.isnan(own := values[span])
        means[k] = np.where(seen.any(axis=0), np.nansum(own, axis=0) / np.maximum(seen.sum(axis=0), 1), np.nan)
        own -= means[k]
        if covariates.size:
            terms = covariates[span] - covariates[span].mean(axis=0)
            own -= terms @ np.linalg.lstsq(terms, np.nan_to_num(own))[0]
    slopes, p_values = trend_tests(values, line)
    clear = (p_values <= _LEVEL / len(p_values)) & (len(values) >= 2 * FEWEST_OF_A_SUBJECT * len(spans))
    # Trends that stand out are seldom the only ones, and subjects must all be treated alike.
    every = detrend or (detrend is None and clear.any() and (len(spans) > 1 or 10 * clear.sum() >= len(clear)))
    slopes *= np.ones(len(clear), bool) if every else clear & (detrend is None)
    if slopes.any():
        for own, span in zip(slopes, spans, strict=True):
            values[span] -= np.outer(line.times[span] - line.times[span].mean(), own)
        found = f"A trend is clear in {listing([about.names[j] for j in np.flatnonzero(clear)], 5)}. " * (not detrend)
        where = f"{'every variable' if every else 'each such variable'}{' in each subject' * (len(spans) > 1)}"
        about = about.treated("trends", f"{found}A linear trend was removed from {where}.")
    cycle, chances = cycle_tests(values, line)
    removes = len(cycle) > 1 and (detrend or (detrend is None and chances.min() <= _LEVEL / len(chances)))
    if not (removes or detrend is False or is_filtered) and (season := seasonal(values, line)):
        line, cycle, removes = season, cycle_tests(values, season)[0], True
    if removes:
        values -= cycle[line.phases]
        about = about.treated("cycles", f"The means differ with {line.cycle}, and those were removed.")
    else:
        cycle = 0 * cycle[:1]
    if len(gone := np.flatnonzero(np.nansum(values**2, axis=0) <= 1e-20 * len(values) * sample.sizes.variances)):
        names: list[Name] = [about.names[j] for j in gone]
        raise InputError(f"Nothing is left of {listing(names)} once trends and covariates are removed. Leave that out.")
    return about, line, values, means, slopes, p_values, cycle
