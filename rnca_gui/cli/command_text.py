"""Builds the `rnca` command line that computes a given Spec."""

import argparse
import hashlib
import json
import re
import shlex
import sys
from pathlib import Path

from rnca_gui.atomic import atomic_write
from rnca_gui.cli.specs import COMMANDS, add_workspace_arguments, spec_from_arguments
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import map_data
from rnca_gui.files.study.places import absolute
from rnca_gui.paths import state_dir
from rnca_gui.settings import Spec
from rnca_gui.settings.changes import changes_between

# In bytes: a little under what Linux allows one argument, and what cmd.exe allows a line.
LONGEST_POSIX, LONGEST_WINDOWS = 100_000, 8_000
# cmd.exe and PowerShell do not agree on how to quote these.
_WINDOWS_SPECIAL = re.compile(r'["“”„%!$`]|\\$')


def as_command(
    workspace: str, spec: Spec, *, windows: bool = sys.platform == "win32"
) -> tuple[str, Path | None]:
    """Return the command, and a settings file if the settings cannot be passed in a shell."""
    spec = map_data(spec, absolute)
    words = COMMANDS[workspace].words(spec)
    # Parse the flags again to find the settings that they do not express.
    try:
        said = _parse(workspace, words)
    except (UserError, argparse.ArgumentError):
        words, said = [], type(spec)()
    if rest := changes_between(said, spec):
        words += ["--set", _json(rest)]
    text = _join(["rnca", workspace, *words], windows)
    fits = len(text.encode()) <= (LONGEST_WINDOWS if windows else LONGEST_POSIX)
    if fits and not (windows and any(map(_WINDOWS_SPECIAL.search, words))):
        return text, None
    path = _settings_file(json.dumps(changes_between(type(spec)(), spec)))
    return _join(["rnca", workspace, "--set", f"@{path}"], windows), path


def _parse(workspace: str, words: list[str]) -> Spec:
    parser = argparse.ArgumentParser(allow_abbrev=False, exit_on_error=False)
    add_workspace_arguments(parser, workspace)
    return spec_from_arguments(workspace, parser.parse_args(words))


def _json(settings: object) -> str:
    text = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def _join(words: list[str], windows: bool) -> str:
    if not windows:
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w:/\\.-]+", word) else f'"{word}"' for word in words)


def _settings_file(content: str) -> Path:
    name = hashlib.sha256(content.encode()).hexdigest()[:12]
    path = state_dir().absolute() / "commands" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as draft:
        draft.write_text(content, "ascii")
    return path
