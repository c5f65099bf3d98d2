import numpy as np
import pytest
from scipy import stats

from gaussgraph.bayes.constants.symmetric import InvariantCone

# The quaternion group acting on itself: multiplication of 1, i, -1, -i, j, k, -j, -k by i and by j.
QUATERNIONS = np.array([[1, 2, 3, 0, 5, 6, 7, 4], [4, 7, 6, 5, 2, 1, 0, 3]])
GROUPS = {
    "swap": (np.array([[1, 0, 2]]), [(1, 1, 1), (2, 1, 1)]),
    "two triangles": (np.array([[1, 2, 0, 4, 5, 3]]), [(2, 1, 1), (2, 2, 2)]),
    "symmetric": (np.array([[1, 0, 2, 3], [1, 2, 3, 0]]), [(1, 1, 1), (1, 1, 3)]),
    "quaternions twice": (np.hstack((QUATERNIONS, QUATERNIONS + 8)), [(2, 1, 1)] * 4 + [(2, 4, 4)]),
}


@pytest.mark.parametrize(("images", "blocks"), GROUPS.values(), ids=GROUPS)
def test_blocks_and_constant(images, blocks):
    cone, p, rng = InvariantCone(images), images.shape[1], np.random.default_rng(0)
    assert sorted((block.r, block.d, block.k) for block in cone.blocks) == blocks

    # The integral itself, by importance sampling in orthonormal coordinates.
    delta, D = 40.5, np.cov(rng.normal(size=(p, 3 * p)))
    labels = np.minimum(cone.labels, cone.labels.T)
    basis = np.array([(labels == u) / np.sqrt((labels == u).sum()) for u in np.unique(labels)])
    Sigma = cone.project(D) / (delta - 1)
    curvature = (delta - 1) / 2 * np.einsum("uij,vji->uv", basis @ Sigma, basis @ Sigma)
    proposal = stats.multivariate_t(np.tensordot(basis, np.linalg.inv(Sigma)), np.linalg.inv(curvature), 20, seed=1)
    theta = proposal.rvs(10_000)
    K = np.tensordot(theta, basis, 1)
    values = np.linalg.eigvalsh(K).clip(1e-300)
    logs = (delta - 2) / 2 * np.log(values).sum(axis=1) - np.tensordot(K, D) / 2 - proposal.logpdf(theta)
    assert np.exp(logs - cone.log_constant(delta, D)).mean() == pytest.approx(1, abs=0.03)
