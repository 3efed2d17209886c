import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import balanced_accuracy_score

from rnca_gui.methods.neighbours import (
    balanced_error,
    balancing_weights,
    least_in_rows,
    nearest,
    soft_neighbours,
    vote,
)


@pytest.mark.parametrize("m", [2, 20, 200])
@pytest.mark.parametrize("k", [1, 7])
@pytest.mark.parametrize("leave_out", [False, True])
@pytest.mark.parametrize("at_once", [2500, 365])
def test_nearest_matches_a_full_sort(m, k, leave_out, at_once, monkeypatch):
    monkeypatch.setattr("rnca_gui.methods.neighbours._REFERENCES_AT_ONCE", at_once)
    reference, queries = 1000 + np.random.default_rng(0).normal(size=(2, 1100, m))
    exact = cdist(reference if leave_out else queries, reference)
    if leave_out:
        np.fill_diagonal(exact, np.inf)
    distances, indices = nearest(reference, None if leave_out else queries, k)
    np.testing.assert_allclose(distances, np.sort(exact)[:, :k], rtol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(exact, indices, 1), distances, rtol=1e-5)


@pytest.mark.parametrize("m", [2, 20])
@pytest.mark.parametrize("distinct", [1, 2])
def test_a_duplicate_is_never_its_own_neighbour(m, distinct):
    points = np.zeros((12, m)) + np.arange(12)[:, None] % distinct
    distances, indices = nearest(points, None, 2)
    assert distances.shape == (12, 2) and not distances.any()
    assert (indices != np.arange(12)[:, None]).all()


def test_k_is_cut_to_the_candidates_and_no_queries_are_fine():
    assert nearest(np.eye(3), None, 9)[1].shape == (3, 2)
    assert nearest(np.eye(3), np.empty((0, 3)), 9)[1].shape == (0, 3)


@given(st.integers(1, 8), st.integers(2, 12), st.booleans())
def test_votes_match_a_count_by_hand(k, classes, weighted):
    random = np.random.default_rng(k)
    labels, distances = random.integers(classes, size=(30, k)), random.normal(size=(30, k))
    weights = random.integers(1, 4, classes) if weighted else np.ones(classes)
    expected = [
        min(set(row), key=lambda c: (-weights[c] * np.sum(row == c), far[row == c].sum()))
        for row, far in zip(labels, distances, strict=True)
    ]
    assert vote(labels, distances, classes, weights if weighted else None).tolist() == expected


def test_a_balanced_vote_lets_a_rare_class_win():
    weights = balancing_weights(np.array([0] * 9 + [1]), 3)
    assert vote(np.array([[0, 0, 1]]), np.ones((1, 3)), 3, weights).tolist() == [1]


def test_soft_neighbours_of_a_far_query():
    p = soft_neighbours(np.array([[0], [0.01]]), np.array([100.0]))
    np.testing.assert_allclose(p, np.array([1, np.exp(1.9999)]) / (1 + np.exp(1.9999)))


def test_balanced_error_leaves_out_absent_classes():
    y, predicted = np.random.default_rng(0).integers(3, size=(2, 50))
    assert balanced_error(y, predicted, 5) == pytest.approx(
        1 - balanced_accuracy_score(y, predicted)
    )


@pytest.mark.parametrize("k", [1, 3, 40, 41, 60])
def test_the_least_of_each_row_are_those_of_a_full_sort(k):
    d = np.random.default_rng(k).standard_normal((30, 60))
    least, columns = least_in_rows(d.copy(), k)
    assert np.array_equal(columns, d.argsort(axis=1)[:, :k])
    assert np.array_equal(least, np.sort(d, axis=1)[:, :k])
