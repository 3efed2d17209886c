"""How many of the first suspects are labels that were flipped, beside logistic regression."""

import statistics
import time
from dataclasses import replace

import harness
import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from rnca_gui.data.source import Source
from rnca_gui.data.task import Part
from rnca_gui.methods.steps import last
from rnca_gui.studies.faces import suspects
from rnca_gui.studies.faces.spec import USUAL_SUSPECTS, FacesSpec
from rnca_gui.studies.faces.suspects import FOLDS
from rnca_gui.studies.faces.tasks import Tasks

FLIPPED, TARGET = 0.1, 85


def product(spec: FacesSpec, task) -> np.ndarray:
    """The rows of the data set, as the window and `--suspects` rank them."""
    return last(suspects.rank(spec, task)).rows


def logistic_regression(train: Part, seed: int) -> np.ndarray:
    """Its C is tuned inside each fold, by log loss. Each of these photos is of another person."""
    model = LogisticRegressionCV(
        Cs=np.logspace(-2, 1, 7), cv=3, scoring="neg_log_loss", max_iter=1000, l1_ratios=(0,),
        use_legacy_attributes=False,
    )  # fmt: skip
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    found = cross_val_predict(model, train.X, train.y, cv=folds, method="predict_proba")
    return train.rows[np.argsort(found[np.arange(len(train.y)), train.y])]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    harness.heading("Suspect labels")
    # With a second data set for testing, all 2,409 photos are training samples.
    train, test = (Source(str(arguments.reference / f"{n}.npz")) for n in ("lfw_2409", "utkface"))
    base = FacesSpec(replace(train, label="gender"), test, label_noise=FLIPPED)
    tasks, counts, times = Tasks(), {}, {}
    for seed in range(arguments.seeds):
        task = tasks.make(spec := base.replace(seed=seed))
        flipped = task.train.rows[task.train.flipped]
        for name, rank, inputs in (
            ("RNCA's soft vote", product, (spec, task)),
            ("logistic regression", logistic_regression, (task.train, seed)),
        ):
            start = time.perf_counter()
            first = rank(*inputs)[:USUAL_SUSPECTS]
            times.setdefault(name, []).append(time.perf_counter() - start)
            counts.setdefault(name, []).append(int(np.isin(first, flipped).sum()))
    for number, (name, found) in enumerate(counts.items()):
        harness.result(
            f"{name}: flipped among the first {USUAL_SUSPECTS}, of {len(flipped)}",
            f"mean {statistics.mean(found):.1f}, by seed {found}; "
            f"{statistics.median(times[name]):.1f} s",
            f"{TARGET} under every seed",
            None if number else min(found) >= TARGET,
        )


if __name__ == "__main__":
    main()
