"""What a methods section says of the tests of edges, and of a comparison of groups."""

from gaussgraph.errors import counted
from gaussgraph.methods.edges import EdgeTester
from gaussgraph.methods.groups.parts import Parts
from gaussgraph.methods.prose import MethodsText, Reference, Sentence, composed, joined, software_sentence
from gaussgraph.methods.references import BENJAMINI, LAURITZEN
from gaussgraph.results.data_sentences import seen_sentences

HOLM = Reference(
    "Holm, 1979",
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics, "
    "6(2), 65–70.",
)
GENOVESE = Reference(
    "Genovese et al., 2006",
    "Genovese, C. R., Roeder, K., & Wasserman, L. (2006). False discovery control with p-value weighting. Biometrika, "
    "93(3), 509–524.",
)
WESTFALL = Reference(
    "Westfall & Young, 1993",
    "Westfall, P. H., & Young, S. S. (1993). Resampling-based multiple testing: Examples and methods for p-value "
    "adjustment. Wiley.",
)
_NEIGHBORS = "its two variables' neighbors in a graph that was learned by gaussgraph's calibrated search"


def edge_methods(
    tester: EdgeTester, count: int, rate: float | None, level: float | None, bound: float | None
) -> MethodsText:
    factors = tester.direct.selection.factors
    how = "a t test given all other variables" if tester.is_exact else f"regressions given {_NEIGHBORS}"
    sentences: list[Sentence] = [
        *seen_sentences(tester.sample, "The tests used "),
        ["In a Gaussian graphical model", LAURITZEN, f", we tested {counted(count, 'partial correlation')}"],
        f"Each was tested by {how}{_given(factors)}, and its interval used Fisher's z transformation",
    ]
    if tester.measures:
        sentences.append("Variances were raised where sandwich estimates exceeded those of normal theory")
    if tester.spread > 1:
        sentences.append(f"All variances were multiplied by {tester.spread:.2f}, the overdispersion of the other pairs")
    if rate:
        sentences.append([f"The false discovery rate was controlled at {rate:g}", BENJAMINI])
    else:
        sentences.append([f"The family-wise error rate was controlled at {level:g}", HOLM])
    if bound:
        sentences.append(
            f"Two one-sided tests, adjusted likewise, asked whether each was smaller in size than {bound:g}"
        )
    return composed([*sentences, software_sentence()])


def group_methods(parts: Parts, design: str, measured: bool, rate: float, permutations: int) -> MethodsText:
    groups = f"{len(parts.labels)} groups ({joined(parts.labels)})"
    variances = "sandwich estimates shrunk toward their mean" if measured else "normal theory"
    tests = {
        "subjects": "Each subject's own values were tested across subjects",
        "paired": f"Differences were tested with variances from {variances}, allowing for the pairing",
        "clusters": f"Differences were tested with variances from {variances}, allowing for the clusters",
        "rows": f"Differences were tested with variances from {variances}",
    }
    sentences: list[Sentence] = [
        *seen_sentences(parts.pooled, "The tests used "),
        [f"We compared the Gaussian graphical models of {groups}", LAURITZEN, ", each in its own standard units"],
        f"Each partial correlation was estimated in each group given {_NEIGHBORS}{_given(parts.own.factors)}",
        tests[design] + ", on Fisher's z scale",
        [
            f"The false discovery rate was controlled at {rate:g}",
            BENJAMINI,
            ", with p-values weighted by the pooled evidence for an edge",
            GENOVESE,
        ],
        "The least adjusted p-value tested the hypothesis that no pair differed",
    ]
    if permutations:
        sentences.append(
            [
                f"The largest and the mean squared difference, global strength and centralities were tested by "
                f"{counted(permutations, 'permutation')}, with the treatments and the pooled graph held fixed and "
                "with centralities adjusted for their number",
                WESTFALL,
            ]
        )
    return composed([*sentences, software_sentence()])


def _given(factors: int) -> str:
    return f", and given {counted(factors, 'latent factor')}" * bool(factors)
