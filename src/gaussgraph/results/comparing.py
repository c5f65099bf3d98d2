"""Running a comparison of groups, and gathering its result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats, Name
from gaussgraph.errors import inside
from gaussgraph.inference.pair_inflation import FEWEST_UNITS
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.groups import permutations as shuffling
from gaussgraph.methods.groups.differences import AcrossRows, Differences, differences, own_selections
from gaussgraph.methods.groups.loadings import with_own_loadings
from gaussgraph.methods.groups.parts import Parts
from gaussgraph.methods.groups.subjects import AcrossSubjects
from gaussgraph.methods.learning import fitted_on
from gaussgraph.methods.pairs import ALL_PAIRS_UP_TO, KEPT_BELOW, pair_notes
from gaussgraph.output.table import ResultTable, name_column
from gaussgraph.results.fit import Fit
from gaussgraph.results.group_comparison import GroupComparison, group_columns
from gaussgraph.results.pair_sentences import group_methods

_HINT = 0.25  # a q-value; with none as small, no difference calls for another account of the factors
_MATRICES = (
    "Without the rows, the tests assume that they were normal. Likert items and heavy tails then raise false alarms: "
    "give the rows if you have them."
)
_FACTORS = (
    "Each group has its own loadings on the hidden factors, and differences in those are not tested. "
    "factors=0 compares the networks with the factors left in."
)
_FEW_UNITS = (
    f"Some group has fewer than {FEWEST_UNITS} clusters, so the tests cannot allow for networks that vary between them."
)


def compared(
    parts: Parts,
    subject_labels: tuple[Name, ...] | None,
    design: str,
    chooses_factors: bool,
    rate: float,
    robust: bool,
    permutations: int,
    measures: Sequence[str],
    rng: np.random.Generator,
) -> GroupComparison:
    def tested(parts: Parts) -> tuple[AcrossRows, AcrossSubjects | None, Differences]:
        rows = AcrossRows(parts, robust or parts.units is not None)
        subjects = None if subject_labels is None else AcrossSubjects(parts, subject_labels)
        return rows, subjects, differences(parts, subjects or rows, rate)

    (rows, subjects, found), pooled = tested(parts), parts.pooled
    if (hints := found.q_values <= _HINT).any():
        better = with_own_loadings(parts, Pattern(found.pairs.p, found.pairs.edges[hints]), chooses_factors)
        if better is not parts:
            parts, (rows, subjects, found) = better, tested(better)
    selections, fits = own_selections(parts, found, rate), []
    for g, (label, selection) in enumerate(zip(parts.labels, selections, strict=True)):
        with inside("group", label):
            fits.append(Fit(fitted_on(parts.to_fit(g), selection)))
    p, graph = found.pairs.p, parts.own.pattern
    kept = (
        (p <= ALL_PAIRS_UP_TO) | (found.q_values <= max(KEPT_BELOW, rate)) | (graph.locate(*found.pairs.edges.T) >= 0)
    )
    notes = pair_notes(pooled, parts.whole) + (subjects.notes if subjects else ()) + (_MATRICES,) * bool(parts.matrices)
    notes += (_FEW_UNITS,) * (design == "clusters" and not rows.has_units)
    notes += (_FACTORS,) * bool(parts.selection.factors)
    tables: dict[str, ResultTable] = {}
    if subjects:
        edges = Pattern(p, graph.widened(found.pairs.keys[found.q_values <= rate]).edges)
        tables["subject"] = _subject_table(parts, subjects, edges, subjects.values(edges, edges))
    if permutations:
        names = list(dict.fromkeys(["strength", *measures]))
        outcome = shuffling.permuted(parts, subjects, names, permutations, rng)
        tables["permutation"], tables["centrality"] = _permutation_tables(outcome, parts.labels, pooled.names, measures)
    counts = None if subjects is None else tuple(np.bincount(subjects.groups).tolist())
    return GroupComparison(
        pooled.names,
        parts.labels,
        design,
        counts,
        rate,
        float(found.q_values.min()),
        Fit(fitted_on(pooled, parts.selection)),
        permutations,
        notes,
        group_methods(parts, design, rows.measures, rate, permutations),
        tuple(fits),
        Pattern(p, found.pairs.edges[kept]),
        found.contrasts.take(kept),
        found.q_values[kept],
        tables,
    )


def _subject_table(parts: Parts, subjects: AcrossSubjects, edges: Pattern, z: Floats) -> ResultTable:
    cells, pairs = np.divmod(np.arange(z.size), max(z.shape[1], 1))
    i, j = edges.edges[pairs].T
    return ResultTable(
        {
            "group": name_column(parts.labels, subjects.groups[cells]),
            "subject": name_column(subjects.labels, subjects.subjects[cells]),
            "source": name_column(parts.pooled.names, i),
            "target": name_column(parts.pooled.names, j),
            "partial_correlation": np.tanh(z).ravel(),
        }
    )


def _permutation_tables(
    outcome: shuffling.Permuted, labels: tuple[Name, ...], names: tuple[Name, ...], measures: Sequence[str]
) -> tuple[ResultTable, ResultTable]:
    blank, strength = np.full(len(labels), np.nan), outcome.measures["strength"].sum(axis=2) / 2
    overall: list[tuple[Any, ...]] = [
        (title, values, statistics[0], shuffling.p_values(statistics))
        for title, values, statistics in (
            ("largest difference", blank, outcome.largest),
            ("mean squared difference", blank, outcome.mean_square),
            ("global strength", strength[0], np.ptp(strength, axis=1)),
        )
    ]
    by_node: list[tuple[Any, ...]] = []
    for measure in measures:
        values = outcome.measures[measure]
        gaps = np.ptp(values, axis=1)
        adjusted = shuffling.family_p_values(gaps)
        overall.append((f"any {measure.replace('_', ' ')}", blank, gaps[0, adjusted.argmin()], adjusted.min()))
        own = values[0, 0] - values[0, 1] if len(labels) == 2 else gaps[0]
        by_node += zip(names, [measure] * len(names), values[0].T, own, shuffling.p_values(gaps), adjusted, strict=True)
    return (
        _gathered(("test", "", "statistic", "p_value"), overall, labels),
        _gathered(("node", "measure", "", "difference", "p_value", "adjusted_p_value"), by_node, labels),
    )


def _gathered(titles: tuple[str, ...], rows: list[tuple[Any, ...]], labels: tuple[Name, ...]) -> ResultTable:
    """The cells without a title hold a value for each group."""
    columns: dict[str, Any] = {}
    for k, title in enumerate(titles):
        cells = [row[k] for row in rows]
        if not title:
            columns |= group_columns(labels, np.reshape(cells, (-1, len(labels))).T)
        else:
            columns[title] = name_column(cells, np.arange(len(cells))) if title == "node" else cells
    return ResultTable(columns)
