"""``gaussgraph colors``."""

from pathlib import Path
from typing import Literal

from gaussgraph.cli.options import Reading, Writing, given
from gaussgraph.errors import InputError

_MOST_PRINTED = 2000


def colors(
    file: Path | None = None,
    /,
    *,
    graph: str | None = None,
    criterion: Literal["partition", "bic", "aic"] = "partition",
    refit: Literal["mle", "sme"] = "mle",
    mean: float | None = None,
    classes: Path | None = None,
    memory: str | None = None,
    reading: Reading = Reading(),
    writing: Writing = Writing(),
) -> None:
    """Find which vertices, and which edges, share a parameter.

    Parameters
    ----------
    file
        A table with one column for each variable, in comparable units.
    graph
        A formula of cliques such as 'a:b:c + c:d', or a file of edges. The default is the learned graph.
    criterion
        The default is BIC plus a charge for the partition. Plain bic and aic split every large class.
    refit
        The final estimator.
    mean
        The known mean of every column, such as 0.
    classes
        Write the classes to this text file, which 'fit --colors' reads.
    memory
        The working memory beyond the data, such as 8GB. The default is 2GB.
    """
    from gaussgraph.api.learn_colors import learn_colors
    from gaussgraph.output.atomic import atomic_write, check_writable

    inputs = (reading.path(file), graph)
    writing.check(*inputs)
    others = (writing.edges, writing.report, writing.export, writing.plot, writing.save)
    if classes and check_writable(classes, inputs=inputs) in map(check_writable, filter(None, others)):
        raise InputError("Two outputs have the same path. Give each its own.")
    options = given(criterion=criterion, refit=refit, mean=mean, memory=memory)
    fit = learn_colors(reading.read(file, memory), graph, **options)
    text = fit.model.text()
    if classes:
        with atomic_write(classes) as out:
            print(text, file=out)
    writing.write(fit)
    print("\nClasses:", text if len(text) <= _MOST_PRINTED else "Too long to print; --classes writes them.", sep="\n")
