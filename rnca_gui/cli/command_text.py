"""Builds the `rnca` command line that computes a given Spec."""

import argparse
import hashlib
import json
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from rnca_gui.atomic import atomic_write
from rnca_gui.cli.flags import flag_name
from rnca_gui.cli.specs import add_workspace_arguments, faces_defaults, spec_from_arguments
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.paths import state_dir
from rnca_gui.settings import Spec, settings_of, types_of
from rnca_gui.settings.changes import changes_between
from rnca_gui.settings.text import format_value, parse_value
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import TABLE, BoundariesSpec
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.study_file.contents import map_data
from rnca_gui.study_file.places import absolute

# In bytes: a little under what Linux allows one argument, and what cmd.exe allows a line.
LONGEST_POSIX, LONGEST_WINDOWS = 100_000, 8_000
# cmd.exe and PowerShell do not agree on how to quote these.
_WINDOWS_SPECIAL = re.compile(r'["“”„%!$`]|\\$')


def as_command(
    workspace: str, spec: Spec, *, windows: bool = sys.platform == "win32"
) -> tuple[str, Path | None]:
    """Return the command, and a settings file if the settings cannot be passed in a shell."""
    spec = map_data(spec, absolute)
    words = [*_data_words(spec), *_flags(spec, _defaults(spec))]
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


def _defaults(spec: Spec) -> Spec:
    return faces_defaults(spec.train) if isinstance(spec, FacesSpec) else type(spec)()


def _data_words(spec: Spec) -> Iterator[str]:
    if isinstance(spec, FacesSpec):
        yield from _sources(spec.train)
        if spec.test is not None and spec.test.path.isprintable():
            yield from ("--test", spec.test.path, *_flags(spec.test, Source(), "test"))
        for theirs, ours in spec.class_map:
            if "=" not in theirs and (theirs + ours).isprintable():
                yield from _option("--match", f"{theirs}={ours}")
    elif isinstance(spec, BoundariesSpec):
        yield from _sources(spec.source) if spec.task == TABLE else [spec.task]
    elif isinstance(spec, BenchmarksSpec) and spec.tables != BenchmarksSpec().tables:
        yield from _sources(*spec.tables)


def _sources(*sources: Source) -> list[str]:
    """The reading flags apply to every data set named, so all must have the same options."""
    alike = len({source.replace(path="") for source in sources}) == 1
    if not alike or not all(source.path.isprintable() for source in sources):
        return []
    return [*(source.path for source in sources), *_flags(sources[0], Source())]


def _flags(spec: Spec, defaults: Spec, prefix: str = "") -> Iterator[str]:
    for name, declared in settings_of(type(spec)).items():
        value, flag = getattr(spec, name), flag_name(name, prefix)
        if declared.flag not in ("option", "repeated") or value == getattr(defaults, name):
            continue
        if isinstance(value, bool):
            yield flag if value else flag.replace("--", "--no-", 1)
            continue
        text = format_value(value, declared.none)
        text = text.replace(", ", ",") if isinstance(value, tuple) else text
        exact = parse_value(text, types_of(type(spec))[name], declared.none) == value
        if exact and text.isprintable() and text not in ("", "--"):
            yield from _option(flag, text)


def _option(flag: str, text: str) -> list[str]:
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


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
