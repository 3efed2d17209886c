import numpy as np
import pytest

from rnca_gui.methods import (
    RCA,
    RNCA,
    RNCACV,
    KernelRNCA,
    RkNNClassifier,
    SoftNeighborsClassifier,
    rnca_path,
)
from tests.methods.nca_oracle import blobs


class NA:
    """Like pandas' NA: a comparison gives NA, which is neither true nor false."""

    __lt__ = __gt__ = __eq__ = lambda self, _: self
    __hash__ = object.__hash__

    def __bool__(self):
        raise TypeError("boolean value of NA is ambiguous")


X, y = blobs(30, 3)
TEXT = np.array(list("abc"))[y].tolist()[1:]
NUMBERS = y.tolist()[1:]
BAD = {
    "None among text": [*TEXT, None],
    "None first": np.array([None, *TEXT]),
    "None among numbers": [*NUMBERS, None],
    "only None": [None] * 30,
    "NaN among text": [*TEXT, np.nan],
    "NaN among numbers": np.array([*NUMBERS, np.nan]),
    "NA among text": np.array([*TEXT, NA()]),
    "NA among numbers": [*NUMBERS, NA()],
    "a number among text": [*TEXT, 1],
    "a column": np.array([*TEXT, 1], object)[:, None],
}


@pytest.mark.parametrize("labels", BAD.values(), ids=BAD)
def test_missing_and_mixed_labels_are_refused_everywhere(labels):
    classifiers = RkNNClassifier(), SoftNeighborsClassifier()
    uses = [each.fit for each in (RNCA(), RCA(), RNCACV(), KernelRNCA(), *classifiers)]
    uses += [each.fit(X, y).score for each in classifiers]
    for use in (*uses, lambda X, y: rnca_path(X, y, [1])):
        with pytest.raises(ValueError, match="y must be all numbers or all text"):
            use(X, labels)
    with pytest.raises(ValueError, match="groups must be all numbers or all text"):
        RNCACV().fit(X, y, groups=labels)
