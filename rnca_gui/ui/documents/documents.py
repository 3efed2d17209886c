"""New, Open and Save, and the question before unsaved work is lost."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QLocale, QObject
from PyQt6.QtGui import QKeySequence

from rnca_gui.data.dataset import Progress
from rnca_gui.data.source import Source
from rnca_gui.paths import state_dir
from rnca_gui.studies.examples import opening_specs
from rnca_gui.studies.study import Cancelled
from rnca_gui.study_file import SUFFIX, is_study
from rnca_gui.study_file.contents import StudyFile
from rnca_gui.ui.app.faults import explain
from rnca_gui.ui.documents import questions
from rnca_gui.ui.documents.recovery import Recovery, RecoveryFile
from rnca_gui.ui.documents.session import Session
from rnca_gui.ui.shell.opening import remember
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.background import wait_for
from rnca_gui.ui.widgets.banner import Offers

SI_UNITS = QLocale.DataSizeFormat.DataSizeSIFormat
UNFINISHED = "Saved. What was not trained yet is trained when the study is opened."
NO_RECOVERY = "Nothing can be written to {}, so a crash would lose unsaved changes."


class Documents(QObject):
    """Each command returns whether it was carried out, and says why if it failed."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        self.session = Session(window)
        self.notices = window.notices
        self.recovery = Recovery(self.session)
        self.recovery.failed.connect(self._warn_of_no_recovery)
        menu, keys = window.menus["File"], QKeySequence.StandardKey
        menu.insertAction(
            menu.actions()[0], window.command("File", "&New study", self.new, keys.New)
        )
        menu.addSeparator()
        window.command("File", "&Save", self.save, keys.Save)
        window.command("File", "Save &as…", self.save_as, "Ctrl+Shift+S")
        window.command("File", "Save for a &class…", self.save_for_class)
        window.openers.insert(0, self._take)
        window.close_guards.append(self._may_close)
        window.closed.connect(self.recovery.close)

    @classmethod
    def of(cls, window: Window) -> "Documents":
        found = window.findChild(cls)
        assert found is not None
        return found

    def new(self) -> bool:
        def begin() -> None:
            self.session.begin(StudyFile(self.session.showing, opening_specs()))
            self.notices.hide()

        return self._attempt(self._offer_to_save, begin)

    def open(self, path: Path, workspace: str | None = None) -> bool:
        return self._attempt(self._offer_to_save, partial(self.load, path, workspace))

    def save(self) -> bool:
        return self._attempt(self._save)

    def save_as(self) -> bool:
        return self._attempt(self._save_as)

    def save_for_class(self) -> bool:
        def save() -> None:
            now, embedded = self.session.path, self.session.gather().embedded
            suggested = now or Path(f"class{SUFFIX}")
            if now is not None and not embedded:
                suggested = now.with_stem(f"{now.stem} (class)")
            path = questions.where_to_save(self._window, "Save for a class", suggested)
            self._write(path, replace(self.session.gather(), embedded=True))
            size: str = QLocale.c().formattedDataSize(path.stat().st_size, 1, SI_UNITS)
            self.notices.say_briefly(
                f"{path.name} ({size}) holds the study with its data. Share only data "
                "that you are allowed to."
            )

        return self._attempt(save)

    def load(self, path: Path, workspace: str | None = None, *, ask: bool = True) -> None:
        """Open a study in place of this one. Raises UserError or Cancelled if it is not opened."""
        path = path.absolute()

        def read(progress: Progress) -> StudyFile:
            from rnca_gui.study_file.reading import read_study

            return read_study(path, progress)

        waiting = partial(wait_for, self._window, f"Opening {path.name}")
        saved = study = waiting(read)
        from rnca_gui.study_file import locating

        study = waiting(partial(locating.found_near, study, [path]))
        left_out: set[str] = set()
        while ask and (lost := {each.path for each in locating.missing(study)} - left_out):
            old = min(lost)
            folder = study.stamps[old].folder if old in study.stamps else not Path(old).suffix
            new = questions.where_is(self._window, Path(old), folder, path.parent)
            if new is None:
                left_out.add(old)
            else:
                # Look for the other missing data sets here too, since they often move together.
                study = waiting(
                    partial(locating.found_near, locating.moved(study, old, new), [new])
                )
        study, warnings = waiting(partial(locating.checked, study))
        self.session.begin(replace(study, workspace=workspace or study.workspace), path, saved)
        if ask:
            remember(Source(str(path)))
        self.notices.hide()
        if warnings:
            self.notices.say("\n".join(warnings))

    def offer_recovery(self) -> None:
        if (abandoned := self.recovery.find_abandoned()) is None:
            return

        def discard() -> None:
            abandoned.discard()
            self.offer_recovery()

        name = "an untitled study" if abandoned.origin is None else abandoned.origin.name
        offers: Offers = {"Recover": partial(self._recover, abandoned), "Discard": discard}
        text = f"Changes to {name} from {abandoned.time:%d %B, %H:%M} were never saved."
        self.notices.say(text, offers, error=False)

    def _recover(self, abandoned: RecoveryFile) -> None:
        """Reapply the changes on top of the saved file, so that Undo can revert them."""
        if not self._attempt(self._offer_to_save):
            self.offer_recovery()
            return
        if abandoned.origin is None or not self._attempt(partial(self.load, abandoned.origin)):
            self.session.begin(StudyFile(abandoned.study.workspace))
        for name, spec in self.session.specs.items():
            if spec != abandoned.study.spec(name):
                self._window.workspace(name).set_spec(abandoned.study.spec(name))
        self._window.show_workspace(abandoned.study.workspace)
        self.recovery.save()
        abandoned.discard()

    def _warn_of_no_recovery(self) -> None:
        # Do not replace a message that is already shown, such as a failure to save.
        if self.notices.isHidden():
            self.notices.say(NO_RECOVERY.format(state_dir()), error=False)

    def _take(self, path: Path) -> bool:
        wanted = is_study(path) and not path.is_dir()
        if wanted:
            self.open(path)
        return wanted

    def _may_close(self) -> bool:
        agreed = self._attempt(self._offer_to_save)
        if agreed:
            self.recovery.mark_discarded()
        return agreed

    def _offer_to_save(self) -> None:
        if self.session.modified and questions.wants_to_save(self._window, self.session.path):
            self.session.restore_own()
            self._save()

    def _save(self) -> None:
        # Ask for a file name, so that a lesson's settings never silently replace the user's.
        if self.session.path is None or self.session.overridden:
            self._save_as()
        else:
            self._write(self.session.path, self.session.gather())

    def _save_as(self) -> None:
        suggested = self.session.path or Path(f"study{SUFFIX}")
        if self.session.overridden:
            suggested = suggested.with_stem("lesson")
        path = questions.where_to_save(self._window, "Save the study", suggested)
        self._write(path, self.session.gather())

    def _write(self, path: Path, study: StudyFile) -> None:
        def write(progress: Progress) -> StudyFile:
            from rnca_gui.study_file.writing import write_study

            return write_study(path, study, progress)

        training = any(each.runner.status.busy for each in self._window.workspaces.values())
        self.session.mark_saved(wait_for(self._window, f"Saving {path.name}", write), path)
        remember(Source(str(path)))
        self.notices.hide()
        if training:
            self.notices.say_briefly(UNFINISHED)

    def _attempt(self, *steps: Callable[[], None]) -> bool:
        try:
            for step in steps:
                step()
        except Cancelled:
            return False
        except Exception as error:
            self.notices.say(explain(error))
            return False
        return True
