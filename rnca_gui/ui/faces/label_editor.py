"""Relabels and excludes samples, as undoable changes of the settings."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QInputDialog, QMenu, QToolButton

from rnca_gui.data.correcting import Corrector, Place, role_of
from rnca_gui.data.corrections import Outcome
from rnca_gui.data.labels import listing, plural
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.inspection.samples import parts_of
from rnca_gui.studies.faces.inspection.selections import Marked
from rnca_gui.ui.faces.views import FacesViews
from rnca_gui.ui.widgets.buttons import IconButton

# With more classes than this, the menu opens a dialog in their place.
MOST_MENU_CLASSES = 12


class LabelEditor:
    def __init__(self, workspace: FacesViews) -> None:
        self._workspace = workspace
        self._corrector: Corrector | None = None
        self._outcomes: tuple[object, tuple[Outcome, ...]] = None, ()
        workspace.drawn.connect(self._drop_old_task)

    @property
    def corrector(self) -> Corrector | None:
        """None while the samples on screen are not those of the present settings."""
        snapshot, spec = self._workspace.snapshot, self._workspace.spec
        if snapshot is None or snapshot.spec.uncorrected_key != spec.uncorrected_key:
            return None
        if self._corrector is None or self._corrector.task is not snapshot.task:
            self._corrector, self._outcomes = Corrector(snapshot.task), (None, ())
        return self._corrector

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """Of the present corrections, though the task on screen may not have had them yet."""
        corrector, corrections = self.corrector, self._workspace.spec.corrections
        if corrector is None:
            return ()
        if self._outcomes[0] is not corrections:
            self._outcomes = corrections, corrector.outcomes(corrections)
        return self._outcomes[1]

    def places(self, marked: Marked | None) -> list[Place]:
        """Those of these samples that the task has. A pin's data cannot be corrected."""
        corrector = self.corrector
        if marked is None or corrector is None:
            return []
        task = corrector.task
        return [
            (role_of(task, part), row)
            for part, positions in marked.within(task).items()
            for row in parts_of(task)[part].rows[positions].tolist()
        ]

    def change(self, changes: Mapping[Place, str | None]) -> bool:
        """Give each sample a class, or exclude it by None. False if that was refused."""
        corrector = self.corrector
        if not changes or corrector is None:
            return False
        spec = self._workspace.spec
        try:
            corrections = corrector.changed(spec.corrections, changes)
        except UserError as error:
            self._workspace.banner.say(str(error))
            return False
        self._workspace.set_spec(spec.replace(corrections=corrections))
        return True

    def take_back(self, places: Sequence[Place]) -> None:
        corrector = self.corrector
        if corrector is not None:
            spec = self._workspace.spec
            kept = corrector.without(spec.corrections, places)
            self._workspace.set_spec(spec.replace(corrections=kept))

    def any_corrected(self, places: Sequence[Place]) -> bool:
        return not {(each.correction.data, each.row) for each in self.outcomes}.isdisjoint(places)

    def add_classes(
        self,
        menu: QMenu,
        places: Sequence[Place],
        relabel: Callable[[str], object],
        prefix: str = "",
    ) -> None:
        """An entry for each class, or one that asks for the class if there are many."""
        corrector = self.corrector
        classes = corrector.classes_for(places) if corrector else ()
        if len(classes) > MOST_MENU_CLASSES:
            menu.addAction("&Relabel as…", partial(self._ask_for_class, classes, relabel))
            return
        for name in classes:
            menu.addAction(prefix + listing([name]).replace("&", "&&"), partial(relabel, name))

    def open_menu(self) -> None:
        """Open the menu of the inspector's page that is on show."""
        buttons = self._workspace.findChildren(CorrectButton)
        shown = next((each for each in buttons if each.isVisible()), None)
        if shown is not None:
            shown.choices.popup(shown.mapToGlobal(shown.rect().bottomLeft()))
        else:
            self._workspace.banner.say_briefly(
                "First click a sample in a scatter, select several, or find them by name."
            )

    def _ask_for_class(self, classes: Sequence[str], relabel: Callable[[str], object]) -> None:
        dialog = QInputDialog(self._workspace)  # type: ignore[arg-type, unused-ignore]
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Relabel")
        dialog.setLabelText("Choose the new class, or type its first letters.")
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.setComboBoxItems(classes)
        dialog.textValueSelected.connect(relabel)
        dialog.open()

    def _drop_old_task(self) -> None:
        snapshot = self._workspace.snapshot
        if self._corrector and snapshot and self._corrector.task is not snapshot.task:
            self._corrector = None


class CorrectButton(IconButton):
    """The inspector's menu of corrections, for the samples that its page shows."""

    def __init__(self, editor: LabelEditor, marked: Callable[[], Marked | None]) -> None:
        super().__init__(
            "tag-edit-outline",
            "Correct",
            "Relabel or exclude what this page shows (Ctrl+D). Your files do not change.",
        )
        self._editor, self._marked = editor, marked
        self.choices = QMenu(self)
        self.choices.aboutToShow.connect(self._fill)
        self.setMenu(self.choices)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def _fill(self) -> None:
        editor, menu = self._editor, self.choices
        menu.clear()
        places = editor.places(self._marked())
        tested = sum(editor.corrector.class_of(p)[0] == "test" for p in places if editor.corrector)
        counts = {"training sample": len(places) - tested, "test sample": tested}
        words = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
        _add(menu, words or "No sample of the present task", int, enabled=False)
        if not places:
            return
        menu.addSeparator()
        editor.add_classes(
            menu, places, lambda new: editor.change(dict.fromkeys(places, new)), "Relabel as "
        )
        _add(menu, "E&xclude", lambda: editor.change(dict.fromkeys(places)))
        _add(menu, "&Take back", partial(editor.take_back, places), editor.any_corrected(places))


def _add(menu: QMenu, text: str, act: Callable[[], object], enabled: bool = True) -> None:
    action = menu.addAction(text, act)
    assert action is not None
    action.setEnabled(enabled)
