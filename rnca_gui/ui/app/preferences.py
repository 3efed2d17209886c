"""What is remembered between starts."""

from contextlib import suppress

from PyQt6.QtCore import QSettings

from rnca_gui.paths import state_dir


def preferences() -> QSettings:
    """QSettings ignores a damaged or read-only file; whoever reads a value checks its type."""
    path = state_dir() / "preferences.ini"
    with suppress(OSError):
        # We store only text. PyQt would unpickle this, and end the program if that failed.
        if b"PyQt_PyObject" in path.read_bytes():
            path.unlink()
    return QSettings(str(path), QSettings.Format.IniFormat)
