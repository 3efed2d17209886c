"""The words above a figure that say what it was trained on, and for how long."""

from rnca_gui.data.synthetic import RECIPES
from rnca_gui.settings.text import format_number
from rnca_gui.studies.benchmarks.snapshot import BenchmarksSnapshot
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.faces.corrections import change_words
from rnca_gui.studies.faces.panels.tables import task_title
from rnca_gui.studies.faces.snapshot import FacesSnapshot

# For a picture that does not go back to an earlier step with the others.
AT_THE_END = "After the last step"


def faces_setting(snapshot: FacesSnapshot) -> str:
    task, spec = snapshot.task, snapshot.spec
    noise = f"{100 * spec.label_noise:.3g} %" if spec.label_noise else "no"
    sizes = f"{len(task.train.y):,} training and {len(task.test.y):,} test samples"
    if task.unseen:
        sizes = f"{len(task.train.y):,} training samples and {len(task.test.y):,} of unseen classes"
    words = f"{task_title(task)}: {sizes}, {noise} label noise"
    words += ", soft vote" * (spec.vote == "soft")
    # Changes to the test set come first, since a long heading is cut short.
    parts = (change_words(task.outcomes, "test"), words, change_words(task.outcomes, "train"))
    return ". ".join(filter(None, parts))


def boundaries_setting(snapshot: BoundariesSnapshot) -> str:
    scene, spec = snapshot.scene, snapshot.spec
    words = f"{scene.title}: {len(scene.train):,} training points"
    if spec.task in RECIPES:
        words += f", {format_number(spec.noise)} times the usual noise" * (spec.noise != 1)
        words += f", {spec.irrelevant} irrelevant columns" * bool(spec.irrelevant)
    return words


def benchmarks_setting(snapshot: BenchmarksSnapshot) -> str:
    spec = snapshot.spec
    share = f"Trained on {100 * (1 - spec.test_share):.0f} % of each table"
    if any(table.own_split for table in snapshot.tables):
        share += " or on its own training set"
    return share + (f", at most {spec.subsample:,} rows" if spec.subsample else "")
