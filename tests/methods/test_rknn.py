import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from rnca_gui.errors import UserError
from rnca_gui.methods.rknn_classifier import RkNNClassifier
from tests.methods.small_tables import draw_table

X, y = make_moons(60, noise=0.25, random_state=0)


@parametrize_with_checks([RkNNClassifier(lam=1e-4)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_is_tuned_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), RkNNClassifier())
    search = GridSearchCV(pipeline, {"rknnclassifier__lam": [1e-1, 1e-4]}, cv=3).fit(X, y)
    assert search.best_params_ == {"rknnclassifier__lam": 1e-4}
    assert search.score(*make_moons(500, noise=0.25, random_state=1)) > 0.85


@given(seed=st.integers(0, 1000), k=st.integers(1, 8), classes=st.integers(2, 4))
def test_the_k_least_dissimilar_vote_and_summed_d_breaks_ties(seed, k, classes):
    samples, codes = make_blobs(40, centers=classes, cluster_std=4, random_state=seed)
    labels, queries = np.array(list("dcba"))[codes[:16]], samples[16:]
    model = RkNNClassifier(k, lam=1e-3, tol=1e-2).fit(samples[:16], labels)

    expected = []
    for d in model.dissimilarity(queries, samples[:16]):
        voters = np.argsort(d)[:k]
        by_class = {label: d[voters[labels[voters] == label]] for label in labels[voters]}
        expected.append(min((-len(own), own.sum(), label) for label, own in by_class.items())[2])
    shares = model.predict_proba(queries)
    assert model.predict(queries).tolist() == expected
    assert model.classes_[shares.argmax(axis=1)].tolist() == expected
    assert k * shares == pytest.approx(np.round(k * shares), abs=1e-6)


@given(seed=st.integers(0, 1000), unit=st.sampled_from([1e-6, 1.0, 1e6]))
def test_order_units_and_class_names_do_not_matter(seed, unit):
    order = np.random.default_rng(seed).permutation(30)
    plain = RkNNClassifier(lam=1e-3).fit(X[:30], y[:30])
    moved = RkNNClassifier(lam=1e-3).fit(unit * (X[order] + 50), 7 - y[order])
    assert moved.objective_ == pytest.approx(plain.objective_, rel=1e-3)
    assert moved.dissimilarity(unit * (X + 50), unit * (X + 50)) == pytest.approx(
        plain.dissimilarity(X, X), abs=0.05
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "linear"])
@given(data=st.data())
def test_any_small_table_gives_probabilities_or_our_own_error(kernel, data):
    table, labels = draw_table(data, 1, 10)
    try:
        model = RkNNClassifier(kernel=kernel, max_iter=40).fit(table, labels)
    except UserError:
        return
    assert model.predict_proba(table).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.dissimilarity(table)).all() and 0 <= model.gap_ <= 1


def test_on_the_mixture_its_boundary_is_shorter_than_that_of_one_neighbour():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(2, 10, 2)) + np.eye(2)[:, None]
    labels = np.arange(200) % 2
    samples = centres[labels, rng.integers(10, size=200)] + rng.normal(0, 0.2**0.5, (200, 2))
    grid = np.stack(np.meshgrid(*np.linspace(samples.min(0), samples.max(0), 80).T), axis=2)

    def length(model):
        classes = model.fit(samples, labels).predict(grid.reshape(-1, 2)).reshape(80, 80)
        return sum(np.count_nonzero(np.diff(classes, axis=axis)) for axis in (0, 1))

    assert 0 < length(RkNNClassifier(1)) < 0.7 * length(KNeighborsClassifier(1))


def test_stopping_short_warns_with_the_gap():
    with pytest.warns(ConvergenceWarning, match="after 4 iterations at a duality gap"):
        model = RkNNClassifier(max_iter=4).fit(X, y)
    assert model.gap_ > model.tol


def test_the_sum_form_says_that_it_cannot_tell_queries_apart():
    with pytest.warns(UserWarning, match="same neighbours"):
        model = RkNNClassifier(form="sum").fit(X, X[:, 0] > 1.2)
    assert len(set(model.predict(X))) == 1


def test_warm_start_walks_along_lam():
    model = RkNNClassifier(lam=1.1e-5, warm_start=True).fit(X, y)
    warm, cold = model.set_params(lam=1e-5).fit(X, y), RkNNClassifier(lam=1e-5).fit(X, y)
    assert warm.n_iter_ < cold.n_iter_
    assert warm.objective_ == pytest.approx(cold.objective_, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lam": 0}, "lam must be a positive number, not 0"),
        ({"lam": float("nan")}, "lam must be"),
        ({"lam": 1e-300}, "lam=1e-300 is too small"),
        ({"tol": -1}, "tol must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"max_iter": 2.5}, "max_iter must be"),
        ({"warm_start": "no"}, "warm_start must be"),
        ({"n_neighbors": 61}, "n_neighbors=61 is more than n_samples=60"),
        ({"n_neighbors": 1.5}, "n_neighbors must be"),
        ({"kernel": "cosine"}, "not 'cosine'"),
        ({"form": "mean"}, "not 'mean'"),
        ({"gamma": "auto"}, "gamma must be"),
        ({"gamma": (1, -1)}, "gamma must be"),
        ({"exponents": (1,)}, "exponents must be"),
        ({"kernel": "poly", "exponents": (1, 0.5)}, "fractional power"),
        ({"kernel": "poly", "degree": 0}, "degree must be"),
        ({"kernel": "poly", "gamma": 1e200}, "overflows"),
    ],
)
def test_bad_settings_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        RkNNClassifier(**options).fit(X, y)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="one class"):
        RkNNClassifier().fit(X, np.zeros(len(X)))
