"""Reads data in the background, shows what was understood, and lets the user correct it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

from PyQt6.QtCore import QCoreApplication, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QDialog, QLineEdit, QSpinBox, QWidget

from rnca_gui.data.corrections import with_corrected_eyes, with_eyes_of, with_found_eyes
from rnca_gui.data.dataset import Dataset, UnusedChoices
from rnca_gui.data.labels import listing
from rnca_gui.data.pairing import ClassMap
from rnca_gui.data.source import Alignment, Eyes, Source, title_of
from rnca_gui.engine.worker import Status, Worker
from rnca_gui.errors import UserError
from rnca_gui.settings import settings_of
from rnca_gui.studies.preview import PreviewReader, PreviewSnapshot, PreviewSpec
from rnca_gui.ui.importing.options import Options
from rnca_gui.ui.importing.preview import Preview
from rnca_gui.ui.importing.question import QuestionBox
from rnca_gui.ui.widgets.background import progress_bar
from rnca_gui.ui.widgets.banner import Banner, Findings, explain
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.focus import move_focus
from rnca_gui.ui.widgets.layouts import column, row
from rnca_gui.ui.widgets.signals import timer
from rnca_gui.ui.widgets.text import ElidedLabel, label, tip
from rnca_gui.ui.widgets.theme import scaled

_TITLES = {"train": "Open a training set", "test": "Open a test set", "table": "Open a table"}
_POLL_MILLISECONDS = 30
_MOST_NOTES = 5
# These change which columns there are, so the choices that name columns no longer hold.
_RESHAPING = ("labels_from", "label_table", "separator", "header", "sheet", "encoding")


class ImportDialog(QDialog):
    """Once it is accepted, `source`, `alignment` and `class_map` hold the user's choices."""

    def __init__(
        self,
        source: Source,
        alignment: Alignment,
        parent: QWidget | None,
        *,
        role: Literal["train", "test", "table"],
        training: Source | None = None,
        class_map: ClassMap = (),
        unseen: bool = False,
        confirm: "Callable[[ImportDialog, Dataset], bool]" = lambda *_: True,
    ) -> None:
        """On Open, the dialog stays open unless `confirm` agrees to the data as it was read."""
        super().__init__(parent)
        self._confirm = confirm
        self.setWindowTitle(_TITLES[role])
        self._spec = PreviewSpec(source, alignment, training, class_map, unseen=unseen)
        self.runner: Worker[PreviewSnapshot] = Worker("preview")
        self._reader = PreviewReader()
        # Python would otherwise wait at exit for a whole folder to be read.
        application: QCoreApplication | None = QCoreApplication.instance()
        if application is not None:
            application.aboutToQuit.connect(self.reject)
        self._status: Status[PreviewSnapshot] | None = None
        self.snapshot: PreviewSnapshot | None = None
        self.options, self.preview, self.banner = Options(), Preview(class_map), Banner()
        self.findings, self.question = Findings(), QuestionBox()
        self.summary = ElidedLabel(role="muted")
        self.notes = label(role="note", wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.activity = ElidedLabel(role="small")
        self.bar = progress_bar()
        self.bar.setFixedWidth(scaled(228))
        self.stop = button("Stop", "Stop reading, to change a choice first.", self._stop)
        self.open_button = button("Open", "Use the data as shown.", self.accept, primary=True)
        self.open_button.setDefault(True)
        self._lay_out()
        self.options.edited.connect(self._change)
        self.findings.mended.connect(lambda mend: self._change(mend.changes))
        self.question.answered.connect(self._change)
        self.question.table_wanted.connect(partial(self.options.browse, "label_table"))
        self.options.refused.connect(self.banner.say)
        self.preview.thumbnails.chosen.connect(self._choose_photo)
        self.preview.corrected.connect(self._correct)
        self.preview.matcher.changed.connect(self._match)
        self.preview.samples.set_hint("Reading…")
        self._timer = timer(self, self._poll, _POLL_MILLISECONDS)
        self._timer.start()
        self._submit(self._spec)

    @property
    def source(self) -> Source:
        return self._spec.source

    @property
    def found_source(self) -> Source:
        """Without the corrected eyes that belong to photos of other data."""
        assert self.snapshot is not None
        return with_found_eyes(self.source, self.snapshot.dataset)

    @property
    def alignment(self) -> Alignment:
        return self._spec.alignment

    @property
    def class_map(self) -> ClassMap:
        return self.preview.matcher.class_map

    def accept(self) -> None:
        if self.snapshot is not None and self._confirm(self, self.snapshot.dataset):
            super().accept()

    def done(self, result: int) -> None:
        self._timer.stop()
        self.runner.close(timeout=0.3)
        super().done(result)

    def focusNextPrevChild(self, next: bool) -> bool:
        return move_focus(self, next)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        # Enter in a box applies what was typed there, and must not close the dialog too.
        enter = event is not None and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (enter and isinstance(self.focusWidget(), QLineEdit | QSpinBox)):
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        title = label(title_of(self.source)[:60], "large")
        title.setToolTip(tip(self.source.path))
        cancel = button("Cancel", "Close without opening the data.", self.reject)
        heading = row(title, (self.summary, 1), spacing=12)
        footer = row(self.bar, (self.activity, 1), self.stop, cancel, self.open_button, spacing=8)
        for line in (heading, footer):
            line.setContentsMargins(12, 0, 0, 0)
        middle = column(self.banner, self.question, self.findings, (self.preview, 1), self.notes)
        body = row(self.options, (middle, 1))
        layout = column(heading, (body, 1), footer, spacing=8)
        layout.setContentsMargins(0, 12, 12, 12)
        self.setLayout(layout)
        screen = self.screen()
        assert screen is not None
        room = screen.availableSize()
        self.resize(min(scaled(1120), room.width() - 40), min(scaled(660), room.height() - 80))

    def _change(self, changes: Mapping[str, Any]) -> None:
        spec = self._spec
        try:
            if hasattr(spec.alignment, next(iter(changes))):
                arrays = self.snapshot is not None and self.snapshot.dataset.eyes is None
                alignment = spec.alignment.replace(**changes)
                if "size" in changes:
                    alignment = alignment.replace(resize_arrays=arrays)
                spec = spec.replace(alignment=alignment)
            elif spec.source.replace(**changes) != spec.source:
                source = spec.source.replace(**changes)
                if any(name in _RESHAPING for name in changes):
                    source = source.replace(
                        label=None, subject=None, ignore=None, keep=(), ids=None
                    )
                if "features" in changes:
                    source = source.replace(ignore=None, keep=(), features_order="auto")
                if any(name in (*_RESHAPING, "features") for name in changes):
                    self.question.withdraw()
                spec = spec.replace(source=source)
        except UserError as error:
            self.banner.say(str(error))
        else:
            self._submit(spec)

    def _match(self) -> None:
        self._show_notes()
        self._submit(self._spec.replace(class_map=self.class_map))

    def _choose_photo(self, name: str) -> None:
        if self.snapshot and self.snapshot.dataset.eyes is not None and name != self._spec.photo:
            self._submit(self._spec.replace(photo=name))

    def _correct(self, name: str, eyes: Eyes | None) -> None:
        if self.snapshot is not None:
            source = with_corrected_eyes(self.source, self.snapshot.dataset, name, eyes)
            self._submit(self._spec.replace(source=source))

    def _submit(self, spec: PreviewSpec, *, restart: bool = False) -> None:
        self._spec = spec
        self.banner.hide()
        asked = self.question.question
        self.question.show_answer(asked and getattr(spec.source, asked.setting))
        if restart:
            self._reader = PreviewReader()
        self.runner.start(partial(self._reader.run, spec))
        self._show_activity(self.runner.status)

    def _reset(self, plain: Source) -> None:
        self._submit(self._spec.replace(source=plain))

    def _stop(self) -> None:
        self.runner.cancel()
        self._poll()
        self._show_failure(None)

    def _poll(self) -> None:
        status = self.runner.status
        if status is self._status:
            return
        self._status, snapshot = status, status.snapshot
        if isinstance(status.error, UnusedChoices):
            self._drop(status.error)
        elif status.error is not None:
            self._show_failure(status.error)
        elif snapshot is not None and snapshot is not self.snapshot:
            is_new = self.snapshot is None or snapshot.dataset is not self.snapshot.dataset
            self.snapshot = snapshot
            self.preview.show_snapshot(snapshot)
            self.findings.show_findings(snapshot.warnings)
            if is_new:
                self._show_dataset(snapshot.dataset)
                self._ask(snapshot)
        self._show_activity(self.runner.status)

    def _ask(self, snapshot: PreviewSnapshot) -> None:
        question, earlier = snapshot.dataset.question, self.question.question
        if question is not None:
            self.question.ask(question, snapshot.answers)
        elif earlier is not None and getattr(self.source, earlier.setting) in earlier.candidates:
            if self.question.isAncestorOf(self.focusWidget()):
                self.open_button.setEnabled(True)
                self.open_button.setFocus()
        else:
            self.question.withdraw()

    def _drop(self, unused: UnusedChoices) -> None:
        """Makes these choices automatic again, and says so."""
        plain = self.source.replace(**{name: getattr(Source, name) for name in unused.settings})
        if plain == self.source:
            self._show_failure(unused)
            return
        self._reset(plain)
        names = listing(settings_of(Source)[name].label for name in unused.settings)
        self.banner.say(f"Reset, since it does not apply to this data: {names}.", error=False)

    def _show_dataset(self, dataset: Dataset) -> None:
        self.options.show_dataset(self.source, self.alignment, dataset)
        facts = [dataset.understood["format"], dataset.size_words]
        if dataset.subject_column is not None:
            facts.append(f"{len(dataset.labels[dataset.subject_column].classes):,} subjects")
        if dataset.tested is not None:
            facts.append(f"{dataset.tested.sum():,} for testing")
        if "features" in dataset.understood:
            facts[1] += f" from {dataset.understood['features']}"
        if "label_table" in dataset.understood:
            facts.append(f"labels from {dataset.understood['label_table']}")
        self.summary.setText("  ·  ".join(facts))
        self._show_notes()

    def _show_notes(self) -> None:
        notes = list(self.snapshot.notes if self.snapshot else ())
        unmatched = self.preview.matcher.unmatched
        if unmatched:
            notes.insert(
                0, f"Test classes with no match in the training set: {listing(unmatched)}."
            )
        lines = notes[:_MOST_NOTES]
        if len(notes) > _MOST_NOTES:
            lines.append(f"{len(notes) - _MOST_NOTES} more: point here to read them.")
        self.notes.setText("\n".join(lines))
        self.notes.setToolTip(tip("\n".join(notes)))
        self.notes.setVisible(bool(notes))

    def _show_failure(self, error: Exception | None) -> None:
        """None: the user stopped it."""
        offers = {"Read again": lambda: self._submit(self._spec, restart=True)}
        plain = with_eyes_of(Source(self.source.path), self.source, None)
        if self.source != plain:
            offers["Reset the choices"] = partial(self._reset, plain)
        text = "Reading was stopped." if error is None else explain(error)
        self.banner.say(text, offers, error=error is not None)
        self.options.show_failure(self.source, self.alignment, error)
        if self.snapshot is None:
            self.preview.samples.set_hint("Nothing to show yet. Change a choice, or read again.")

    def _show_activity(self, status: Status[PreviewSnapshot]) -> None:
        shown = self.snapshot
        current = shown is not None and shown.spec.reading_key == self._spec.reading_key
        reading = status.busy and not current
        is_clear = shown is not None and shown.dataset.question is None
        is_labelled = shown is not None and bool(shown.dataset.labels)
        self.open_button.setEnabled(current and is_clear and is_labelled)
        # From Stop the focus would pass to Cancel, and Enter would throw the data away.
        focused: object = self.focusWidget()
        if self.open_button.isEnabled() and focused is self.stop:
            self.open_button.setFocus()
        for part in (self.bar, self.stop):
            part.setVisible(reading)
        self.bar.setRange(0, status.total)
        self.bar.setValue(status.done)
        count = f": {status.done:,} of {status.total:,}" if status.total else "…"
        waiting = "Answer the question above to open the data." if current and not is_clear else ""
        self.activity.setText(f"{status.text or 'Reading'}{count}" if reading else waiting)
        self.preview.samples.badge.setText("" if current or shown is None else "Out of date")
