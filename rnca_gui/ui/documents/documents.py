"""New, Open and Save, and the questions that they ask."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QLocale, QObject
from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QFileDialog, QWidget

from rnca_gui.checkpoint import Cancelled
from rnca_gui.data.dataset import Origin
from rnca_gui.data.source import Source, title_of
from rnca_gui.errors import UserError
from rnca_gui.files.study import SUFFIX, ChangedOnDisk, is_study, revision_of
from rnca_gui.files.study.contents import SavedLesson, StudyFile
from rnca_gui.paths import state_dir
from rnca_gui.studies.examples import opening_specs
from rnca_gui.ui.documents.recovery import Recovery, RecoveryFile
from rnca_gui.ui.documents.session import Document, Session
from rnca_gui.ui.shell.opening import remember
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.asking import Role, ask, save_path
from rnca_gui.ui.widgets.background import wait_for
from rnca_gui.ui.widgets.banner import Offers, explain
from rnca_gui.ui.widgets.data_files import choose_data_file
from rnca_gui.ui.widgets.signals import Signal

if TYPE_CHECKING:
    from rnca_gui.files.study.packing import Pack
    from rnca_gui.files.study.writing import Saved

SI_UNITS = QLocale.DataSizeFormat.DataSizeSIFormat
UNFINISHED = "Saved. What was not trained yet is trained when the study is opened."
READ_AGAIN = "Run ▸ Restart reads the new data now."
CHANGED_SINCE = "{} has changed since these settings were in use, so the numbers may differ."
BEHIND = "{} is the study that you had open before the lesson. Choose another name."
NO_RECOVERY = "Nothing can be written to {}, so a crash would lose unsaved changes."


class Documents(QObject):
    """Each command returns whether it was carried out, and says why if it failed."""

    # A study was opened that holds this SavedLesson.
    lesson_opened = Signal(object)

    def __init__(self, window: Window) -> None:
        super().__init__(window)  # type: ignore[arg-type, unused-ignore]
        self._window = window
        self.session = Session(window)
        self.notices = window.notices
        # The lesson that is being taken. Whoever shows lessons keeps it up to date.
        self.lesson: SavedLesson | None = None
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
        opened = self._attempt(self._offer_to_save, partial(self.load, path, workspace))
        if opened and self.session.lesson is not None:
            self.lesson_opened.emit(self.session.lesson)
        return opened

    def save(self) -> bool:
        return self._attempt(partial(self._save, self.session.document))

    def save_as(self) -> bool:
        return self._attempt(partial(self._save, self.session.document, anew=True))

    def save_for_class(self) -> bool:
        def save() -> None:
            document = self.session.document
            study = self.session.gather(document)
            suggested = document.path or Path(f"class{SUFFIX}")
            if document.path is not None and not study.embedded:
                suggested = suggested.with_stem(f"{suggested.stem} (class)")
            lesson, views = self.lesson or self.session.lesson, self.session.views
            study = replace(study, embedded=True, views=views, lesson=lesson)
            packs = self._agree_on_data(document, study, again=True)
            path = where_to_save(self._window, "Save for a class", suggested)
            path = self._write(document, path, study, packs)
            size: str = QLocale.c().formattedDataSize(path.stat().st_size, 1, SI_UNITS)
            held = f", its view and the lesson {lesson.name}" if lesson else " and its view"
            self.notices.say_briefly(f"{path.name} ({size}) holds the study with its data{held}.")

        return self._attempt(save)

    def may_replace_settings(self) -> bool:
        """Offer to save what was changed in the document on screen."""
        return self._attempt(partial(self._offer_to_save, self.session.document))

    def go_back(self) -> bool:
        """To the study that waits behind a lesson."""
        return self.may_replace_settings() and self._attempt(self.session.go_back)

    def load(self, path: Path, workspace: str | None = None, *, ask: bool = True) -> None:
        """Open a study in place of this one. Raises UserError or Cancelled if it is not opened."""
        path = path.absolute()

        def read() -> StudyFile:
            from rnca_gui.files.study.opening import read_study

            return read_study(path)

        waiting = partial(wait_for, self._window, f"Opening {path.name}")
        revision = revision_of(path)
        saved = study = waiting(read)
        from rnca_gui.files.study import opening

        study = waiting(partial(opening.found_near, study, [path]))
        left_out: set[str] = set()
        while ask and (lost := {each.path for each in opening.missing(study)} - left_out):
            old = min(lost)
            folder = study.stamps[old].folder if old in study.stamps else not Path(old).suffix
            new = where_is(self._window, Path(old), folder, path.parent)
            if new is None:
                left_out.add(old)
            else:
                # Look for the other missing data sets here too, since they often move together.
                study = waiting(partial(opening.found_near, opening.moved(study, old, new), [new]))
        has_moved = study.specs != saved.specs
        study, warnings = waiting(partial(opening.checked, study))
        # Bringing a study up to date is no change that the user must save.
        saved = saved if has_moved else study
        study = replace(study, workspace=workspace or study.workspace)
        self.session.open(Document(study, saved, path, revision))
        if ask:
            remember(Source(str(path)))
        self.notices.hide()
        if warnings:
            self.notices.say("\n".join(warnings))

    def offer_recovery(self) -> None:
        abandoned = self.recovery.find_abandoned()
        if abandoned is None:
            return

        def discard() -> None:
            abandoned.discard()
            self.offer_recovery()

        offers: Offers = {"Recover": partial(self._recover, abandoned), "Discard": discard}
        self.notices.say(abandoned.words, offers, error=False)

    def _recover(self, abandoned: RecoveryFile) -> None:
        """Reapply the changes on top of the saved file, so that Undo can revert them."""
        try:
            study, warnings = wait_for(self._window, "Recovering", abandoned.take_study)
        except Cancelled:
            self.offer_recovery()
            return
        except (OSError, UserError) as error:
            self.notices.say(explain(error))
            return
        if not self._attempt(self._offer_to_save):
            self.offer_recovery()
            return
        if abandoned.origin is None or not self._attempt(partial(self.load, abandoned.origin)):
            self.session.begin(StudyFile(study.workspace))
        elif abandoned.revision is not None:
            # These are changes to the file as it was then. It may have been saved again since.
            self.session.document.revision = abandoned.revision
        for name, spec in self.session.specs.items():
            if spec != study.spec(name):
                self._window.workspace(name).set_spec(study.spec(name))
        self._window.show_workspace(study.workspace)
        self.recovery.save()
        abandoned.discard()
        self._attempt(partial(self._warn_of_changes, abandoned.read, warnings))
        if self.notices.isHidden():
            self.offer_recovery()

    def _warn_of_changes(self, origins: Sequence[Origin], warnings: list[str]) -> None:
        def find() -> set[str]:
            from rnca_gui.files.study.stamps import has_changed

            return {title_of(each.source) for each in origins if has_changed(each)}

        titles = wait_for(self._window, "Checking the data", find) if origins else set()
        if warnings or titles:
            self.notices.say("\n".join([*warnings, *map(CHANGED_SINCE.format, sorted(titles))]))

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

    def _offer_to_save(self, *documents: Document) -> None:
        """By default every open document, beginning with the one on screen."""
        session = self.session
        declined: dict[Document, object] = {}

        def is_undecided(document: Document) -> bool:
            specs = session.settings(document).specs
            return session.is_modified(document) and declined.get(document) != specs

        # Questions and saves take time, so all are looked at again after each.
        while undecided := list(filter(is_undecided, documents or reversed(session.documents))):
            document = undecided[0]
            if wants_to_save(self._window, document):
                self._save(document)
            else:
                declined[document] = session.settings(document).specs

    def _save(self, document: Document, anew: bool = False) -> None:
        """Asks where, if it has no file or is saved `anew`."""
        path = document.path
        if document.lesson is not None:
            path = where_to_save(
                self._window, "Save the lesson's settings", Path(f"lesson{SUFFIX}")
            )
        elif path is None or anew:
            path = where_to_save(self._window, "Save the study", path or Path(f"study{SUFFIX}"))
        study = self.session.gather(document)
        self._write(document, path, study, self._agree_on_data(document, study))

    def _agree_on_data(
        self, document: Document, study: StudyFile, *, again: bool = False
    ) -> list["Pack"]:
        """What is to be embedded. In a file for a class, the user sees whatever is new in it."""

        def choose() -> list["Pack"]:
            from rnca_gui.files.study.packing import plan

            return plan(study, again=again)

        packs = wait_for(self._window, "Reading the data", choose)
        listed = [pack.describe() for pack in packs]
        if listed and study.embedded and (again or not document.agreed.issuperset(listed)):
            agree_to_embed(self._window, listed)
            document.agreed.update(listed)
        return packs

    def _write(
        self, document: Document, path: Path, study: StudyFile, packs: Sequence["Pack"]
    ) -> Path:
        """Returns where it was saved."""

        def write(path: Path, replaces: str) -> "Saved":
            from rnca_gui.files.study.writing import write_study

            return write_study(path, study, replaces=replaces, packs=packs)

        training = any(each.runner.status.busy for each in self._window.workspaces.values())
        replaces = self._expected_at(document, path)
        while True:
            try:
                saved = wait_for(
                    self._window, f"Saving {path.name}", partial(write, path, replaces)
                )
                break
            except ChangedOnDisk:
                replaces = revision_of(path)
                if wants_another_name(self._window, path):
                    suggested = path.with_stem(f"{path.stem} (copy)")
                    path = where_to_save(self._window, "Save the study", suggested)
                    replaces = self._expected_at(document, path)
        if document.lesson is not None and self.lesson is not None:
            # The lesson goes on, and its later steps must not reach this file.
            self.session.mark_copied(document, saved.study)
        else:
            self.session.mark_saved(document, saved.study, path, saved.revision)
        remember(Source(str(path)))
        self.notices.hide()
        if saved.warnings:
            self.notices.say("\n".join([*saved.warnings, READ_AGAIN]))
        elif training:
            self.notices.say_briefly(UNFINISHED)
        return path

    def _expected_at(self, document: Document, path: Path) -> str:
        """The revision that may be replaced. The file dialog has asked about any other file."""
        for each in self.session.documents:
            if each.path is not None and os.path.realpath(each.path) == os.path.realpath(path):
                if each is not document:
                    raise UserError(BEHIND.format(path.name))
                return document.revision
        return revision_of(path)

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


def wants_to_save(parent: QWidget, document: Document) -> bool:
    """Ask whether to save. Like the other dialogs here, it raises Cancelled on Cancel."""
    answers = {"&Save": Role.AcceptRole, "&Don’t save": Role.DestructiveRole}
    if document.lesson is not None:
        what = "your changes to the lesson's settings"
    elif document.path is not None:
        what = f"the changes to {document.path.name}"
    else:
        what = "this study"
    text = f"Save {what}?\n\nIf you don’t, the settings that you changed are lost."
    return _ask(parent, "Unsaved changes", text, answers) == 0


def agree_to_embed(parent: QWidget, data: Sequence[str]) -> None:
    paragraphs = [
        "Whoever gets the file gets this data:",
        *data,
        "No other file goes in. Share only data that you are allowed to.",
    ]
    _ask(parent, "Data in the file", "\n\n".join(paragraphs), {"&Continue": Role.AcceptRole})


def wants_another_name(parent: QWidget, path: Path) -> bool:
    """Ask what to do about a file that someone else has written. False means replace it."""
    answers = {"Save under &another name…": Role.AcceptRole, "&Replace": Role.DestructiveRole}
    text = (
        f"Another window or program has written {path.name} in the meantime.\n\n"
        "If you replace it, what was saved there is lost."
    )
    return _ask(parent, "The file has changed", text, answers) == 0


def where_to_save(parent: QWidget, title: str, suggested: Path) -> Path:
    path = save_path(parent, title, suggested, {SUFFIX: "Studies"}, "study_folder")
    if path is None:
        raise Cancelled
    return path


def where_is(parent: QWidget, lost: Path, folder: bool, start: Path) -> Path | None:
    """The new place of data that has moved; None to open the study without it."""
    kind = "folder" if folder else "file"
    text = f"This study uses the {kind} {lost.name}, which is no longer at\n\n{lost}"
    answers = {"&Locate…": Role.AcceptRole, "Open &without it": Role.DestructiveRole}
    title = f"Locate {lost.name}"
    while _ask(parent, "Data has moved", text, answers) == 0:
        if folder:
            chosen = QFileDialog.getExistingDirectory(parent, title, str(start))
        else:
            chosen = choose_data_file(parent, title, str(start), ".zip")
        if chosen:
            return Path(chosen)
    return None


def _ask(parent: QWidget, title: str, text: str, answers: dict[str, Role]) -> int:
    answer = ask(parent, title, text, answers)
    if answer is None:
        raise Cancelled
    return answer
