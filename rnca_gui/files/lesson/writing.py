"""Adds a step to the end of a lesson file. What the file holds stays as it is, byte for byte."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rnca_gui.atomic import atomic_write
from rnca_gui.data.source import NO_FEATURES, Source, resolve
from rnca_gui.errors import UserError
from rnca_gui.files.lesson.markup import as_prose
from rnca_gui.files.lesson.reading import (
    LARGEST_FILE,
    VERSION,
    LessonError,
    LessonReader,
    read_text,
    word_for_none,
)
from rnca_gui.paths import SAMPLE_PREFIX
from rnca_gui.settings import Spec

INLINE_STEPS = (
    "{} lists its steps as step = [...], so none can be added at its end. Begin each with the "
    "line [[step]], or choose another file."
)


@dataclass(frozen=True)
class NewStep:
    title: str
    # Plain text. Each line becomes a paragraph.
    text: str
    workspace: str
    spec: Spec
    panels: Sequence[str]


def add_step(path: Path, step: NewStep) -> int:
    """Returns the step's number. A new or empty file gets its own name as its title."""
    exists = os.path.lexists(path)
    text = read_text(path) if exists else ""
    old = path.read_bytes() if exists else b""
    heading = "" if _has_content(text) else f"version = {VERSION}\ntitle = {_toml(path.stem)}\n"
    lesson = LessonReader(path, f"{text}\n{heading}")
    base = lesson.base(step.workspace)
    keys: dict[str, object] = {
        "version": None if lesson.has_version else VERSION,
        "title": step.title.strip(),
        "workspace": step.workspace,
        "settings": written_changes(base, step.spec, path.absolute().parent),
        "panels": list(step.panels),
        "text": as_prose(step.text),
    }
    line_end = "\n" if text and not text.endswith("\n") else ""
    added = f"{line_end}{heading}\n[[step]]\n"
    added += "".join(f"{key} = {_toml(value)}\n" for key, value in keys.items() if value)
    try:
        reader = LessonReader(path, text + added)
    except LessonError:
        raise UserError(INLINE_STEPS.format(path.name)) from None
    number = len(reader.lesson().steps)
    new = old + added.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode(errors="replace")
    if len(new) > LARGEST_FILE:
        raise UserError(f"With this step, {path.name} would be too large to be a lesson.")
    with atomic_write(path) as draft:
        draft.write_bytes(new)
    return number


def written_changes(base: Spec, spec: Spec, folder: Path) -> dict[str, Any]:
    """The settings that a lesson in `folder` must write to get from `base` to `spec`."""

    def written(value: object) -> object:
        if isinstance(value, Source):
            source = written_changes(Source(value.path), value, folder)
            if value.features not in (None, NO_FEATURES):
                source["features"] = _seen_from(folder, value.features_file or value)
            return source | {"path": _seen_from(folder, value)}
        if isinstance(value, Spec):
            return written_changes(type(value)(), value, folder)
        return list(map(written, value)) if isinstance(value, tuple) else value

    values = {entry.name: getattr(spec, entry.name) for entry in fields(spec)}
    return {
        name: word_for_none(type(spec), name) if value is None else written(value)
        for name, value in values.items()
        if value != getattr(base, name)
    }


def _seen_from(folder: Path, source: Source) -> str:
    if source.path.startswith(SAMPLE_PREFIX):
        return source.path
    path = resolve(source).resolve()
    # There is no relative path to another Windows drive.
    with suppress(ValueError):
        return f"./{Path(os.path.relpath(path, folder.resolve())).as_posix()}"
    return path.as_posix()


def _has_content(text: str) -> bool:
    return any(line.partition("#")[0].strip() for line in text.split("\n"))


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{name} = {_toml(each)}' for name, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str) and "\n" in value and not re.search(r"'''|[\0-\t\v-\x1f\x7f]", value):
        return f"'''\n{value}'''"
    # JSON's numbers and strings are TOML's too, except that TOML refuses a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
