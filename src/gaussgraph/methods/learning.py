"""Finding a sample's graph and fitting it. `learn` does this once, and the bootstrap for each resample."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError, check_choice, listing, naming
from gaussgraph.linalg.cholesky import factor_cost
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.estimators import ESTIMATORS, MLE, SME
from gaussgraph.methods.fitted import Fitted
from gaussgraph.methods.fitting import as_fitted, solver
from gaussgraph.methods.records import Estimator, Method
from gaussgraph.methods.registry import checked_method
from gaussgraph.models.graph import Graph
from gaussgraph.models.graph_sources import pattern_on
from gaussgraph.models.space import Space
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.runtime.memory import format_bytes
from gaussgraph.samples.sample import Fitting, Sample
from gaussgraph.search.selection import Selection

_ALWAYS_AFFORDABLE = 2000
_MOST_AUTOMATIC_FLOPS = 1e11


class Learned(NamedTuple):
    selection: Selection
    estimator: Estimator
    fitting: Fitting


@dataclass(eq=False)
class Learner:
    """A method with its options, as `learn` takes them. The constraints become patterns on first use."""

    method: Method
    refit: str
    forced: Any
    forbidden: Any
    options: dict[str, Any]

    @classmethod
    def of(
        cls, method: str = "calibrated", refit: str = "auto", forced: Any = None, forbidden: Any = None, **options: Any
    ) -> "Learner":
        """An option that is None keeps the method's default."""
        given = {name: value for name, value in options.items() if value is not None}
        record = checked_method(method, given)
        check_choice("refit", refit, ("auto", "mle", "sme"))
        return cls(record, refit, forced, forbidden, given)

    def run(self, sample: Sample, rough: bool = False) -> Learned:
        """`rough` is as in `Sample.estimate`."""
        self._resolve(sample.names)
        with naming(sample.names):
            with serial_blas(sample.is_small):
                selection = self.method.search(sample, forced=self.forced, forbidden=self.forbidden, **self.options)
            if self.method.estimator and self.refit == "auto":
                return Learned(selection, self.method.estimator, sample.nominal.fitting(selection.estimate))
            space = Space(selection.pattern)
            estimator, notes = _affordable(space.pattern) if self.refit == "auto" else (ESTIMATORS[self.refit], ())
            with serial_blas(sample.has_light_fit(space)):
                fitting = sample.estimate(space, solver(estimator, standardize=True), estimator == MLE, rough)
        return Learned(selection.noting(*notes), estimator, fitting)

    def fit(self, sample: Sample) -> Fitted:
        selection, estimator, fitting = self.run(sample)
        graph, fitting = (
            Graph.from_pattern(selection.pattern, sample.names),
            fitting._replace(notes=fitting.notes + selection.notes),
        )
        with serial_blas(sample.is_small):
            return as_fitted(sample, graph, Space(selection.pattern), estimator, fitting, True, selection.details)

    def _resolve(self, names: tuple[Name, ...]) -> None:
        if isinstance(self.forced, Pattern):
            return
        forced, forbidden = (pattern_on("empty" if g is None else g, names) for g in (self.forced, self.forbidden))
        for pair in forced.edges[forbidden.locate(*forced.edges.T) >= 0][:1]:
            raise InputError(f"The edge {listing([names[k] for k in pair])} is both forced and forbidden.")
        self.forced, self.forbidden = forced, forbidden
        for name in {option.name for option in self.method.options if option.is_graph} & self.options.keys():
            self.options[name] = Graph.from_pattern(pattern_on(self.options[name], names), names)


def _affordable(graph: Pattern) -> tuple[Estimator, tuple[str, ...]]:
    """The estimator that ``refit="auto"`` means for this graph, and why if it is not the MLE."""
    if graph.p <= _ALWAYS_AFFORDABLE or ((cost := factor_cost(graph)).fits and cost.flops <= _MOST_AUTOMATIC_FLOPS):
        return MLE, ()
    remedy = 'Ask for refit="mle" to compute it anyway.' if cost.fits else "That is more than the free memory."
    return SME, (
        f"This is the score matching estimate, because the MLE needs a factor of {format_bytes(cost.bytes)} and "
        f"{cost.flops:.0e} operations a step. {remedy}",
    )
