"""A seeded user who clicks, drags and types at random in the real window, while it trains.

A timer takes each action, so the driver carries on inside dialogs and menus.
"""

import faulthandler
import random
import sys
import threading
import time
import traceback
from collections import Counter, deque
from contextlib import ExitStack
from dataclasses import fields
from unittest.mock import patch

from PyQt6.QtCore import (
    QEvent,
    QEventLoop,
    QMimeData,
    QObject,
    QPoint,
    QPointF,
    Qt,
    QTimer,
    QUrl,
    pyqtSlot,
)
from PyQt6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent, QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
)

from rnca_gui.data.source import Source
from rnca_gui.files.lesson.reading import LECTURE
from rnca_gui.methods.threads import THREADS
from rnca_gui.studies.panels import PANELS
from rnca_gui.ui.boundaries.maps import MapView
from rnca_gui.ui.boundaries.warp_view import WarpView
from rnca_gui.ui.documents import documents
from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.faces.cards import Cards
from rnca_gui.ui.faces.scatter import Scatter
from rnca_gui.ui.importing.eye_editor import EyeEditor
from rnca_gui.ui.plots.plot_view import HandleView
from rnca_gui.ui.shell.features import build_window
from rnca_gui.ui.teaching.lessons import Lessons
from rnca_gui.ui.teaching.marks_dialog import MarksDialog
from rnca_gui.ui.teaching.step_dialog import StepDialog
from rnca_gui.ui.teaching.step_view import AnswerBox
from rnca_gui.ui.teaching.student import NameDialog
from rnca_gui.ui.widgets import banner
from rnca_gui.ui.widgets.lambda_slider import LambdaSlider
from rnca_gui.ui.widgets.transport import Transport
from tests.ui.at_rest import compare_with_fresh, has_arrived
from tests.ui.lesson_rule import LessonRule
from tests.ui.random_files import FOLDERS, count_written, files_for, write_files
from tests.ui.work_rule import WorkRule

Key, Button, Modifier = Qt.Key, Qt.MouseButton, Qt.KeyboardModifier
KEYS = [
    Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down, Key.Key_Return, Key.Key_Escape,
    Key.Key_Home, Key.Key_Delete, Key.Key_Plus, Key.Key_Minus, Key.Key_Tab, Key.Key_Space,
    Key.Key_A, Key.Key_R, Key.Key_S, Key.Key_Backspace, Key.Key_Menu, Key.Key_PageDown,
    Key.Key_PageUp,
]  # fmt: skip
TEXTS = [
    "0", "2", "1/3", "9", "1e-4", "1e9", "-1", "auto", "", "s1", "yes", "<b>x", "3, 12", "20, 9",
    "glasses = yes",
]  # fmt: skip
PROSE = ["Why?", "$p_i$ is {lam}", "$\\frac{1}$", "**a** $5 {x}", "=1+1", "<b>x", "- a"]
NAMES = ["Ada", "Ada", "ada ", "Bo 17", "<b>x", "=1+1", "a/b"]
TEACHING = [
    "Next step", "Next step", "Previous step", "Save a hand-in…", "Save a hand-in…",
    "Mark hand-ins…", "Mark hand-ins…", "Edit this step…", "Add this view as a step…",
]  # fmt: skip
# Each leads to actions of its own, so they come up more often than other entries.
OPENING = ["Learned metric, refitted on all data…"] * 3 + ["Begin the lecture", "Manual"]
METHODS = [
    "sklearn.decomposition:FastICA",
    "sklearn.naive_bayes:GaussianNB",
    "json:JSONDecoder",
    "ridge",
    "lasso",
    "",
]
USABLE = (
    QAbstractButton, QComboBox, QAbstractSlider, QAbstractSpinBox, QLineEdit, QTabBar,
    QAbstractScrollArea, LambdaSlider, Scatter, MapView, WarpView, HandleView, EyeEditor,
)  # fmt: skip
# How many chances these have for each one of another widget.
FAVOURED = {
    LambdaSlider: 6, MapView: 4, HandleView: 4, Scatter: 2, Cards: 6, QTabBar: 4,
    AnswerBox: 30,
}  # fmt: skip
# The chance that an action in one of these dialogs fills in its name and accepts it.
FINISHING = {StepDialog: 0.08, NameDialog: 0.5}
# How many more chances a widget has before its first use. They fall with each use.
NOVELTY = 8
# What a change of these settings is counted as.
EFFECTS = {
    "changes of λ": ("lam", "logistic_lam"),
    "changes of data": ("train", "test", "task", "source", "tables"),
    "moves of the two weights": ("weight_point",),
    "cross-validations": ("validate",),
    "choices of λ by validation": ("choose",),
    "paintings": ("edits",),
    "corrections": ("corrections",),
}
STEP_EFFECTS = ("steps added", "steps changed or removed")
# Seconds after which one action or check has frozen the window, and the process is ended.
FROZEN = 900


class Links(QObject):
    @pyqtSlot(QUrl)
    def take(self, _):
        """In place of the system's browser."""


class RandomDriver:
    # Seconds without news after which a run or a closing thread counts as hung.
    patience = 90

    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.faults, self.recent = [], []
        # The actions by their kind, and what came of them.
        self.counts, self.effects = Counter(), Counter(dict.fromkeys(STEP_EFFECTS, 0))
        # How often each widget, command, setting and panel was reached, by its kind and name.
        self.reached = Counter()
        self.window, self._links = None, Links()
        # The statuses that the user's own Cancel left.
        self._stops = deque(maxlen=20)
        self._threads_before = set(threading.enumerate())
        write_files(folder)

    def __enter__(self):
        self._patches = ExitStack()

        def replace(*what):
            self._patches.enter_context(patch.object(*what))

        replace(sys, "excepthook", lambda _, error, __: self.print_exception(error))
        replace(threading, "excepthook", lambda it: self.print_exception(it.exc_value))
        # The window prints a traceback for each failure that is not the user's.
        replace(banner, "traceback", self)
        # No other program is started to show an export, or a link in the manual.
        for scheme in ("file", "http", "https"):
            QDesktopServices.setUrlHandler(scheme, self._links.take)
            self._patches.callback(QDesktopServices.unsetUrlHandler, scheme)
        stop, stops, wants_to_save = Transport.stop, self._stops, documents.wants_to_save

        def noted_stop(transport):
            stop(transport)
            stops.append(transport._runner.status)

        def noted_answer(parent, document):
            answer = wants_to_save(parent, document)
            self.work_rule.note_answer(document)
            return answer

        replace(Transport, "stop", noted_stop)
        replace(documents, "wants_to_save", noted_answer)
        return self

    def __exit__(self, *_):
        try:
            if self.window is not None:
                self._destroy()
        finally:
            faulthandler.cancel_dump_traceback_later()
            self._patches.close()
        self.effects.update(count_written(self.folder))

    def print_exception(self, error):
        self.faults.append("".join(traceback.format_exception(error)) + f"after {self.recent[-6:]}")
        print(self.faults[-1], file=sys.stderr)

    def unreached(self, kind):
        """Of "command", "setting" or "panel": those that were there, but never used or seen."""
        return sorted(name for (its, name), n in self.reached.items() if its == kind and not n)

    def open(self):
        self.window = window = build_window()
        window.workspace_built.connect(self._count_changes)
        faces, tables = window.workspace("faces"), window.workspace("benchmarks")
        faces.load(faces.spec.replace(size=12, n_components=self.random.choice([2, 2, 4])))
        tables.load(tables.spec.replace(tables=(Source("sample:heart_statlog"),), splits=1))
        window.resize(1366, 740)
        window.show_workspace(self.random.choice(["faces", "boundaries"]))
        window.show()
        self.lesson_rule, self.work_rule = LessonRule(window), WorkRule(window)

    def act(self, count):
        """Take `count` actions, then leave whatever dialog is open."""
        loop, left = QEventLoop(), count

        def tick():
            nonlocal left
            if (left <= 0 or not self.window.isVisible()) and self._on_top() is None:
                loop.quit()
                return
            left -= 1
            self._watch_for_freezing()
            QTimer.singleShot(self.random.choice([1, 1, 5, 20, 60]), tick)
            try:
                self.lesson_rule.check()
                self.work_rule.check()
            except AssertionError as broken:
                # Without an action, an open dialog would never be left.
                self.print_exception(broken)
            if left < 0:
                self._on_top().close()
            else:
                self._one_action()

        QTimer.singleShot(0, tick)
        loop.exec()

    def check_at_rest(self):
        """The screen must show what a fresh run of the same Spec gives."""
        window = self.window
        if window.isFullScreen():
            QTest.keyClick(window, Key.Key_Escape)
        for action in window.actions():
            if action.isChecked() and "back and forth" in action.text():
                action.trigger()
        workspace, name = window.current, window.current.kind.name
        workspace.runner.set_paused(False)
        workspace.transport.slow.setChecked(False)
        workspace.set_spec(_affordable(name, workspace.spec))
        # Only a run that the user stopped is started again: that would also mend a stale screen.
        if any(workspace.runner.status is status for status in self._stops):
            workspace.run()
        self._wait(lambda: has_arrived(workspace), f"{name} to show {workspace.spec}")
        self._watch_for_freezing()
        self.effects["views compared"] += compare_with_fresh(workspace)
        self.effects[f"checks of {name}"] += 1

    def close(self):
        """Close in the middle of training, and answer the window's questions at random."""
        while self.window.isVisible():
            self.window.current.run(restart=True)
            QTimer.singleShot(0, self.window.close)
            # Enough to leave an export, and to save a lesson and a study.
            self.act(10)
        try:
            self.work_rule.check()
        finally:
            self._destroy()
        self.effects["closings"] += 1

    def _destroy(self):
        """No thread of the window may be left."""
        window, self.window = self.window, None
        self.effects["lessons begun"] += self.lesson_rule.lessons
        self.effects["returns from a lesson"] += self.lesson_rule.returns
        self.effects["saved studies read back"] += self.work_rule.files_read
        self.effects["students' work read back"] += self.work_rule.answers_read
        window.close_guards.clear()
        if window.isVisible():
            window.close()
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self._wait(lambda: not self._new_threads(), "the threads to end")

    def _new_threads(self):
        started = set(threading.enumerate()) - self._threads_before
        # The pair kernel's pool belongs to the process, but must keep to its size.
        pool = [thread for thread in started if thread.name.startswith("rnca-pool")]
        return started.difference(pool[: max(THREADS - 1, 1)])

    def _count_changes(self, workspace):
        def count():
            nonlocal old
            for effect, names in EFFECTS.items():
                pairs = ((getattr(old, n, None), getattr(workspace.spec, n, None)) for n in names)
                self.effects[effect] += any(was != now for was, now in pairs)
            for field in fields(old):
                changed = getattr(old, field.name) != getattr(workspace.spec, field.name)
                self.reached["setting", f"{workspace.kind.name} {field.name}"] += changed
            old = workspace.spec

        old = workspace.spec
        workspace.spec_changed.connect(count)

    def _watch_for_freezing(self):
        faulthandler.dump_traceback_later(FROZEN, exit=True, file=sys.__stderr__)

    def _wait(self, condition, what):
        loop, seen = QEventLoop(), object()
        self._watch_for_freezing()
        while not condition():
            status = self.window and self.window.current.runner.status
            if status is not seen:
                seen, deadline = status, time.monotonic() + self.patience
            assert time.monotonic() < deadline, f"waited in vain for {what}: {self._new_threads()}"
            QTimer.singleShot(10, loop.quit)
            loop.exec()

    def _on_top(self):
        return QApplication.activePopupWidget() or QApplication.activeModalWidget()

    def _note(self, kind, detail):
        self.counts[kind] += 1
        self.effects["actions during training"] += self.window.current.runner.status.busy
        self.effects["actions on the marks"] += isinstance(self._on_top(), MarksDialog)
        self.effects["actions in the step editor"] += isinstance(self._on_top(), StepDialog)
        self.effects["actions in the manual"] += "Manual" in detail and kind != "command"
        lesson = Documents.of(self.window).lesson
        self.effects["actions in the lecture"] += lesson is not None and lesson.name == LECTURE.name
        self.effects["answers written"] += kind == "writing" and self._on_top() is None
        self.effects["undos"] += detail == "&Undo"
        self.recent = [*self.recent[-20:], f"{kind} {detail}"]
        workspace = self.window.current
        self.effects["actions on the stage"] += workspace.stage.active
        self.effects["actions with the details"] += workspace.details.isChecked()
        self.effects["actions while presenting"] += self.window.isFullScreen()
        panels = workspace.panels()
        for key in PANELS[workspace.kind.name].keys() & panels.keys():
            shown = panels[key].page(key).isVisible()
            self.reached["panel", f"{workspace.kind.name} {key}"] += shown

    def _pick(self, kind, things, name, weight=lambda _: 1):
        """Prefers what has been used least, so that rare controls are reached too."""
        for each in things:
            self.reached[kind, name(each)] += 0
        weights = [weight(it) + NOVELTY / (1 + self.reached[kind, name(it)]) for it in things]
        [chosen] = self.random.choices(things, weights)
        self.reached[kind, name(chosen)] += 1
        return chosen

    def _command(self):
        """An entry of the window's menus. It may be in one of their submenus."""
        self._open_menus()
        actions = [a for a in self.window.actions() if a.text() and "Quit" not in a.text()]
        for each in actions:
            self.reached["command", each.text().replace("&", "")] += 0
        actions += [a for m in self.window.menus.values() for a in m.actions() if a.menu()]
        action = self._pick(
            "command",
            [each for each in actions if each.isEnabled()],
            lambda each: each.text().replace("&", ""),
            lambda each: 5 if each.text() in ("&Undo", "&Redo") or each.menu() else 1,
        )
        while menu := action.menu():
            menu.aboutToShow.emit()
            if not (entries := [a for a in menu.actions() if a.text() and a.isEnabled()]):
                return
            action = self.random.choice(entries)
        self._note("command", action.text())
        action.trigger()
        # The next change would leave nothing to redo.
        if action.text() == "&Undo" and self.random.random() < 0.4:
            self.reached["command", "Redo"] += 1
            self._note("command", "&Redo")
            next(each for each in actions if each.text() == "&Redo").trigger()

    def _drop(self):
        path = self.random.choice([*files_for("drop", self.folder), self.folder / "people"])
        self._note("drop", path.name)
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        rest = Qt.DropAction.CopyAction, data, Button.LeftButton, Modifier.NoModifier
        QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(5, 5), *rest))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(5, 5), *rest))

    def _correct(self):
        """A correction takes three steps in a row, which chance alone seldom gives."""
        if scatters := [each for each in self.window.findChildren(Scatter) if each.isVisible()]:
            self._note("command", "correct a sample")
            scatter = self.random.choice(scatters)
            for key in (*self.random.choices(KEYS[:4], k=3), Key.Key_Return):
                QTest.keyClick(scatter, key)
            next(each for each in self.window.actions() if "Relabel or" in each.text()).trigger()

    def _is_in_homework(self):
        lesson = Documents.of(self.window).lesson
        return lesson is not None and lesson.name == "week.toml"

    def _teach(self):
        """Chance alone seldom sets homework, does it and marks it, or edits a lesson's step."""
        if not self._is_in_homework():
            self._note("command", "homework")
            self.window.findChild(Lessons).guide.open(self.folder / "week.toml")
            return
        self._choose_entry(self.random.choice(TEACHING))

    def _choose_entry(self, words):
        self._open_menus()
        [action] = [it for it in self.window.actions() if it.text().replace("&", "") == words]
        if action.isEnabled():
            self._note("command", words)
            self.reached["command", words] += 1
            action.trigger()

    def _open_menus(self):
        """Some entries are enabled only as their menu opens."""
        for menu in self.window.menus.values():
            menu.aboutToShow.emit()

    def _finish(self, dialog):
        """These dialogs do nothing without a name, and chance would close them first."""
        self._note("dialog finished", dialog.windowTitle())
        field = dialog.form.title if isinstance(dialog, StepDialog) else dialog.name
        field.selectAll()
        QTest.keyClicks(field, self.random.choice(NAMES))
        QTest.keyClick(field, Key.Key_Return)

    def _count_step(self, dialog):
        effect = STEP_EFFECTS[dialog.remove.isVisible()]
        if not dialog.property("counted"):
            dialog.setProperty("counted", True)
            dialog.accepted.connect(lambda: self.effects.update([effect]))

    def _click_on(self):
        """A lecturer's clicker, wherever the focus is."""
        key = self.random.choice([Key.Key_PageDown, Key.Key_PageDown, Key.Key_PageUp])
        self._note("clicker", key.name)
        QTest.keyClick(self.window.focusWidget() or self.window, key)

    def _one_action(self):
        choice, chance, top = self.random.choice, self.random.random, self._on_top()
        if top is None and not self.window.isActiveWindow():
            # Off screen, nothing gives the window its shortcuts back after a dialog.
            self.window.activateWindow()
        if isinstance(top, StepDialog):
            self._count_step(top)
        manual = next((it for it in self.window.findChildren(QDialog) if it.isVisible()), None)
        if isinstance(top, QFileDialog):
            self._answer(top)
        elif top is not None and top is QApplication.activePopupWidget():
            self._note("menu", "")
            for _ in range(self.random.randrange(max(6, len(top.actions()) + 1))):
                QTest.keyClick(top.focusWidget() or top, Key.Key_Down)
            key = choice([Key.Key_Return, Key.Key_Return, Key.Key_Escape])
            QTest.keyClick(top.focusWidget() or top, key)
        elif top is None and manual is not None and chance() < 0.1:
            # It is not modal, and would stay for the rest of the window's life.
            self._note("dialog closed", manual.windowTitle())
            manual.close()
        elif top is None and chance() < 0.15:
            self._command()
        elif top is None and self.window.current.stage.active and chance() < 0.2:
            # The stage hides the settings and the tabs, so it must not take most of the actions.
            self._note("key", "Escape")
            QTest.keyClick(self.window.focusWidget() or self.window, Key.Key_Escape)
        elif top is None and Documents.of(self.window).lesson and chance() < 0.1:
            self._click_on()
        elif top is None and chance() < 0.01:
            self._drop()
        elif top is None and chance() < 0.02:
            self._choose_entry(choice(OPENING))
        elif top is None and self.window.current.kind.name == "faces" and chance() < 0.03:
            self._correct()
        elif top is None and chance() < (0.2 if self._is_in_homework() else 0.01):
            self._teach()
        elif isinstance(top, StepDialog | NameDialog) and chance() < FINISHING[type(top)]:
            self._finish(top)
        elif top is not None and chance() < (0.03 if isinstance(top, StepDialog) else 0.1):
            self._note("dialog closed", top.windowTitle())
            top.close()
        else:
            widgets = [
                each
                for each in (top or self.window).findChildren(USABLE)
                if each.isVisible() and each.isEnabled()
                if not isinstance(each, QScrollBar)
            ]
            if widgets:
                self._use(self._pick("widget", widgets, _name, lambda w: FAVOURED.get(type(w), 1)))

    def _answer(self, dialog):
        """Every path lies in the driver's own folder. Data that is read is never written over."""
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            names = ["exports1", "exports2"] if "Export" in dialog.windowTitle() else FOLDERS
            if "hand-ins" in dialog.windowTitle():
                names = ["class", "class", ".", "empty"]
            path = self.folder / self.random.choice(names)
            path.mkdir(exist_ok=True)
        elif dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            offered = (dialog.selectedFiles() or [""])[0].rpartition(".")[2][:6]
            path = self.folder / f"saved{self.random.randrange(9)}.{offered or 'rnca'}"
        else:
            path = self.random.choice(files_for(dialog.windowTitle(), self.folder))
        self._note("file", path.name)
        if self.random.random() < 0.2:
            dialog.close()
        else:
            name = dialog.findChild(QLineEdit, "fileNameEdit")
            name.setText(str(path))
            QTest.keyClick(name, Key.Key_Return)

    def _use(self, widget):
        choice, name = self.random.choice, _name(widget)
        self.effects["uses of a scatter"] += isinstance(widget, Scatter)
        if isinstance(widget, QAbstractButton):
            self._note("button", name)
            QTest.mouseClick(widget, Button.LeftButton, pos=QPoint(8, widget.height() // 2))
        elif isinstance(widget, QComboBox | QAbstractSpinBox):
            self._note("choice", name)
            QTest.keyClick(widget, choice([Key.Key_Up, Key.Key_Down]))
        elif isinstance(widget, QLineEdit):
            text = choice(METHODS if "method" in name.lower() else TEXTS)
            self._note("typing", f"{name} {text!r}")
            widget.selectAll()
            QTest.keyClicks(widget, text)
            QTest.keyClick(widget, Key.Key_Return)
        elif isinstance(widget, QPlainTextEdit) and self.random.random() < 0.7:
            text = choice(PROSE)
            self._note("writing", f"{name} {text!r}")
            QTest.keyClicks(widget, text)
        elif self.random.random() < 0.25:
            self._note("key", f"{name} {(key := choice(KEYS)).name}")
            QTest.keyClick(
                widget, key, choice([Modifier.NoModifier] * 3 + [Modifier.ShiftModifier])
            )
        else:
            self._point(
                widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget, name
            )

    def _point(self, widget, name):
        def somewhere():
            return QPoint(*(self.random.randint(1, max(1, side)) for side in size))

        size = widget.width() - 1, widget.height() - 1
        gesture = self.random.choice(["click", "click", "drag", "drag", "hover", "wheel", "double"])
        held = self.random.choice([Modifier.NoModifier] * 2 + [Modifier.ShiftModifier])
        self._note(gesture, name)
        start = somewhere()
        if gesture == "click":
            QTest.mouseClick(widget, Button.LeftButton, held, start)
        elif gesture == "double":
            QTest.mouseDClick(widget, Button.LeftButton, held, start)
            # QTest's double click sends no release.
            QTest.mouseRelease(widget, Button.LeftButton, held, start)
        elif gesture == "hover":
            QTest.mouseMove(widget, start)
        elif gesture == "wheel":
            turn, place = QPoint(0, self.random.choice([-360, 120, 360])), QPointF(start)
            rest = Button.NoButton, held, Qt.ScrollPhase.NoScrollPhase, False
            QApplication.sendEvent(widget, QWheelEvent(place, place, QPoint(), turn, *rest))
        else:
            QTest.mousePress(widget, Button.LeftButton, held, start)
            for _ in range(3):
                QTest.mouseMove(widget, end := somewhere())
            QTest.mouseRelease(widget, Button.LeftButton, held, end)


def _name(widget):
    return widget.accessibleName() or type(widget).__name__


def _affordable(name, spec):
    """A check trains twice. What would take minutes is acted on, but cut down to be checked."""
    if name == "benchmarks":
        return spec.replace(tables=spec.tables[-1:], splits=1)
    if name == "boundaries":
        return spec.replace(
            size=spec.size and min(spec.size, 400), resamples=min(spec.resamples, 2)
        )
    return spec.replace(repeats=min(spec.repeats, 2), resamples=min(spec.resamples, 2))


def drive(seed, folder, actions, per_check=100, checks_per_window=5):
    """Returns the driver, with its `faults`, `counts` and `effects`."""
    with RandomDriver(seed, folder) as driver:
        for number in range(actions // per_check):
            if driver.window is None:
                driver.open()
            driver.act(per_check)
            try:
                if (number + 1) % checks_per_window:
                    driver.check_at_rest()
                else:
                    driver.close()
            except AssertionError as difference:
                driver.print_exception(difference)
    return driver
