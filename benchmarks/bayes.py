"""G-Wishart draws, normalizing constants and edge probabilities, against BDgraph. Run: python benchmarks/bayes.py"""

import numpy as np
from harness import header, row, run_r, timed

import gaussgraph as gg
from gaussgraph import GWishart, posterior

PRELUDE = "suppressMessages(library(BDgraph)); set.seed(1); "


def adjacency(K):
    return (K.toarray() != 0) - np.eye(K.shape[0])


def draws():
    """Each of rgwish's draws is counted as effective; ours count by the worst entry."""
    K = gg.gallery.lattice(100, rng=0)
    for label, delta, D in (("δ = 3, D = I", 3, np.eye(100)), ("δ = 200", 200, 200 * np.linalg.inv(K.toarray()))):
        code = PRELUDE + f"timed(rgwish(50, A, {delta}, (D + t(D)) / 2))$seconds"
        theirs = run_r(code, A=adjacency(K), D=D) * 20
        sample, seconds = timed(lambda delta=delta, D=D: GWishart(K, delta, D).sample(2000, rng=0))
        ours = seconds * 1000 / sample.effective_size
        row(f"1,000 effective draws, 10 × 10 lattice, {label}", "rgwish", theirs, "", ours, "", theirs / ours)


def constants():
    """gnorm's time is scaled to our standard error as 1 / error², but never to below the default tolerance."""
    for side, iterations in ((2, 20_000), (3, 10_000), (5, 1000), (10, 20)):
        K = gg.gallery.lattice(side**2, rng=0)
        for label, delta, D in (("D = I", 3, np.eye(side**2)), ("D ≠ I", 10, np.linalg.inv(K.toarray()))):
            call = f"gnorm(A, {delta}, (D + t(D)) / 2, {iterations})"
            runs = 5 if side == 10 and delta == 10 else 40
            code = PRELUDE + f"r <- timed(replicate({runs}, {call})); list(r$seconds / {runs}, sd(r$value))"
            seconds, spread = run_r(code, A=adjacency(K), D=D)
            found, ours = timed(lambda K=K, delta=delta, D=D: GWishart(K, delta, D).log_normalizer())
            error = max(found.standard_error, 1e-3 / 3)
            job = f"Constant, {side} × {side} lattice, δ = {delta}, {label} ({found.method})"
            if isinstance(spread, float):
                theirs = seconds * (spread / error) ** 2
                row(job, "gnorm, scaled", theirs, error, ours, found.error / 3, theirs / ours)
            else:
                row(job, "gnorm", "", "not finite", ours, found.error / 3, "")


def edge_probabilities():
    """The error is the root mean square difference between two runs. Our budget grows until it is no larger."""
    p, n, upper = 100, 200, np.triu_indices(100, 1)
    x = gg.gallery.sample(gg.gallery.random(p, rng=0), n, rng=1)
    x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    call = "bdgraph(x, algorithm = 'rjmcmc', iter = 6000, g.prior = 2 / 99, cores = 1, verbose = FALSE)$p_links"
    theirs, *runs = run_r(PRELUDE + f"a <- timed({call}); list(a$seconds, a$value, {call})", x=x)
    target = np.sqrt(np.mean(np.subtract(*runs)[upper] ** 2))

    def twice(**options):
        (first, seconds), (second, _) = (timed(lambda s=s: posterior(x, D=1, mean=0, rng=s, **options)) for s in (0, 1))
        return seconds, np.sqrt(np.mean((first.edge_probabilities - second.edge_probabilities)[upper] ** 2))

    for sweeps in (18, 72, 288):
        ours, error = twice(chains=2, sweeps=sweeps)
        if error <= target:
            break
    row(
        f"Edge probabilities, p = 100, 2 chains of {sweeps} sweeps",
        "rjmcmc",
        theirs,
        target,
        ours,
        error,
        theirs / ours,
    )
    ours, error = twice(sweeps=576)
    row("Edge probabilities, p = 100, 4 chains of 576 sweeps", "", "", "", ours, error, "")


if __name__ == "__main__":
    gg.compile_always()
    posterior(gg.gallery.sample(gg.gallery.band(16, rng=0), 50, rng=0), sweeps=18)
    GWishart(gg.gallery.lattice(100, rng=0), 3, np.eye(100) + 0.1).sample(2)
    header("Job", "Peer", "Peer s", "Peer error", "Our s", "Our error", "Ratio")
    draws()
    constants()
    edge_probabilities()
