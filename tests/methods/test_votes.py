import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import scale

from rnca_gui.methods import RNCA, SoftNeighborsClassifier, voting
from rnca_gui.methods.decomposition import shrinkage_lda
from rnca_gui.methods.voting import SoftVote, Vote
from tests.methods.nca_oracle import blobs

X, y = blobs(90, 2)
y = np.where(np.arange(90) < 30, 0, y)


def by_formula(queries, balanced, allowed=True):
    allowed = np.broadcast_to(allowed, (len(queries), len(X)))
    weights = softmax(np.where(allowed, -cdist(queries, X, "sqeuclidean"), -np.inf), axis=1)
    sums = weights @ np.eye(3)[y] / (allowed @ np.eye(3)[y] if balanced else 1)
    return sums / sums.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("balanced", [False, True])
def test_probabilities_follow_the_formula_even_far_from_the_data(balanced):
    queries, names = np.r_[X[:20] + 0.3, [[400.0, -300.0]]], np.array(["c", "b", "a"])
    model = SoftNeighborsClassifier(balanced).fit(X + 1e6, names[y])
    expected = by_formula(queries, balanced)
    np.testing.assert_allclose(model.predict_proba(queries + 1e6), expected[:, ::-1], atol=1e-8)
    assert model.predict(queries + 1e6).tolist() == names[expected.argmax(axis=1)].tolist()


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("groups", [None, np.arange(90) % 7])
def test_a_sample_and_its_group_do_not_vote_on_it(balanced, groups):
    own = np.arange(90) if groups is None else groups
    found = SoftVote(X.astype(np.float32), y, 3, balanced, groups).probabilities(None)
    np.testing.assert_allclose(found, by_formula(X, balanced, own[:, None] != own), atol=1e-5)


def test_its_leave_one_out_probabilities_sum_to_ncas_objective():
    model = RNCA(lam=1).fit(X, y)
    own = SoftVote(model.transform(X), y, 3).probabilities(None)[np.arange(90), y]
    assert own.sum() - np.sum(model.components_**2) == pytest.approx(model.objective_, rel=1e-4)


@pytest.mark.parametrize("large", [128, 10, 0])
def test_the_nearest_neighbour_of_another_group_is_found_whatever_the_groups_sizes(
    monkeypatch, large
):
    monkeypatch.setattr(voting, "_LARGE_GROUP", large)
    groups = np.minimum(np.argsort(np.argsort(X[:, 0])) // 6, 9)
    distances = np.where(groups[:, None] == groups, np.inf, cdist(X, X))
    found = Vote().predict(X, y, None, 3, groups=groups)
    assert found.tolist() == y[distances.argmin(axis=1)].tolist()


@pytest.mark.parametrize(("n", "m"), [(90, 10), (45, 80)])
def test_shrinkage_lda_has_scikit_learns_shrinkage_and_directions(n, m):
    samples, labels = blobs(n, m, gap=4)
    random = np.random.default_rng(1)
    samples = samples @ (np.eye(m) + 0.3 * random.normal(size=(m, m))) * random.uniform(1, 99, m)
    rows, shrinkage = shrinkage_lda(samples, labels, 5)
    by_class = [ledoit_wolf_shrinkage(scale(samples[labels == c])) for c in range(3)]
    assert shrinkage == pytest.approx(np.mean(by_class), rel=1e-4)
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(samples, labels)
    # The directions span the differences between the classes' discriminant functions.
    differences = peer.coef_[1:] - peer.coef_[0]
    assert len(rows) == 2
    np.testing.assert_allclose(differences @ np.linalg.pinv(rows) @ rows, differences, atol=1e-4)
