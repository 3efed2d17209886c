"""A user's module of estimators, written where no test has imported it yet."""

import sys
from contextlib import contextmanager

from sklearn.decomposition import PCA

from rnca_gui.learners import registry

CODE = """
import threading

from sklearn.decomposition import PCA
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC

print("importing my methods")
started, released = threading.Event(), threading.Event()
Centroid = NearestCentroid()


def Axes():
    return PCA(2)


class Broken(NearestCentroid):
    def fit(self, X, y):
        raise ZeroDivisionError("age<30")


class Exiting(NearestCentroid):
    def fit(self, X, y):
        raise SystemExit(3)


def Verbose():
    return SVC(verbose=True)


class Slow(NearestCentroid):
    def fit(self, X, y):
        started.set()
        released.wait(120)
        return super().fit(X, y)
"""


def one_output():
    return PCA(1)


@contextmanager
def module_mine(folder, monkeypatch):
    (folder / "mine.py").write_text(CODE, "utf-8")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(registry, "_allowed", set())
    yield
    if (module := sys.modules.pop("mine", None)) is not None:
        module.released.set()
