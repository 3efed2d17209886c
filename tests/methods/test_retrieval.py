from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.metrics import roc_curve

from rnca_gui.checkpoint import watching
from rnca_gui.errors import UserError
from rnca_gui.methods import retrieval as module
from rnca_gui.methods.nca.validation import class_folds
from rnca_gui.methods.retrieval import FALSE_ACCEPT_RATES, chance_recall, map_at_r, retrieval
from tests.methods.retrieval_oracle import counted, ranked_scores


def clusters(n, classes, features, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, classes, n)
    return (rng.normal(size=(classes, features))[y] + rng.normal(size=(n, features))), y


def figures(found):
    return found.recall_at_1, found.map_at_r, found.eer


@pytest.fixture(params=["differences", "product"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(module, "_MOST_ROWS", 7)
    if request.param == "product":
        monkeypatch.setattr(module, "_MOST_DIFFERENCES", 0)


@pytest.mark.parametrize("shape", [(150, 3, 2), (150, 60, 9), (5, 2, 1)])
def test_the_figures_equal_a_naive_count(shape, either_way):
    X, y = clusters(*shape)
    assert figures(retrieval(X, y)) == pytest.approx(counted(X, y), abs=1e-9)
    assert map_at_r(X, y) == retrieval(X, y).map_at_r


@pytest.mark.parametrize("rounded", [False, True])
def test_the_roc_is_scikit_learns(rounded, either_way):
    X, y = clusters(160, 12, 3)
    X = X.round() if rounded else X
    first, second = np.array(list(combinations(range(len(y)), 2))).T
    nearness = -((X[first] - X[second]) ** 2).sum(axis=1)
    false, true, _ = roc_curve(y[first] == y[second], nearness, drop_intermediate=False)
    found = retrieval(X, y)
    assert set(zip(found.false_accepts, found.true_accepts, strict=True)) <= set(
        zip(false, true, strict=True)
    )
    assert (
        np.abs(np.trapezoid(found.true_accepts, found.false_accepts) - np.trapezoid(true, false))
        < 1e-3
    )
    for rate in FALSE_ACCEPT_RATES:
        assert found.true_accept_rate(rate) == true[false <= rate].max()
    assert found.eer == pytest.approx(brentq(lambda x: 1 - x - np.interp(x, false, true), 0, 1))


def test_ties_count_as_the_mean_over_all_orders(either_way):
    X, y = np.array([[0.0], [0], [1], [1], [-1], [2]]), np.array([0, 1, 0, 0, 1, 2])
    scores = [ranked_scores(X[list(order)], y[list(order)]) for order in permutations(range(6))]
    assert figures(retrieval(X, y))[:2] == pytest.approx(np.mean(scores, axis=0))


def test_copies_tie_and_the_order_of_rows_changes_nothing(either_way):
    X, y = clusters(90, 8, 40)
    X, y = np.r_[X, X[:30]], np.r_[y, np.roll(y[:30], 1)]
    order = np.random.default_rng(1).permutation(len(y))
    found, shuffled = retrieval(X, y), retrieval(X[order], y[order])
    np.testing.assert_equal(found.to_arrays(), shuffled.to_arrays())
    assert found.eer == pytest.approx(counted(X, y)[2], abs=1e-9)


def test_a_collapsed_embedding_scores_at_chance(either_way):
    y = np.repeat(np.arange(10), 4)
    found = retrieval(np.zeros((40, 2), np.float32), y)
    assert (found.recall_at_1, chance_recall(y), found.eer) == pytest.approx((3 / 39, 3 / 39, 0.5))
    assert 0 < found.map_at_r < found.recall_at_1


def test_classes_far_apart_score_perfectly():
    X, y = clusters(40, 4, 2)
    assert figures(retrieval(X + 100 * y[:, None], y)) == (1, 1, 0)


def test_a_dissimilarity_may_be_negative():
    X, y = clusters(50, 4, 3)
    found = retrieval(X, y, lambda a, b: np.linalg.norm(a[:, None] - b, axis=2) - 3)
    assert figures(found) == pytest.approx(counted(X, y))


@pytest.mark.parametrize("y", [[0, 0, 0], [0, 1, 2]])
def test_it_needs_both_kinds_of_pair(y):
    with pytest.raises(UserError, match="two classes"):
        retrieval(np.eye(3), np.array(y))


def test_it_can_be_cancelled_and_asks_for_few_rows_at_once():
    X, y = clusters(3000, 30, 1)
    asked = []

    def check(*_):
        if len(asked) > 2:
            raise TimeoutError

    with pytest.raises(TimeoutError), watching(check):
        retrieval(X, y, lambda a, b: asked.append(len(a)) or np.abs(a - b.T))
    assert max(asked) <= 256 and sum(asked) < len(y)


def test_folds_hold_out_whole_classes_that_can_be_scored():
    y = np.r_[np.repeat(np.arange(7), 3), np.arange(7, 30)]
    folds = class_folds(y, 3, 0)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(y)))
    for train, held in folds:
        assert not set(y[train]) & set(y[held]) and (np.bincount(y[held]) > 1).sum() >= 2
    assert [len(class_folds(y[y >= first], 3, 0)) for first in (1, 2, 3, 4)] == [3, 2, 2, 0]
