import configparser
import sys
from pathlib import Path

import pytest

from rnca_gui.ui.app.launcher_entry import write_entry

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a Linux format")


def entry_at(path):
    entries = configparser.ConfigParser(interpolation=None)
    entries.read(path, encoding="utf-8")
    return entries["Desktop Entry"]


def test_the_menu_entry_starts_this_python(window, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    next(action for action in window.actions() if "applications" in action.text()).trigger()
    entry = entry_at(tmp_path / "applications" / "rnca-explorer.desktop")
    assert entry["Exec"] == f'"{sys.executable}" -P -m rnca_gui.ui.launch %f'
    assert Path(entry["Icon"]).is_file()


def test_an_awkward_path_is_escaped(tmp_path):
    entry = entry_at(write_entry(tmp_path, "/my $app/100%/python"))
    assert entry["Exec"].startswith(r'"/my \\$app/100%%/python" ')
