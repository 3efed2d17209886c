"""What is remembered between starts."""

from PyQt6.QtCore import QSettings

from rnca_gui.paths import state_dir


def preferences() -> QSettings:
    """QSettings ignores a damaged or read-only file; whoever reads a value checks its type."""
    return QSettings(str(state_dir() / "preferences.ini"), QSettings.Format.IniFormat)
