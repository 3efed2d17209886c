"""The error targets of the Faces study. No setting is chosen on a test set."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from harness import heading, parser, result

from rnca_gui.data.source import Source
from rnca_gui.files.lesson.values import smoothness
from rnca_gui.intervals import difference
from rnca_gui.methods import RNCA, KernelRNCA
from rnca_gui.methods.nca.kernel_map import KernelMap
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.validation import candidate_lams, fold_lam, grouped_folds
from rnca_gui.methods.neighbours import balanced_error
from rnca_gui.methods.voting import Vote
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.by_components import curves_of
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy

PAPER_TRAINING_SIZE = 2409
GRID_TARGETS = {"gender": 16.5, "glasses": 21.0}
VOTES = [Vote(k, balanced=True) for k in (1, 5, 25, 49, 99)]


def errors_of(fits):
    return 100 * np.array([fit.error("test") for fit in fits])


def with_interval(interval):
    mean, low, high = (100 * value for value in interval)
    return f"{mean:.1f} ({low:.1f} to {high:.1f})"


def figure_3(lfw: Path):
    """ORL has ten photos of each person, so a test face can find its own person."""
    heading("lfw_2409 → ORL, glasses, λ = 9: balanced test error in %")
    spec = FacesSpec(Source(str(lfw), label="glasses"), Source(), lams=(9.0,), by_components=True)
    study = FacesStudy()
    for protocol in ("train", "within", "others"):
        found = study.compute(spec.replace(protocol=protocol))
        for curve in curves_of(found):
            result(f"{protocol}, {curve.method}", by_components(curve))
    svm = next(each for each in found.baselines if each.method == "linear_svm")
    result("linear SVM", f"{100 * svm.scores.test.balanced_error:.1f}")


def by_components(curve):
    pairs = zip(curve.components, 100 * curve.errors, strict=True)
    return ", ".join(f"{count}: {error:.1f}" for count, error in pairs)


def neighbour_errors(estimator, X, y, X_held, y_held):
    places = estimator.fit(X, y).transform(X), estimator.transform(X_held)
    return [balanced_error(y_held, v.predict(places[0], y, places[1], 2), 2) for v in VOTES]


def best_neighbour_method(task):
    """RNCA or kernel RNCA, its λ and its k, all by three folds of the training set."""
    X, y = task.train.X, task.train.y
    problems = {RNCA: Problem(X, y), KernelRNCA: Problem(KernelMap(X).features, y)}
    candidates = [(kind, lam) for kind, own in problems.items() for lam in candidate_lams(own)[:8]]
    folds = grouped_folds(y, task.train.subjects, 3, 0)
    errors = [
        [
            neighbour_errors(kind(lam=fold_lam(lam, len(a) / len(y))), X[a], y[a], X[b], y[b])
            for a, b in folds
        ]
        for kind, lam in candidates
    ]
    errors = np.mean(errors, axis=1)
    best, vote = np.unravel_index(np.argmin(errors), errors.shape)
    chosen = candidates[best][0](lam=candidates[best][1])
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
    for fit in found.compared:
        result(f"  {fit.title}", with_interval(fit.test.interval))
    result("NCA less RNCA", with_interval(difference(found.nca.test, found.rnca.test)))
    columns = (found.nca, *found.grid)
    smooth = [smoothness(fit.projection.filters, found.image_shape) for fit in columns]
    result("correlation of adjacent weights, from NCA", ", ".join(f"{x:.2f}" for x in smooth))
    trained = ", ".join(f"{100 * fit.error('train'):.1f}" for fit in found.compared)
    result("training error of RCA, NCA and RNCA", trained)
    result("best λ", f"{best:.1f}", f"{target}", best <= target if forward else None)
    automatic = f"{chosen:.1f} at λ = {format_number(found.rnca.lam)}"
    result("automatic λ", automatic, "within 1.5 of the best", chosen <= best + 1.5)

    soft = study.compute(spec.replace(vote="soft", balanced_vote=True)).rnca
    error = 100 * soft.error("test")
    measured, met = f"{error:.1f} at λ = {format_number(soft.lam)}", error <= chosen - 2
    result("balanced soft vote", measured, "2 under one neighbour", met if forward else None)

    for each in found.baselines:
        gaps = (difference(fit.test, each.scores.test.estimate) for fit in (found.rnca, soft))
        result(f"  RNCA and its soft vote, less {each.method}", "; ".join(map(with_interval, gaps)))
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
        for curve in curves_of(study.compute(spec.replace(by_components=True))):
            result(f"{curve.method} by components", by_components(curve))


def main():
    reference = parser(__doc__).parse_args().reference
    lfw, utkface = reference / "lfw_2409.npz", reference / "utkface.npz"
    # The largest candidate λ collapses on a fold, and so loses the cross-validation.
    warnings.filterwarnings("ignore", "The penalty outweighs")
    warnings.filterwarnings("ignore", "The objective was still rising")
    figure_3(lfw)
    with tempfile.TemporaryDirectory() as folder, np.load(utkface) as arrays:
        rows = np.random.default_rng(0).permutation(len(arrays["images"]))[:PAPER_TRAINING_SIZE]
        subset = Path(folder, "utkface_2409.npz")
        np.savez(subset, **{name: arrays[name][rows] for name in arrays})
        for label in GRID_TARGETS:
            across_databases(lfw, utkface, label, forward=True)
            across_databases(subset, lfw, label, forward=False)


if __name__ == "__main__":
    main()
