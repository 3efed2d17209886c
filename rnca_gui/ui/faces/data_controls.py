"""Choosing the training data, the test data and the label."""

from typing import Literal

from rnca_gui.data.pairing import ClassMap
from rnca_gui.data.samples import FACE_SAMPLES, SAMPLES, title_of
from rnca_gui.data.source import Alignment, Source
from rnca_gui.settings import Setting, settings_of
from rnca_gui.studies.examples import PLAIN_FACES, example_shown
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.ui.faces.class_chooser import ClassChooser
from rnca_gui.ui.shell.choosing import choose_data, import_data
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.controls import Choice

Role = Literal["train", "test"]
ACTIONS = {"file": "Open a file…", "folder": "Open a folder…", "edit": "Import choices…"}
TRAIN = Setting("Train on", "The images or table that the methods learn from.")
TEST = Setting("Test on", "People held out of the training data, or a second database.")
LABEL = Setting("Label", "What the methods learn to tell apart.")


class DataControls:
    def __init__(self, workspace: Workspace[FacesSpec, FacesSnapshot]) -> None:
        self._workspace = workspace
        self.train, self.test, self.label = Choice(TRAIN), Choice(TEST), Choice(LABEL)
        self.positive = Choice(settings_of(FacesSpec)["positive"])
        self.train.edited.connect(lambda chosen: self._choose("train", chosen))
        self.test.edited.connect(lambda chosen: self._choose("test", chosen))
        self.label.edited.connect(self._choose_label)
        self.positive.edited.connect(lambda name: workspace.change(positive=name))
        for key in ("train", "test", "label", "positive"):
            control: Choice = getattr(self, key)
            declared = control.declared
            workspace.side.add(
                "Data", key, control, declared.label, declared.help, folded=key == "positive"
            )
        declared = settings_of(FacesSpec)["classes"]
        self.classes = button(declared.label, declared.help, self._choose_classes)
        workspace.side.add("Data", "choose_classes", self.classes, declared.label, declared.help)
        workspace.side.set_row_visible("choose_classes", False)

    def show(self, spec: FacesSpec, snapshot: FacesSnapshot | None) -> None:
        task = snapshot.task if snapshot else None
        samples = {path: sample.title for path, sample in SAMPLES.items()}
        self.train.set_choices({**samples, spec.train.path: title_of(spec.train), **ACTIONS})
        self.train.set_value(spec.train.path)
        by_subject = task is None or task.train.dataset.subject_column not in (None, task.label)
        tests: dict[str | None, str] = {None: f"Held-out {'people' if by_subject else 'samples'}"}
        if spec.train.own_split:
            tests[None] = "Its own test set"
        self._workspace.side.set_row_visible("test_share", not (spec.test or spec.train.own_split))
        if task is None or task.train.dataset.image_shape == (spec.size, spec.size):
            tests.update({p: s.title for p, s in FACE_SAMPLES.items() if p != spec.train.path})
        if spec.test is not None:
            tests[spec.test.path] = title_of(spec.test)
        tests.update({key: words for key, words in ACTIONS.items() if key != "edit" or spec.test})
        self.test.set_choices(tests)
        self.test.set_value(spec.test and spec.test.path)
        if task is None:
            return
        self.label.set_choices({name: name for name in task.train.dataset.labels})
        self.label.set_value(spec.train.label or task.label)
        count = len(task.train.dataset.labels[task.label].classes)
        self.classes.setText(f"{len(task.classes)} of {count}…")
        self._workspace.side.set_row_visible("choose_classes", count > 2)
        self._workspace.side.set_row_visible("positive", task.positive is not None)
        if task.positive is not None:
            self.positive.set_choices({name: name for name in task.classes})
            self.positive.set_value(task.classes[task.positive])

    def open(self, source: Source, role: Role) -> None:
        """Show what is understood of the data, and use it if the user agrees."""
        spec = self._workspace.spec
        known = role == "test" or source == spec.train

        def use(source: Source, alignment: Alignment, class_map: ClassMap) -> None:
            if role == "test":
                changed = self._workspace.spec.replace(test=source, class_map=class_map)
            elif known:
                kept = spec.classes if source.label == spec.train.label else ()
                changed = self._workspace.spec.replace(train=source, positive=None, classes=kept)
            else:
                changed = _with_new_training_data(self._workspace.spec, source)
            self._workspace.set_spec(changed.aligned(alignment))

        import_data(
            self._workspace,
            source,
            role,
            use,
            alignment=spec.alignment if known else Alignment(),
            training=spec.train if role == "test" else None,
            class_map=spec.class_map if source == spec.test else (),
            known=source == getattr(spec, role),
        )

    def _choose(self, role: Role, chosen: str | None) -> None:
        workspace, spec = self._workspace, self._workspace.spec
        current: Source | None = getattr(spec, role)
        if chosen == "edit" and current is not None:
            self.open(current, role)
        elif chosen in ("file", "folder"):
            if (source := choose_data(workspace, folder=chosen == "folder")) is not None:
                self.open(source, role)
        elif chosen is None:
            workspace.set_spec(spec.replace(test=None, class_map=()))
        elif current is None or chosen != current.path:
            workspace.set_spec(self._with_sample(role, chosen))
        workspace.show_spec()

    def _with_sample(self, role: Role, path: str) -> FacesSpec:
        spec, sample, snapshot = self._workspace.spec, SAMPLES[path], self._workspace.snapshot
        if role == "train":
            return _with_new_training_data(spec, Source(path)).aligned(sample.alignment)
        # A second database is only of use under a label that both have.
        if snapshot is not None and sample.label in snapshot.task.train.dataset.labels:
            spec = spec.replace(
                train=spec.train.replace(label=sample.label), positive=None, classes=()
            )
        return spec.replace(test=Source(path), class_map=())

    def _choose_label(self, name: str) -> None:
        spec = self._workspace.spec
        train = spec.train.replace(label=name)
        self._workspace.set_spec(spec.replace(train=train, positive=None, class_map=(), classes=()))

    def _choose_classes(self) -> None:
        if (snapshot := self._workspace.snapshot) is None:
            return
        task = snapshot.task
        counts = task.train.dataset.labels[task.label].counts()
        chooser = ClassChooser(self._workspace, counts, task.classes)

        def use() -> None:
            chosen = chooser.chosen if len(chooser.chosen) < len(counts) else ()
            self._workspace.change(classes=chosen, positive=None)

        chooser.accepted.connect(use)
        chooser.open()


def _with_new_training_data(spec: FacesSpec, source: Source) -> FacesSpec:
    """An example's settings, and wrong labels, are not carried over to other data."""
    if example_shown("faces", spec):
        spec = PLAIN_FACES.replace(seed=spec.seed, pins=spec.pins)
    return spec.replace(
        train=source, test=None, class_map=(), positive=None, classes=(), label_noise=0.0
    )
