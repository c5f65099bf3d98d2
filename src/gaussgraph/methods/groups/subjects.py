"""Groups of subjects, each with many rows. Each subject gets its own values, and the tests are across subjects."""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints, Name
from gaussgraph.errors import InputError, inside, listing
from gaussgraph.inference.contrasts import Contrasts, across_subjects
from gaussgraph.inference.partials import student_deviates
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.groups.loadings import loadings_differ
from gaussgraph.methods.groups.parts import Parts, refitted
from gaussgraph.methods.pairs import Direct
from gaussgraph.moments.routes import moments_for_fitting
from gaussgraph.moments.rows import Rows
from gaussgraph.runtime.memory import require_memory
from gaussgraph.runtime.progress import task
from gaussgraph.samples.sample import Pairwise
from gaussgraph.search.conditioning import Conditioning
from gaussgraph.treatments.groups import FEWEST_IN_GROUP, FLAT, SHORT, is_flat, subject_notes

FEWEST_SUBJECTS = 3


class Cell(NamedTuple):
    """One subject's rows in one group."""

    group: int
    subject: int
    direct: Direct


class AcrossSubjects:
    """The test, for the subjects with these `labels`. `notes` name those who are left out."""

    def __init__(self, parts: Parts, labels: tuple[Name, ...]) -> None:
        assert parts.units is not None
        self.labels, self.cells, unfit = labels, [], []
        keys, values = parts.groups * len(labels) + parts.units, (given := parts.pooled.given or parts.pooled).scores()
        seen = given.about.origin
        assert seen.groups is not None and seen.clusters is not None
        steady = {key for key, places in _places(seen.groups * len(labels) + seen.clusters) if is_flat(values[places])}
        # A group's K would give all its subjects the same error, so each fits its own if the pooled one cannot serve.
        refits = parts.own.factors and loadings_differ(parts)
        for key, places in _places(keys):
            group, subject = divmod(key, len(labels))
            if len(places) < FEWEST_IN_GROUP + parts.own.factors:
                unfit.append((labels[subject], SHORT))
            elif key in steady:
                unfit.append((labels[subject], FLAT))
            else:
                moments = moments_for_fitting(Rows(parts.rows[places]))
                chosen = refitted(parts.directs[group].selection, moments) if refits else parts.own
                self.cells.append(Cell(group, subject, Direct(Pairwise(moments), chosen)))
        self.notes = subject_notes("The tests leave out", unfit)
        self.groups, self.subjects = (np.array([cell[k] for cell in self.cells], np.int64) for k in range(2))
        sizes = np.bincount(self.groups, minlength=len(parts.labels))
        least = max(FEWEST_SUBJECTS, len(sizes) + 1 if len(set(self.subjects.tolist())) < len(self.cells) else 0)
        for g in np.flatnonzero(sizes < least)[:1]:
            raise InputError(
                f"Tests across subjects need at least {least} in each group, and {listing([parts.labels[g]])} has "
                f"{sizes[g]}. {' '.join(self.notes)} With few rows for each person, use cluster= or paired=."
            )

    def values(self, graph: Pattern, pairs: Pattern) -> Floats:
        """Fisher's z, for each cell and pair."""
        require_memory(32 * len(self.cells) * len(pairs.edges), "Every subject's values", "Use fewer variables.")
        given = Conditioning(graph, pairs, min(cell.direct.correlations.dof for cell in self.cells))
        z = np.empty((len(self.cells), len(pairs.edges)))
        with task("Fitting the subjects", len(z)) as advance:
            for k, cell in enumerate(self.cells):
                with inside("subject", self.labels[cell.subject]):
                    z[k] = given.estimates(cell.direct.correlations).z
                advance(1)
        return z

    def __call__(self, graph: Pattern, pairs: Pattern) -> tuple[Contrasts, Floats]:
        found = across_subjects(self.values(graph, pairs), self.groups, self.subjects)
        return found, student_deviates(found.z / np.sqrt(found.variances), np.bincount(self.groups)[:, None] - 1.0)


def _places(keys: Ints) -> list[tuple[int, Ints]]:
    order = np.argsort(keys, kind="stable")
    return [(int(keys[some[0]]), some) for some in np.split(order, 1 + np.flatnonzero(np.diff(keys[order])))]
