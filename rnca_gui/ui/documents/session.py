"""The study that is open: its file, its three Specs, and whether they have been saved."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject

from rnca_gui.data.dataset import Origin
from rnca_gui.settings import Spec
from rnca_gui.studies.catalog import KINDS
from rnca_gui.study_file.contents import SavedLesson, SavedView, StudyFile
from rnca_gui.study_file.revision import ABSENT
from rnca_gui.ui.documents.views import show_view, view_of
from rnca_gui.ui.shell.window import APP_TITLE, Window
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.signals import Signal

UNTITLED = "Untitled"
# Qt puts the mark for unsaved changes here.
MARK = "[*]"


class Session(QObject):
    """The open study. It holds each workspace's state until that workspace is first shown."""

    changed = Signal()
    # Another study is about to be shown.
    leaving = Signal()
    # A run has ended, and may have read data.
    settled = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        self.path: Path | None = None
        # What this window last read from that file, or wrote to it.
        self.revision = ABSENT
        self._study = self._saved = StudyFile()
        # Its data is gone when the process ends, so there is nothing to recover after a crash.
        self.temporary = False
        # By workspace, the Spec that a lesson put on screen, and the user's own.
        self._overrides: dict[str, tuple[Spec, Spec]] = {}
        # By workspace, the user's own view while a lesson shows another.
        self.own_views: dict[str, SavedView] = {}
        window.workspace_built.connect(self._attach)
        self._announce()

    @property
    def name(self) -> str:
        return UNTITLED if self.path is None else self.path.name

    @property
    def specs(self) -> dict[str, Spec]:
        built = self._window.workspaces
        return {
            name: built[name].spec if name in built else self._study.spec(name) for name in KINDS
        }

    @property
    def overridden(self) -> dict[str, Spec]:
        """The user's own Spec of each workspace that shows a lesson's."""
        shown, pairs = self.specs, self._overrides.items()
        return {name: own for name, (lesson, own) in pairs if shown[name] == lesson != own}

    @property
    def own_specs(self) -> dict[str, Spec]:
        return self.specs | self.overridden

    @property
    def modified(self) -> bool:
        """Whether there are unsaved settings. Results and changes of view do not count."""
        if self.temporary and self.path is None:
            # The caller has the settings that `explore` ends with, but not corrected labels.
            return bool(getattr(self.own_specs["faces"], "corrections", ()))
        return any(spec != self._saved.spec(name) for name, spec in self.own_specs.items())

    @property
    def borrowed(self) -> bool:
        """Whether some settings on screen came from a lesson, even if they were changed since."""
        return any(self.specs[name] != own for name, (_, own) in self._overrides.items())

    @property
    def hides_unsaved(self) -> bool:
        """Whether a lesson's settings are shown in place of unsaved ones."""
        return any(own != self._saved.spec(name) for name, own in self.overridden.items())

    @property
    def origins(self) -> dict[str, tuple[Origin, ...]]:
        """The data that each workspace has read for the settings that it shows."""
        read = {name: each.origins() for name, each in self._window.workspaces.items()}
        return {name: origins for name, origins in read.items() if origins}

    @property
    def views(self) -> dict[str, SavedView]:
        built = {name: view_of(each) for name, each in self._window.workspaces.items()}
        return {**self._study.views, **built}

    @property
    def lesson(self) -> SavedLesson | None:
        """The one that the study's file holds."""
        return self._study.lesson

    @property
    def showing(self) -> str:
        return list(KINDS)[self._window.tabs.currentIndex()]

    def override(self, name: str, lesson: Spec, own: Spec) -> None:
        """Record that the workspace shows a lesson's Spec in place of the user's own."""
        self._overrides[name] = (lesson, own)
        self._announce()

    def restore_own(self) -> None:
        """Restore the user's own settings in every workspace that shows a lesson's."""
        own, self._overrides = self.overridden, {}
        for name, spec in own.items():
            self._window.workspace(name).set_spec(spec)

    def gather(self) -> StudyFile:
        """Return an immutable copy of the current study, which any thread may save."""
        built = {name: workspace.results() for name, workspace in self._window.workspaces.items()}
        results = {**self._study.results, **built}
        views = self.views | self.own_views if self._study.views else {}
        return replace(
            self._study, workspace=self.showing, specs=self.specs, results=results,
            origins=self.origins, views=views,
        )  # fmt: skip

    def begin(
        self,
        study: StudyFile,
        path: Path | None = None,
        saved: StudyFile | None = None,
        revision: str = ABSENT,
        *,
        temporary: bool = False,
    ) -> None:
        """Show another study. `saved` is what its file holds, if that differs."""
        self.leaving.emit()
        self._overrides, self.temporary = {}, temporary
        self.path, self._study, self._saved = path, study, saved or study
        self.revision = revision
        built = self._window.workspaces
        # Update the other workspaces last: they are hidden by then, and so do not start running.
        if study.workspace in built:
            self._load(built[study.workspace])
        others = [workspace for name, workspace in built.items() if name != study.workspace]
        self._window.show_workspace(study.workspace)
        for workspace in others:
            self._load(workspace)
        self._announce()

    def mark_saved(self, study: StudyFile, path: Path, revision: str) -> None:
        if not self.hides_unsaved:
            self._overrides = {}
        self.path, self._study, self._saved = path, study, study
        self.revision = revision
        self._announce()

    def _attach(self, workspace: Workspace[Any, Any]) -> None:
        if workspace.kind.name in self._study.specs:
            self._load(workspace)
        workspace.spec_changed.connect(self._announce)
        workspace.settled.connect(self.settled)

    def _load(self, workspace: Workspace[Any, Any]) -> None:
        name = workspace.kind.name
        workspace.banner.hide()
        workspace.runner.set_paused(False)
        workspace.load(self._study.spec(name), self._study.results.get(name, {}))
        if name in self._study.views:
            show_view(workspace, self._study.views[name])
        else:
            workspace.fit_tabs()

    def _announce(self) -> None:
        self._window.setWindowTitle(f"{self.name.replace(MARK, 2 * MARK)}{MARK} — {APP_TITLE}")
        self._window.setWindowModified(self.modified)
        self.changed.emit()
