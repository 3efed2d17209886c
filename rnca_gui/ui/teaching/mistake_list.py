"""Shows the mistakes of a lesson file: the first few in the banner, and all of them on request."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit

from rnca_gui.files.lesson.reading import LessonError
from rnca_gui.ui.shell.window import Window
from rnca_gui.ui.widgets.layouts import column
from rnca_gui.ui.widgets.text import describe
from rnca_gui.ui.widgets.theme import scaled

MOST_IN_THE_BANNER = 6


def report_mistakes(window: Window, error: LessonError, again: Callable[[], None] | None) -> None:
    lines = error.lines[:MOST_IN_THE_BANNER]
    offers = {"Open it again": again} if again else {}

    def list_all() -> None:
        report_mistakes(window, error, again)
        _dialog(window, error).show()

    if more := len(error.lines) - len(lines):
        lines.append(f"And {more} more.")
        offers[f"List all {len(error.lines)}"] = list_all
    window.current.banner.say("\n".join(lines), offers)


def _dialog(window: Window, error: LessonError) -> QDialog:
    dialog, text = QDialog(window), QPlainTextEdit("\n\n".join(error.lines))
    dialog.setWindowTitle("Mistakes in the lesson")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text.setReadOnly(True)
    describe(text, "Mistakes", "")
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column((text, 1), buttons, margin=12))
    dialog.resize(scaled(640), scaled(400))
    return dialog
