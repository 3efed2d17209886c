import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from rnca_gui.data.synthetic import RECIPES, Mixture


def mixture_of(name, noise=1.0):
    return RECIPES[name].mixture(noise, np.random.default_rng(0))


@pytest.mark.parametrize("noise", [0.5, 1.0, 4.0])
def test_xor_has_its_closed_form_bayes_error(noise):
    mixture = mixture_of("xor", noise)
    crossed = norm.cdf(-1 / mixture.deviation)
    assert mixture.bayes_error() == pytest.approx(2 * crossed * (1 - crossed), abs=2e-5)


@pytest.mark.parametrize("name", RECIPES)
def test_the_bayes_error_is_what_the_bayes_classifier_makes_on_samples(name):
    mixture = mixture_of(name, noise=2.0)
    X, y = mixture.sample(40_000, np.random.default_rng(1))
    error = mixture.bayes_error()
    tolerance = 4 * np.sqrt(error * (1 - error) / len(y))
    assert np.mean(mixture.predict(X) != y) == pytest.approx(error, abs=tolerance)


def test_the_posterior_follows_from_the_densities():
    mixture = mixture_of("mixture")
    X = np.random.default_rng(2).normal(size=(20, 2))
    densities = np.array(
        [sum(multivariate_normal(c, 0.2).pdf(X) for c in centres) for centres in mixture.centres]
    ).T
    assert mixture.posterior(X) == pytest.approx(densities / densities.sum(axis=1, keepdims=True))


def test_a_far_point_goes_to_the_nearest_class():
    assert mixture_of("circles", 0.2).predict(np.array([[1e4, 0.0], [0, 0]])).tolist() == [1, 0]


def test_more_points_and_columns_leave_the_others_in_place():
    mixture = mixture_of("moons")
    small, _ = mixture.sample(30, np.random.default_rng(3), extra=1)
    large, y = mixture.sample(4000, np.random.default_rng(3), extra=4)
    assert np.array_equal(large[:30, :3], small)
    assert np.abs(np.corrcoef(y, large[:, 2:].T)[0, 1:]).max() < 0.06
    assert large[:, 2:].std() == pytest.approx(np.sqrt(large[:, :2].var(axis=0).mean()), rel=0.03)


def test_the_textbook_mixture_has_its_published_posterior(reference):
    book = np.load(reference / "esl_mixture.npz")
    mixture = Mixture(book["means"].reshape(2, 10, 2), 0.2**0.5)
    assert mixture.posterior(book["xnew"])[:, 1] == pytest.approx(book["prob"].ravel(), abs=1e-5)
