"""RNCA at λ = 0 beside scikit-learn's NCA, both from principal axes; and an unscaled table."""

import warnings

import numpy as np
from harness import heading, parser, result
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline

from rnca_gui.data.source import Source
from rnca_gui.methods import RNCA, RNCACV
from rnca_gui.studies.examples import example_spec
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.tasks import Tasks


def error(projection, splits, k=1):
    """The mean balanced test error, in per cent."""
    model = make_pipeline(projection, KNeighborsClassifier(k))
    scores = [balanced_accuracy_score(z, model.fit(X, y).predict(Z)) for X, Z, y, z in splits]
    return 100 * (1 - np.mean(scores))


def tasks(spec, seeds):
    made = map(Tasks().make, (spec.replace(seed=seed) for seed in range(seeds)))
    return [(task.train.X, task.test.X, task.train.y, task.test.y) for task in made]


def halves(X, y, seeds):
    return [train_test_split(X, y, test_size=0.5, stratify=y, random_state=s) for s in range(seeds)]


def against_peer(reference):
    heading("λ = 0, two components, one neighbour: balanced test error in %")
    lfw, utkface = str(reference / "lfw_2409.npz"), Source(str(reference / "utkface.npz"))
    digits = load_digits()
    data = {
        "ORL glasses, ten seeds": tasks(FacesSpec(), 10),
        "LFW → UTKFace, gender": tasks(FacesSpec(Source(lfw, label="gender"), utkface), 1),
        "LFW → UTKFace, glasses": tasks(FacesSpec(Source(lfw, label="glasses"), utkface), 1),
        "digits, five seeds": halves(digits.data / 16, digits.target, 5),
        "Fashion-MNIST shoes, three seeds": tasks(example_spec("faces", "shoes"), 3),
        "Fashion-MNIST tops, three seeds": tasks(example_spec("faces", "shirts"), 3),
    }
    gaps = []
    for name, splits in data.items():
        ours, whitened = (error(RNCA(lam=0, solver=s), splits) for s in ("plain", "whitened"))
        peer = error(NeighborhoodComponentsAnalysis(2, init="pca", random_state=0), splits)
        gaps.append(ours - peer)
        measured = f"{ours:.1f}, scikit-learn {peer:.1f}, whitened {whitened:.1f}"
        result(name, measured, "at most 4 above", gaps[-1] <= 4)
    result("mean difference", f"{np.mean(gaps):+.1f}", "at most 2 above", np.mean(gaps) <= 2)


def unscaled_wine():
    heading("Unscaled wine, three neighbours, ten seeds: balanced test error in %")
    splits = halves(*load_wine(return_X_y=True), 10)
    for estimator in (RNCA(lam=1), RNCACV()):
        found = error(estimator, splits, 3)
        result(repr(estimator), f"{found:.1f}", "under 10", found < 10)
    for init in ("pca", "auto"):
        peer = NeighborhoodComponentsAnalysis(2, init=init, random_state=0)
        result(f"scikit-learn, init={init}", f"{error(peer, splits, 3):.1f}")


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().reference
    warnings.filterwarnings("ignore", "The objective was still rising")
    against_peer(folder)
    unscaled_wine()
