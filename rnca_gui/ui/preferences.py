"""Preferences that persist between launches."""

from contextlib import suppress

from PyQt6.QtCore import QSettings

from rnca_gui.paths import state_dir


def preferences() -> QSettings:
    """Open the preferences. QSettings ignores a damaged file, so callers must check value types."""
    path = state_dir() / "preferences.ini"
    with suppress(OSError):
        # We store only text. PyQt would unpickle this, and end the program if that failed.
        if b"PyQt_PyObject" in path.read_bytes():
            path.unlink()
    return QSettings(str(path), QSettings.Format.IniFormat)
