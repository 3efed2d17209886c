"""The fixture that guards Qt's state, on tests that misbehave in a process of their own."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

FAULTS = {
    "QApplication.exit()": "event loops that return at once",
    "qapp.postEvent(qapp, QEvent(QEvent.Type.Quit))": "event loops that return at once",
    "keep(QDialog()).open()": "a QDialog open",
    "keep(QMenu()).addAction('a'); kept[-1].popup(QPoint())": "a QMenu open",
    "qapp.setOverrideCursor(Qt.CursorShape.WaitCursor)": "an override cursor",
    "keep(QWidget()).grabMouse()": "the mouse grabbed",
    "keep(QWidget()).grabKeyboard()": "the keyboard grabbed",
    "QTest.mousePress(keep(QWidget()), Qt.MouseButton.RightButton)": "a mouse button held",
    "QLocale.setDefault(QLocale('fi_FI'))": "the locale changed",
    "qapp.setLayoutDirection(Qt.LayoutDirection.RightToLeft)": "the layout direction changed",
    "qapp.setQuitOnLastWindowClosed(False)": "quitting with the last window changed",
    "signal.signal(signal.SIGINT, print)": "the handler of Ctrl+C changed",
    "gc.disable()": "garbage collection changed",
    "looks.apply('dark', 1.5)": None,
    "qapp.clipboard().setText('a')": None,
    "QTest.keyPress(keep(QWidget()), 'a', Qt.KeyboardModifier.ShiftModifier)": None,
    "pass": None,
}
TESTS = f"""
import gc, signal, pytest
from PyQt6.QtCore import *
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import *
from rnca_gui.ui.widgets.theme import LIGHT, looks

kept = []

def keep(widget):
    kept.append(widget)
    return widget

@pytest.mark.parametrize("code", {list(FAULTS)!r})
def test_it(qapp, code):
    assert looks.theme == LIGHT and not qapp.clipboard().text() and not qapp.keyboardModifiers()
    exec(code)
"""


def test_only_the_test_that_leaves_a_bad_state_fails(tmp_path):
    (tmp_path / "test_bad.py").write_text(TESTS)
    report = tmp_path / "report.xml"
    command = [sys.executable, "-m", "pytest", "-p", "tests.ui.qt_state", f"--junitxml={report}"]
    root = Path(__file__).parents[2]
    subprocess.run([*command, tmp_path], cwd=root, capture_output=True, check=False)
    cases = ElementTree.parse(report).iter("testcase")
    for case, (code, fault) in zip(cases, FAULTS.items(), strict=True):
        expected = [] if fault is None else [f"The test left {fault}."]
        assert [problem.text for problem in case] == expected, code
