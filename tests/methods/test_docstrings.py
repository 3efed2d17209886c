"""The public docstrings list every parameter and fitted attribute, and their examples run."""

import ast
import doctest
import inspect
import re

import pytest
from sklearn.datasets import load_iris

from rnca_gui import methods
from rnca_gui.scripting import run_study

PUBLIC = [*(getattr(methods, name) for name in methods.__all__), run_study]
ESTIMATORS = [each for each in PUBLIC if inspect.isclass(each)]
METHODS = [
    getattr(estimator, name)
    for estimator in ESTIMATORS
    for name in ("fit", "transform", "predict", "predict_proba", "dissimilarity")
    if hasattr(estimator, name)
]


def entries(documented, section):
    """The `name : type` lines of a numpydoc section."""
    body = inspect.getdoc(documented).split(f"{section}\n{'-' * len(section)}\n")[1]
    return dict(re.findall(r"^(\w+) : (.*)", body.split("\n\n")[0], re.MULTILINE))


@pytest.mark.parametrize("documented", PUBLIC + METHODS, ids=lambda each: each.__qualname__)
def test_every_parameter_is_documented_with_its_default(documented):
    parameters = dict(inspect.signature(documented).parameters)
    parameters.pop("self", None)
    listed = entries(documented, "Parameters")
    assert list(listed) == list(parameters)
    for name, parameter in parameters.items():
        if parameter.default is not parameter.empty:
            assert ast.literal_eval(listed[name].split("default=")[1]) == parameter.default


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_fitted_attribute_is_documented(estimator):
    X, y = load_iris(return_X_y=True)
    fitted = {name for name in vars(estimator().fit(X[::3], y[::3])) if name.endswith("_")}
    assert set(entries(estimator, "Attributes")) == fitted | {"feature_names_in_"}


@pytest.mark.parametrize("documented", PUBLIC)
def test_the_examples_run(documented):
    examples = doctest.DocTestParser().get_doctest(documented.__doc__, {}, "example", None, None)
    result = doctest.DocTestRunner(verbose=False).run(examples)
    assert result.attempted
    assert not result.failed
