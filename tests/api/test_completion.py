import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from gaussgraph import InputError, NotEstimableError, gallery
from gaussgraph.api.completion import complete
from gaussgraph.linalg.pattern import Pattern

nan = np.nan
SQUARE = np.array([[5, 1, nan, 1], [1, 6, 2, nan], [nan, 2, 7, 3], [1, nan, 3, 8]])


def test_the_four_cycle():
    result = pickle.loads(pickle.dumps(complete(SQUARE)))
    whole = result.matrix()
    assert_allclose([whole[0, 2], whole[3, 1]], [0.6186701674850345, 0.979472716109], atol=1e-10)
    assert_array_equal(whole[~np.isnan(SQUARE)], SQUARE[~np.isnan(SQUARE)])
    assert result.log_determinant == pytest.approx(np.linalg.slogdet(whole)[1])
    assert "2 pairs filled in" in repr(result)


def test_every_form_of_input_agrees():
    frame = pd.DataFrame(SQUARE, index=list("abcd"), columns=list("abcd")).loc[list("dbac")]
    upper = np.where(np.tri(4, k=-1), nan, SQUARE)
    for form in (frame, upper, sparse.csr_array(np.nan_to_num(SQUARE)), np.ma.masked_invalid(SQUARE), SQUARE.tolist()):
        assert_allclose(complete(form).matrix(), complete(SQUARE).matrix())
    assert complete(frame).names == ("a", "b", "c", "d")


def test_a_stored_zero_is_known():
    pattern = Pattern.complete(3)
    assert complete(pattern.matrix(np.array([1, 1, 1, 0.5, 0, 0.5]))).matrix()[0, 2] == 0


def test_a_sparse_inverse_is_recovered():
    K = gallery.stiff(400, rng=0)
    pattern = Pattern.from_matrix(K)
    assert abs(complete(pattern.matrix(pattern.entries(np.linalg.inv(K.toarray())))).precision - K).max() < 1e-6


@pytest.mark.parametrize("p", [3, 4, 100])
def test_a_cycle_of_contradictions_has_no_completion(p):
    pattern = Pattern.from_pairs(p, [(k, (k + 1) % p) for k in range(p)])
    entries = np.concatenate((np.ones(p), [-0.9999], np.full(p - 1, 0.9999)))
    with pytest.raises(NotEstimableError, match=r"No positive definite completion.*'v0'"):
        complete(pattern.matrix(entries), names=[f"v{k}" for k in range(p)])


@pytest.mark.parametrize(
    ("partial", "message"),
    [
        ([[1, 0.5], [0.4, 1]], "not symmetric"),
        ([[1, 0.5], [0.5, nan]], "diagonal must be given and positive, but is not at 1"),
        ([[1, np.inf], [nan, 1]], "infinite"),
        ([[1, 2, 3]], "square"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
    ],
)
def test_bad_input(partial, message):
    with pytest.raises(InputError, match=message):
        complete(partial)


def test_a_few_gaps_in_a_large_matrix_with_a_common_factor():
    rng = np.random.default_rng(0)
    whole = np.corrcoef((rng.standard_normal((300, 130)) + rng.standard_normal((300, 1))).T)
    gaps = np.triu(rng.random(whole.shape) < 0.1, 1)
    result = complete(np.where(gaps | gaps.T, nan, whole))
    assert result.converged and np.abs(np.linalg.inv(result.matrix())[gaps]).max() < 1e-7
