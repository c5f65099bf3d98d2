import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gaussgraph import InputError
from gaussgraph.models.linear import LinearModel

I, J, D = np.eye(3), np.ones((3, 3)), np.diag([1.0, 2, 3])


def test_the_basis_comes_back():
    model = LinearModel({"own": sparse.eye_array(3), "shared": J.tolist(), "trend": D}, list("abc"))
    assert model.labels == ("own", "shared", "trend")
    np.testing.assert_array_equal([e.toarray() for e in model.basis], [I, J, D])
    space = model.space(["c", "a", "b"])
    np.testing.assert_array_equal(space.pattern.dense(space.expand(np.array([0, 1, 1]))), J + np.diag([3, 1, 2]))


def test_frames_meet_by_name():
    frame = pd.DataFrame(D, list("abc"), list("abc"))
    model = LinearModel([frame + 1, frame.loc[list("cab"), list("bca")]])
    assert model.vertices == ("a", "b", "c")
    np.testing.assert_array_equal(model.basis[1].toarray(), D)


def test_independence_does_not_depend_on_size():
    assert LinearModel([1e-20 * I, 1e20 * D, np.diag([1, 1, 1.001])]).coefficients.shape == (3, 3)


@pytest.mark.parametrize(
    ("basis", "message"),
    [
        ([I, np.triu(J)], r"basis\[1\] is not symmetric: between 'a', 'b'"),
        ([I, D, J, 0.1 * J - I / 3], r"basis\[3\] is a linear combination of basis\[0\], basis\[2\]"),
        ({"one": I, "none": 0 * I}, r"basis\['none'\] is zero"),
        ([np.diag([1, 0, 1]), J - I], "no positive definite member.*'b'"),
        ([I, np.eye(2)], r"basis\[1\] is 2 × 2"),
        ([I, J * np.nan], r"basis\[1\] has a missing"),
        ([1j * I], "real numbers"),
        (I, "square matrices"),
        ([], "at least one"),
    ],
)
def test_errors_name_the_offender(basis, message):
    with pytest.raises(InputError, match=message):
        LinearModel(basis, ["a", "b", "c"])
