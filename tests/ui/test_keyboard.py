import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSplitter

from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from tests.ui import audit

Key = Qt.Key


@pytest.fixture
def workspace(qtbot, window, settle):
    made = window.workspace("benchmarks")
    made.load(BenchmarksSpec(tables=()))
    window.show_workspace("benchmarks")
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    settle(made)
    return made


def test_tab_goes_from_the_settings_to_the_panels_to_the_bottom_bar(qtbot, window, workspace):
    window.tabs.setFocus()
    stops = audit.tab_stops(window)
    parts = (workspace.controls["seed"].field, workspace.numbers.tabs, workspace.transport.play)
    assert [each for each in stops if each in parts] == list(parts)
    workspace.transport.play.setFocus()
    qtbot.keyClick(workspace.transport.play, Key.Key_Backtab)
    assert workspace.transport.restart.hasFocus()


def test_enter_presses_a_button_and_its_neighbour_inherits_the_focus(qtbot, window, workspace):
    workspace.banner.say("A message.", {"Mend": int})
    dismiss = next(each for each in audit.tab_stops(window) if each.accessibleName() == "Dismiss")
    dismiss.setFocus()
    qtbot.keyClick(dismiss, Key.Key_Return)
    assert workspace.banner.isHidden()
    assert window.focusWidget().accessibleName() == "Enlarge Test error"


def test_the_arrows_move_a_divider(qtbot, workspace):
    splitter = workspace.findChild(QSplitter, "benchmarks")
    upper, lower = splitter.sizes()
    qtbot.keyClick(splitter.handle(1), Key.Key_Up)
    assert splitter.sizes() == [upper - 20, lower + 20]
