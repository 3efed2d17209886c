"""How far any fit's objective lies below another column's solution, under its own λ."""

import tempfile
from pathlib import Path

import numpy as np
from harness import heading, parser, result
from scipy.spatial.distance import cdist
from scipy.special import softmax

from rnca_gui.data.source import Source
from rnca_gui.studies.examples import OPENING, example_spec
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy

PEOPLE, PHOTOS = 138, 10


def fit_term(points, y):
    """Σ p_i, worked out here and not by the solver."""
    distances = cdist(points, points, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    return softmax(-distances, axis=1)[y[:, None] == y].sum()


def measure(title, spec):
    run = FacesStudy().begin(spec)
    for _ in run.rounds():
        pass
    fits, y = run.snapshot().by_lambda, run.task.train.y
    gains = np.array([fit_term(fit.projection.train.astype(float), y) for fit in fits])
    sizes = [spec.chosen_prior.penalty(fit.projection.filters.astype(float), 1) for fit in fits]
    objectives = gains - np.outer([fit.lam for fit in fits], sizes)
    gap = 100 * np.max(objectives.max(axis=1) - objectives.diagonal()) / len(y)
    first = run.fits.rnca(0.0)
    before = first.objective(0.0, spec.chosen_prior), first.score(spec, run.task).test
    measured = (
        f"{gap:.2f} % of n = {len(y):,}. "
        f"NCA's Σ p_i goes from {before[0]:,.0f} to {gains[0]:,.0f}, "
        f"and its error from {100 * before[1].balanced_error:.1f} "
        f"to {100 * fits[0].error('test'):.1f}"
    )
    result(title, measured, "0.5 %", gap <= 0.5)


def main():
    reference = parser(__doc__).parse_args().reference
    heading("The most by which a fit is below another's solution")
    measure("the opening example", example_spec("faces", OPENING))
    lfw, utkface = Source(str(reference / "lfw_2409.npz")), Source(str(reference / "utkface.npz"))
    for label in ("gender", "glasses"):
        for train, test in ((lfw, utkface), (utkface, lfw)):
            spec = FacesSpec(train.replace(label=label), test)
            measure(f"{Path(train.path).stem}, {label}", spec)
    glasses = FacesSpec(lfw.replace(label="glasses"), utkface)
    measure("lfw_2409, glasses, the paper's λ", glasses.replace(lam_range="paper"))
    measure("lfw_2409, glasses, a random start", glasses.replace(start="random"))
    with tempfile.TemporaryDirectory() as folder, np.load(reference / "lfw.npz") as arrays:
        subjects, path = arrays["subject"], Path(folder, "people.npz")
        names, counts = np.unique(subjects, return_counts=True)
        people = names[counts >= PHOTOS][:PEOPLE]
        rows = np.concatenate([np.flatnonzero(subjects == each)[:PHOTOS] for each in people])
        np.savez(path, images=arrays["images"][rows], subject=subjects[rows])
        spec = FacesSpec(Source(str(path), label="subject"), n_components=32)
        measure(f"{len(people)} people of LFW, 32 components", spec)


if __name__ == "__main__":
    main()
