"""Finding the system libraries that Qt lacks, and installing them from `scripts/`."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rnca_gui.ui.app import system_libraries
from rnca_gui.ui.launch import main

ENVIRONMENT = Path(__file__).parents[1] / "scripts" / "environment.sh"
ABSENT = {"libEGL.so.1", "libxcb-cursor.so.0", "libwayland-cursor.so.0"}
APT = ["apt-get update -qq", "apt-get install -y -qq --no-install-recommends libegl1 libgl1"]


@pytest.fixture
def bare_linux(monkeypatch):
    def load(name):
        if name in ABSENT:
            raise OSError(name)

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(system_libraries.ctypes, "CDLL", load)
    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("variables", "more"),
    [
        ({}, []),
        ({"DISPLAY": ":0"}, ["libxcb-cursor0"]),
        ({"DISPLAY": ":0", "WAYLAND_DISPLAY": "wayland-0"}, ["libwayland-cursor0"]),
        ({"DISPLAY": ":0", "QT_QPA_PLATFORM": "offscreen"}, []),
        ({"WAYLAND_DISPLAY": "wayland-0", "QT_QPA_PLATFORM": "xcb;wayland"}, ["libxcb-cursor0"]),
    ],
)
def test_only_what_the_display_needs_is_missed(bare_linux, monkeypatch, variables, more):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert system_libraries.missing_packages() == ["libegl1", *more]
    monkeypatch.setattr(sys, "platform", "darwin")
    assert system_libraries.missing_packages() == []


def test_the_command_says_what_is_missing(bare_linux, monkeypatch, capsys):
    assert main([]) == 2
    assert "no display" in capsys.readouterr().err
    monkeypatch.setenv("DISPLAY", ":0")
    assert main([]) == 2
    assert "apt-get install libegl1 libxcb-cursor0" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="the scripts are for Linux and macOS")
@pytest.mark.parametrize(
    ("user", "commands", "words", "calls"),
    [
        (0, ["apt-get", "sudo"], "Installing system packages:", APT),
        (1000, ["apt-get", "sudo"], "through sudo", ["sudo", APT[0], "sudo", APT[1]]),
        (1000, ["apt-get"], "As root, run: apt-get install", []),
        (0, ["sudo"], "by their Debian names", []),
    ],
    ids=["root", "sudo", "no sudo", "no apt"],
)
def test_the_scripts_install_packages_or_name_them(tmp_path, user, commands, words, calls):
    # The update fails, as it does when one source is unreachable.
    mocks = {"apt-get": 'echo apt-get "$@"; [ "$1" != update ]', "sudo": 'echo sudo; exec "$@"'}
    for name, body in [("id", f"echo {user}"), *((name, mocks[name]) for name in commands)]:
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("dirname", "env"):
        (tmp_path / name).symlink_to(shutil.which(name))
    script = 'set -euo pipefail; source "$0"; install_system_packages libegl1 libgl1'
    done = subprocess.run(
        [shutil.which("bash"), "-c", script, ENVIRONMENT],
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert words in done.stderr
    assert "libegl1 libgl1" in done.stderr.splitlines()[0]
    assert [line for line in done.stderr.splitlines() if line.startswith(("apt", "sudo"))] == calls
    assert done.returncode == (0 if calls else 1)
