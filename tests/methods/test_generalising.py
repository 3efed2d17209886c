"""Without a penalty, the solver and the start decide how well a fit generalises."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline

from rnca_gui.data.loading import load
from rnca_gui.data.source import Source
from rnca_gui.methods import RNCA, RNCACV
from tests.methods.nca_oracle import blobs, oracle

pytestmark = pytest.mark.filterwarnings("ignore:The objective was still")


def error(projection, X, y, k=1):
    return (
        1 - cross_val_score(make_pipeline(projection, KNeighborsClassifier(k)), X, y, cv=2).mean()
    )


def test_nca_generalises_as_scikit_learns_does_and_the_whitened_solver_does_not():
    fashion = load(Source("sample:fashion"))
    labels = fashion.labels["garment"]
    shoes = [labels.classes.index(name) for name in ("Sandal", "Sneaker", "Ankle boot")]
    rows = np.flatnonzero(np.isin(labels.codes, shoes))[:1000]
    X, y = fashion.values[rows] / 255, labels.codes[rows]
    peer = error(NeighborhoodComponentsAnalysis(2, init="pca", random_state=0), X, y)
    assert error(RNCA(lam=0), X, y) < peer + 0.03
    assert error(RNCA(lam=0, solver="whitened"), X, y) > peer + 0.05


@pytest.mark.parametrize("estimator", [RNCA(lam=0), RNCA(lam=1), RNCACV()], ids=repr)
def test_a_narrow_table_in_mixed_units_trains_well(estimator):
    assert error(estimator, *load_wine(return_X_y=True), k=3) < 0.1


@pytest.mark.parametrize("cells", [([0, 0, 0], [0, 6, 9]), ([0, 70, 140], [0, 6, 9]), ([5], [6])])
def test_a_few_wrong_cells_do_not_hide_their_columns_more_than_whitening_does(cells):
    X, y = load_wine(return_X_y=True)
    X[cells] = 999
    assert error(RNCA(), X, y, k=3) < error(RNCA(solver="whitened"), X, y, k=3) + 0.03


def outside_span(A, X):
    centred = X - X.mean(axis=0)
    return A - A @ np.linalg.pinv(centred, 1e-9) @ centred


@pytest.mark.parametrize("solver", ["plain", "whitened"])
def test_a_random_start_keeps_its_noise_until_the_penalty_removes_it(solver):
    X, y = blobs(30, 200, 2, gap=6)
    steps = []
    free = RNCA(lam=0, init="random", random_state=1, solver=solver, callback=steps.append)
    kept = outside_span(free.fit(X, y).components_, X)
    assert np.linalg.norm(kept) > 0.8 * np.linalg.norm(steps[0].components)
    np.testing.assert_allclose(kept, outside_span(steps[0].components, X), atol=1e-7)
    penalised = clone(free).set_params(lam=0.1, callback=None).fit(X, y).components_
    assert np.linalg.norm(outside_span(penalised, X)) < 0.02 * np.linalg.norm(kept)


def test_every_step_pays_for_the_weights_outside_the_span_too():
    X, y = blobs(30, 200, 2, gap=6)
    steps = []
    RNCA(lam=0.01, init="random", random_state=1, callback=steps.append).fit(X, y)
    for step in steps[::4]:
        expected = oracle(step.components, X, y)[0] - 0.01 * np.sum(step.components**2)
        assert step.objective == pytest.approx(expected, rel=1e-4)


def test_estimators_pickled_by_the_first_release_transform_clone_and_refit():
    """version1.pickle is never made again: it holds (X, y, [(estimator, its output)])."""
    X, y, saved = pickle.loads(Path(__file__).with_name("version1.pickle").read_bytes())
    assert len(saved) == 5
    for estimator, output in saved:
        answer = getattr(estimator, "transform", None) or estimator.predict_proba
        np.testing.assert_allclose(answer(X), output, atol=1e-6)
        assert clone(estimator).fit(X, y).n_features_in_ == X.shape[1]
