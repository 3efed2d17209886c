"""The error targets of the Faces study. No setting is chosen on a test set."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from harness import heading, parser, result

from rnca_gui.data.source import Source
from rnca_gui.methods import RNCA, KernelRNCA
from rnca_gui.methods.kernel_map import KernelMap
from rnca_gui.methods.neighbours import balanced_error
from rnca_gui.methods.problem import Problem
from rnca_gui.methods.validation import candidate_lams, grouped_folds
from rnca_gui.setting_text import format_number
from rnca_gui.studies.faces.scoring import predict
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy

PAPER_TRAINING_SIZE = 2409
GRID_TARGETS = {"gender": 16.5, "glasses": 21.0}
VOTES = [FacesSpec(n_neighbors=k, balanced_vote=True) for k in (1, 5, 25, 49, 99)]


def errors_of(fits):
    return 100 * np.array([fit.error("test") for fit in fits])


def opening_view():
    heading("ORL glasses, balanced test error in %, mean of seeds 0 to 9")
    study = FacesStudy()
    runs = [study.compute(FacesSpec(seed=seed)) for seed in range(10)]
    # The grid follows λmax, so a seed may lack the paper's outermost value.
    lams = sorted(set.intersection(*({fit.lam for fit in run.grid} for run in runs)))
    grid = np.mean([errors_of(f for f in run.grid if f.lam in lams) for run in runs], axis=0)
    rca, nca = np.mean([errors_of([run.rca, run.nca]) for run in runs], axis=0)
    result(
        "by λ", ", ".join(f"{format_number(a)}: {b:.1f}" for a, b in zip(lams, grid, strict=True))
    )
    ratio = nca / grid.min()
    result(
        "RCA, NCA, NCA over the best λ", f"{rca:.1f}, {nca:.1f}, {ratio:.2f}×", "1.5×", ratio >= 1.5
    )


def neighbour_errors(estimator, X, y, X_held, y_held):
    places = estimator.fit(X, y).transform(X), estimator.transform(X_held)
    return [balanced_error(y_held, predict(v, places[0], y, places[1], 2), 2) for v in VOTES]


def best_neighbour_method(task):
    """RNCA or kernel RNCA, its λ and its k, all by three folds of the training set."""
    X, y = task.train.X, task.train.y
    tops = {RNCA: Problem(X, y).lam_max(), KernelRNCA: Problem(KernelMap(X).features, y).lam_max()}
    candidates = [
        kind(lam=lam, random_state=0) for kind, top in tops.items() for lam in candidate_lams(top)
    ]
    folds = grouped_folds(y, task.train.subjects, 3, 0)
    errors = [
        np.mean([neighbour_errors(each, X[a], y[a], X[b], y[b]) for a, b in folds], axis=0)
        for each in candidates
    ]
    best, vote = np.unravel_index(np.argmin(errors), np.shape(errors))
    chosen = candidates[best]
    error = neighbour_errors(chosen, X, y, task.test.X, task.test.y)[vote]
    words = (
        f"{type(chosen).__name__}, λ = {format_number(chosen.lam)}, k = {VOTES[vote].n_neighbors}"
    )
    return 100 * error, words


def across_databases(train: Path, test: Path, label: str, forward: bool):
    heading(f"{train.stem} → {test.stem}, {label}, balanced test error in %")
    spec = FacesSpec(Source(str(train), label=label), Source(str(test)), lam=None)
    study = FacesStudy()
    found = study.compute(spec)
    grid, (rca, nca, chosen) = errors_of(found.grid), errors_of(found.compared)
    best, target = grid.min(), GRID_TARGETS[label]
    pairs = zip(found.grid, grid, strict=True)
    result("by λ", ", ".join(f"{format_number(fit.lam)}: {error:.1f}" for fit, error in pairs))
    result("RCA, NCA", f"{rca:.1f}, {nca:.1f}")
    trained = ", ".join(f"{100 * fit.error('train'):.1f}" for fit in found.compared)
    result("training error of RCA, NCA and RNCA", trained)
    result("best λ", f"{best:.1f}", f"{target}", best <= target if forward else None)
    automatic = f"{chosen:.1f} at λ = {format_number(found.rnca.lam)}"
    result("automatic λ", automatic, "within 1.5 of the best", chosen <= best + 1.5)

    rows = {each.method: 100 * each.scores.test.balanced_error for each in found.baselines}
    result("baselines", ", ".join(f"{method} {error:.1f}" for method, error in rows.items()))
    error, words = best_neighbour_method(found.task)
    result(
        "best neighbour method", f"{error:.1f} ({words})", "linear SVM", error <= rows["linear_svm"]
    )

    sparse = study.compute(spec.replace(prior="laplacian")).rnca
    zeros, error = 100 * np.mean(sparse.projection.filters == 0), 100 * sparse.error("test")
    measured = f"{error:.1f} with {zeros:.0f} % zeros at λ = {format_number(sparse.lam)}"
    met = zeros >= 80 and error <= chosen + 2
    result("Laplacian prior, automatic λ", measured, "80 %, within 2 of the Gaussian prior", met)
    if forward:
        for curve in study.compute(spec.replace(by_components=True)).by_components:
            pairs = zip(curve.components, 100 * curve.errors, strict=True)
            result(f"{curve.method} by components", ", ".join(f"{r}: {e:.1f}" for r, e in pairs))


def main():
    reference = parser(__doc__).parse_args().reference
    lfw, utkface = reference / "lfw_2409.npz", reference / "utkface.npz"
    # The largest candidate λ collapses on a fold, and so loses the cross-validation.
    warnings.filterwarnings("ignore", "The penalty outweighs")
    opening_view()
    with tempfile.TemporaryDirectory() as folder, np.load(utkface) as arrays:
        rows = np.random.default_rng(0).permutation(len(arrays["images"]))[:PAPER_TRAINING_SIZE]
        subset = Path(folder, "utkface_2409.npz")
        np.savez(subset, **{name: arrays[name][rows] for name in arrays})
        for label in GRID_TARGETS:
            across_databases(lfw, utkface, label, forward=True)
            across_databases(subset, lfw, label, forward=False)


if __name__ == "__main__":
    main()
