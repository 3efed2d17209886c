"""How well automatic λ does: beside the best λ in hindsight, and over other seeds of the folds."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from faces_accuracy import PAPER_TRAINING_SIZE
from harness import heading, parser, result

from rnca_gui.data.source import Source
from rnca_gui.methods import RNCACV
from rnca_gui.methods.neighbours import balanced_error
from rnca_gui.methods.voting import Vote
from rnca_gui.settings.text import format_number
from rnca_gui.studies.examples import OPENING, example_spec
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.studies.faces.tasks import Tasks

OPENING_SEEDS, FOLD_SEEDS = range(20), range(5)


def opening():
    heading("The opening task, twenty seeds: balanced test error in %")
    study, chosen, best = FacesStudy(), [], []
    for seed in OPENING_SEEDS:
        spec = example_spec("faces", OPENING).replace(lam=None, seed=seed, mean_curve=False)
        found = study.compute(spec)
        chosen.append(100 * found.rnca.error("test"))
        best.append(100 * min(fit.error("test") for fit in found.grid))
    gaps = np.subtract(chosen, best)
    result("automatic λ, best column in hindsight", f"{np.mean(chosen):.1f}, {np.mean(best):.1f}")
    measured = f"{gaps.mean():.1f} ± {gaps.std(ddof=1) / np.sqrt(len(gaps)):.1f}"
    result("their difference", measured, "1.9", round(gaps.mean(), 1) <= 1.9)


def across_databases(train: Path, test: Path, label: str) -> float:
    task = Tasks().make(FacesSpec(Source(str(train), label=label), Source(str(test))))
    X, y, lams, errors = task.train.X, task.train.y, [], []
    for seed in FOLD_SEEDS:
        chosen = RNCACV(random_state=seed).fit(X, y, task.train.groups)
        predicted = Vote().predict(chosen.transform(X), y, chosen.transform(task.test.X), 2)
        lams.append(format_number(chosen.lam_))
        errors.append(100 * balanced_error(task.test.y, predicted, 2))
    measured = f"mean {np.mean(errors):.1f}, range {np.ptp(errors):.1f}, λ = {', '.join(lams)}"
    result(f"{train.stem} → {test.stem}, {label}", measured, "range 2", np.ptp(errors) <= 2)
    return float(np.mean(errors))


def main():
    reference = parser(__doc__).parse_args().reference
    lfw, utkface = reference / "lfw_2409.npz", reference / "utkface.npz"
    warnings.filterwarnings("ignore", "The objective was still rising")
    opening()
    heading("Automatic λ over five seeds of the folds: balanced test error in %")
    with tempfile.TemporaryDirectory() as folder, np.load(utkface) as arrays:
        rows = np.random.default_rng(0).permutation(len(arrays["images"]))[:PAPER_TRAINING_SIZE]
        subset = Path(folder, "utkface_2409.npz")
        np.savez(subset, **{name: arrays[name][rows] for name in arrays})
        means = [
            across_databases(train, test, label)
            for label in ("gender", "glasses")
            for train, test in ((lfw, utkface), (subset, lfw))
        ]
    result("mean of the four tasks", f"{np.mean(means):.1f}", "20.3", np.mean(means) <= 20.3)


if __name__ == "__main__":
    main()
