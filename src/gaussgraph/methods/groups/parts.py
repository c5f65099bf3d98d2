"""Groups as their comparison needs them: one pooled sample, and each group's share of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import inside, naming
from gaussgraph.estimators.likelihood.factors import settle
from gaussgraph.methods.pair_rows import standard_rows
from gaussgraph.methods.pairs import ALL_PAIRS_UP_TO, Direct, rough_split
from gaussgraph.moments.base import Moments
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.groups import group_slices
from gaussgraph.samples.sample import Sample
from gaussgraph.search.selection import Selection
from gaussgraph.treatments.groups import check_sizes, group_part, restored

_FEW_RANKS = 50
_SETTLED, _TURNS = 1e-2, 20
_ROWS_TO_REFIT = 50  # for each factor; with fewer, a group's own K adds noise that the tests do not count


@dataclass(frozen=True, eq=False)
class Parts:
    """The groups with these `labels`, and the `selection` from all of them together.

    `matrices` are the groups' samples if they came as covariances; else their rows are in `pooled`.
    `apart` is the selection that was made with each group's own loadings, if the pooled one did not serve.
    """

    labels: tuple[Name, ...]
    pooled: Sample
    selection: Selection
    matrices: list[Sample] | None = None
    apart: Selection | None = None

    @property
    def own(self) -> Selection:
        """The graph and the number of factors of each group by itself."""
        return self.apart or self.selection

    @property
    def searched(self) -> Sample:
        """The pooled sample as the search saw it. The tests see the same."""
        assert self.pooled.proxy is not None
        return self.pooled.proxy.sample

    @cached_property
    def whole(self) -> Direct:
        return Direct(self.searched.pairwise(self.selection.space), self.selection)

    @cached_property
    def samples(self) -> list[Sample]:
        """Each group's part of `searched`."""
        return self.matrices or [group_part(self.searched, g) for g in range(len(self.labels))]

    @cached_property
    def directs(self) -> list[Direct]:
        """Each group has its own loadings, for the same number of factors."""
        directs = []
        for g, (label, sample) in enumerate(zip(self.labels, self.samples, strict=True)):
            blurs = self.searched is not self.pooled and sample.sizes.n <= _FEW_RANKS
            with inside("group", label), naming(sample.names):
                (group_part(self.pooled, g) if blurs else sample).check()
                pairwise = sample.pairwise(self.own.space, self.searched)
                if blurs and pairwise.moments.p <= ALL_PAIRS_UP_TO:
                    pairwise = pairwise._replace(moments=_blurred(pairwise.moments))
                directs.append(Direct(pairwise, refitted(self.own, pairwise.moments)))
        return directs

    def to_fit(self, group: int) -> Sample:
        """One group's rows as they are fitted, in their own units."""
        return self.matrices[group] if self.matrices else restored(self.pooled, group)

    @cached_property
    def rows(self) -> Floats:
        """In each group's standard units. Their plain products are those under any survey weights."""
        rows, about = standard_rows(self.searched, self.whole.pairwise.moments), self.searched.about
        if self.searched.weighs_apart and (weights := about.origin.weights) is not None:
            for part in group_slices(about):
                rows[part] = (rows[part] - np.average(rows[part], 0, weights[part])) * np.sqrt(weights[part, None])
                rows[part] /= np.sqrt(np.maximum((rows[part] ** 2).mean(axis=0), 1e-300))
        return rows

    @property
    def groups(self) -> Ints:
        """The group of each of the `rows`."""
        assert self.searched.about.origin.groups is not None
        return self.searched.about.origin.groups

    @property
    def units(self) -> Ints | None:
        """The subject or cluster of each of the `rows`."""
        return self.searched.about.origin.clusters


def _blurred(moments: Moments) -> Moments:
    """In few rows, two close variables can have the same order. Ranks tell no correlation above about 1 - 1/n²."""
    return MatrixMoments(moments.dense() + np.diag(moments.variances) / moments.n**2, moments.n, moments.dof)


def can_refit(selection: Selection, moments: Moments) -> bool:
    return 0 < _ROWS_TO_REFIT * selection.factors <= moments.dof


def refitted(selection: Selection, moments: Moments) -> Selection:
    """With other loadings, the same network is another K in standard units. So the pooled one is only a start."""
    if not can_refit(selection, moments) or selection.guess is None:
        return selection
    split = rough_split(moments, selection, selection.guess)
    return replace(selection, guess=settle(split, selection.space, None, _SETTLED, _TURNS)[1])


def pooled_matrices(samples: Mapping[Name, Sample]) -> Sample:
    """The mean of the groups' correlations, in the units of their mean variances."""
    first, parts = next(iter(samples.values())), [sample.complete.exact for sample in samples.values()]
    check_sizes(np.array([part.n for part in parts]), tuple(samples))
    dof = sum(part.dof for part in parts)
    correlations = sum(part.standardized().dense() * (part.dof / dof) for part in parts)
    scale = np.sqrt(sum(part.variances * (part.dof / dof) for part in parts))
    about = replace(first.about, count=sum(part.n for part in parts))
    return CompleteSample(about, MatrixMoments(correlations, dof + 1, dof, scale))  # type: ignore[arg-type]
