"""Edit ▸ Copy as command, and Copy as Python."""

from PyQt6.QtWidgets import QApplication

from rnca_gui.files.export.snippets import as_python
from rnca_gui.ui.shell.window import Window


def _passing_data(window: Window) -> str:
    from rnca_gui.files.study.contents import StudyFile
    from rnca_gui.files.study.places import store_of

    name = window.current.kind.name
    data = StudyFile(specs={name: window.current.spec}).data(name)
    if not any(map(store_of, data)):
        return ""
    return " It names a temporary copy of the study's data. For later, save and use “rnca run”."


def add_copying(window: Window) -> None:
    def copy(text: str, message: str) -> None:
        if (clipboard := QApplication.clipboard()) is not None:
            clipboard.setText(text)
            window.notices.say_briefly(message + _passing_data(window))

    def command() -> None:
        from rnca_gui.cli.specs import as_command

        text, file = as_command(window.current.kind.name, window.current.spec)
        remark = "" if file is None else f" It reads its settings from {file}."
        copy(text, f"Copied a command that computes these results in a terminal.{remark}")

    def python() -> None:
        text = as_python(window.current.kind.name, window.current.spec)
        copy(text, "Copied a Python script that computes these results.")

    window.menus["Edit"].addSeparator()
    window.command("Edit", "Copy as &command", command)
    window.command("Edit", "Copy as &Python", python)
