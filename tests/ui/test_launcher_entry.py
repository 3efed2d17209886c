import configparser
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from rnca_gui.ui.teaching.help import write_entry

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


def test_an_entry_written_by_the_first_release_still_starts_the_window(tmp_path):
    """The file is from commit f1f5f38, without the line that gives its icon's path."""
    _, *words, _ = shlex.split(entry_at(Path(__file__).with_name("version1.desktop"))["Exec"])
    picture = tmp_path / "window.png"
    flags = ["--size", "6", "--lams", "1", "--screenshot", picture]
    subprocess.run([sys.executable, *words, *flags], check=True)
    assert Image.open(picture).size == (1366, 768)
