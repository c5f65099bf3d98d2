"""Comparing the networks of groups."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gaussgraph.api.group_inputs import (
    are_columns,
    common_names,
    is_many,
    pairing,
    role_names,
    stacked,
    table_of,
    without_identifiers,
)
from gaussgraph.api.learn import prepare_to_learn
from gaussgraph.arrays import Name, Seed
from gaussgraph.errors import InputError, check_choice, check_share, checked_count, listing, naming
from gaussgraph.files.frames import is_frame
from gaussgraph.files.table import Table
from gaussgraph.graphs.centralities import BRIDGES, MEASURES
from gaussgraph.methods.groups.parts import Parts, pooled_matrices
from gaussgraph.methods.learning import checked_factors
from gaussgraph.methods.pairs import SPARSITY
from gaussgraph.moments.covariance import Covariance
from gaussgraph.moments.rows import DEFAULT_MEMORY
from gaussgraph.results.comparing import compared
from gaussgraph.results.group_comparison import GroupComparison
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.runtime.randomness import generator
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.default_search import default_search
from gaussgraph.samples.sample import Sample
from gaussgraph.samples.sources import working_memory
from gaussgraph.treatments.design import Grouping, design_of, grouping_of
from gaussgraph.treatments.plan import Plan

_ROWS_OF_A_SUBJECT = 20  # the median of clusters that are taken for subjects, unasked


def compare_groups(
    data: Any,
    *,
    by: Any = None,
    paired: Any = False,
    subject: Any = None,
    false_discovery_rate: float = 0.05,
    permutations: int = 0,
    centralities: Sequence[str] = ("strength", "expected_influence"),
    rng: Seed = 0,
    transform: str = "auto",
    prevalence: float | None = None,
    factors: int | str | None = None,
    robust: bool | None = None,
    adjust: Any = None,
    cluster: Any = None,
    weights: Any = None,
    memory: int | str = DEFAULT_MEMORY,
) -> GroupComparison:
    """Find the pairs whose partial correlation differs between groups, and fit each group's network.

    Differences in means and variances do not count. The treatments and the number of factors are chosen once.

    Parameters
    ----------
    data
        One table, with `by`. Or a dict from each group's name to its table, to its `Covariance`, or to a list of its
        subjects' tables.
    by
        The column that holds each row's group, or those labels.
    paired
        The groups are the same people: the column that says who is who, or True if they stand in the same order.
    subject
        For many rows of each person or scan: the column that says whose they are. The tests are then across subjects.
        Without `by`, each subject is a group. One with too few rows or a constant variable is left out, with a note.
    false_discovery_rate
        The expected share of false ones among the `differences`.
    permutations, centralities, rng
        The number of permutations, such as 1000, for the tests of whole networks; the centralities that they compare,
        of ``"strength"``, ``"expected_influence"``, ``"closeness"`` and ``"betweenness"``; and their seed.
    transform, prevalence, factors, robust, adjust, cluster, weights, memory
        As in `learn`. Covariates are removed within each group.

    Returns
    -------
    GroupComparison
        The differences, one test that there are none, and the fits.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> K = np.eye(6) - 0.4 * (np.eye(6, k=1) + np.eye(6, k=-1))
    >>> before = gg.gallery.sample(K, 500, rng=1)
    >>> K[0, 1] = K[1, 0] = 0
    >>> gg.compare_groups({"before": before, "after": gg.gallery.sample(K, 500, rng=2)}).differences
    [(0, 1)]
    """
    check_share("false_discovery_rate", false_discovery_rate)
    check_choice("robust", robust, (None, True, False))
    permutations, random = checked_count("permutations", permutations, 0), generator(rng)
    measures = [centralities] if isinstance(centralities, str) else list(centralities)
    for measure in measures:
        check_choice("centralities", measure, [name for name in MEASURES if name not in BRIDGES])
    paired = (bool(paired) or None) if isinstance(paired, bool | np.bool_) else paired
    if sum(option is not None and option is not False for option in (paired, subject, cluster)) > 1:
        raise InputError("paired=, subject= and cluster= each say which rows belong together. Give one of them.")
    options: dict[str, Any] = {"transform": transform, "robust": robust, "adjust": adjust, "weights": weights}
    options["prevalence"] = prevalence
    if by is None and subject is None and is_many(data):
        data = dict(enumerate(data, 1))
    if by is None and isinstance(data, Mapping) and any(isinstance(part, Covariance) for part in data.values()):
        rows = {"paired": paired, "subject": subject, "cluster": cluster, "permutations": permutations or None}
        for option in (name for name, value in rows.items() if value is not None and value is not False):
            raise InputError(f"{option}= needs the rows, and a Covariance has none.")
        matrices = _matrices(data, options, working_memory(memory))
        labels, pooled, who = tuple(matrices), pooled_matrices(matrices), _Who(None, "rows")
    else:
        table, groups, who = _arranged(data, by, paired, subject, cluster, working_memory(memory))
        each_alone = by is None and subject is not None and who.design != "subjects"
        plan = Plan(tests=True, groups=groups, groups_are_subjects=each_alone)
        pooled, _ = prepare_to_learn(table, cluster=who.units or False, memory=memory, plan=plan, **options)
        matrices, labels = None, pooled.about.origin.labels
    if len(pooled.names) < 2:
        raise InputError("A comparison of networks needs at least two variables.")
    with naming(pooled.names), serial_blas(pooled.is_small):
        count = checked_factors(factors, None)
        selection = default_search(pooled, sparsity=SPARSITY, factors=count)
        parts = Parts(labels, pooled, selection, list(matrices.values()) if matrices else None)
        subjects = who.units.labels if who.units and who.design == "subjects" else None
        rule = false_discovery_rate, robust is None or robust, permutations, measures, random
        return compared(parts, subjects, who.design, count is None, *rule)


class _Who(NamedTuple):
    """The rows that belong together, and the `GroupComparison.design` that follows."""

    units: Grouping | None
    design: str


def _arranged(data: Any, by: Any, paired: Any, subject: Any, cluster: Any, memory: int) -> tuple[Table, Grouping, _Who]:
    roles, units = role_names(by, paired, subject, cluster), None
    if by is None and isinstance(data, Mapping) and not are_columns(data):
        table, groups, units = _from_parts(data, memory, roles)
    elif by is None and subject is None:
        raise InputError("Say what to compare: by='column', or a dict from each group's name to its data.")
    else:
        table = table_of(data, memory, roles)
        groups = grouping_of("by", subject if by is None else by, table)
        subject = None if by is None else subject
    if len(groups.labels) < 2:
        raise _too_few(groups.labels)
    if units and (paired or subject is not None or cluster):
        raise InputError("Each table in a group's list is one subject, so paired=, subject= and cluster= do not apply.")
    if subject is not None:
        units = grouping_of("subject", subject, table)
        if len(unnamed := np.flatnonzero((units.codes < 0) & (groups.codes >= 0))):
            raise InputError(f"{units.name} is missing in rows {listing((unnamed + 1).tolist())}. Leave them out.")
    if units:
        return table, groups, _Who(units._replace(codes=np.maximum(units.codes, 0)), "subjects")
    if paired is not None:
        return table, groups, _Who(pairing(paired, table, groups), "paired")
    table = without_identifiers(table, role_names(by))
    return table, groups, _clustered(design_of(table, None, cluster, None).clusters, groups, cluster is not None)


def _clustered(clusters: Grouping | None, groups: Grouping, asked: bool) -> _Who:
    """Large clusters are subjects. An identifier that only labels the groups is none."""
    if clusters is None:
        return _Who(None, "rows")
    cells, sizes = np.unique(
        np.column_stack((groups.codes, clusters.codes))[groups.codes >= 0], axis=0, return_counts=True
    )
    if not asked and np.bincount(cells[:, 0]).min() < 2:
        return _Who(None, "rows")
    more = tuple(f"(row {k + 1})" for k in np.flatnonzero(clusters.codes >= len(clusters.labels)).tolist())
    is_large = np.median(sizes) >= _ROWS_OF_A_SUBJECT and np.bincount(cells[:, 0]).min() > len(groups.labels)
    return _Who(clusters._replace(labels=clusters.labels + more), "subjects" if is_large else "clusters")


def _from_parts(data: Mapping, memory: int, roles: list[Name]) -> tuple[Table, Grouping, Grouping | None]:
    if len(data) < 2:
        raise _too_few(data)
    lists = [is_many(part) and not is_frame(part) for part in data.values()]
    if not any(lists):
        return *stacked(data, "group", memory, roles), None
    if not all(lists):
        raise InputError("Give a list of subjects' tables for every group, or for none.")
    owners = [
        (g, f"{label} {k}", part) for g, (label, parts) in enumerate(data.items()) for k, part in enumerate(parts, 1)
    ]
    table, subjects = stacked({name: part for _, name, part in owners}, "subject", memory, roles)
    return table, Grouping("the group", np.array([g for g, *_ in owners])[subjects.codes], tuple(data)), subjects


def _matrices(data: Mapping, options: dict[str, Any], memory: int) -> dict[Name, Sample]:
    if others := [label for label, part in data.items() if not isinstance(part, Covariance)]:
        raise InputError(f"Give every group as a Covariance, or none. Not so {listing(others)}.")
    if len(data) < 2:
        raise _too_few(data)
    names, samples = common_names({label: part.names for label, part in data.items()}, "group"), dict[Name, Sample]()
    for label, part in data.items():
        sample, index = prepare_to_learn(part, memory=memory, **options)[0], {v: k for k, v in enumerate(part.names)}
        moments = sample.complete.exact.subset(np.array([index[name] for name in names]))
        samples[label] = CompleteSample(replace(sample.about, names=names), moments)
    return samples


def _too_few(labels: Collection[Name]) -> InputError:
    return InputError(
        f"A comparison needs at least two groups, and there is {f'only {listing(labels)}' if labels else 'none'}."
    )
