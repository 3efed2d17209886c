"""From the settings that a lesson file writes to a Spec, and back."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_origin

from rnca_gui.data.samples import resolve
from rnca_gui.data.source import NO_FEATURES, Source
from rnca_gui.errors import UserError
from rnca_gui.files.lesson.lesson import check_known
from rnca_gui.paths import SAMPLE_PREFIX
from rnca_gui.settings import Spec, settings_of, types_of
from rnca_gui.settings.text import parse_value, without_none

# From the user's data as a lesson names it to where it is. Raises UserError if it is not there.
Locate = Callable[[Source], Source]


def read_spec(spec_type: type[Spec], written: Mapping[str, Any], locate: Locate) -> Spec:
    kinds = types_of(spec_type)
    plain: dict[str, object] = {}
    for name, value in written.items():
        check_known("setting", name, kinds)
        kind, optional = without_none(kinds[name])
        absent = optional and value == _word_for_none(spec_type, name)
        plain[name] = None if absent else _plain(kind, value, locate)
    return spec_type.from_plain(plain)


def written_changes(base: Spec, spec: Spec, folder: Path) -> dict[str, Any]:
    """The settings that a lesson in `folder` must write to get from `base` to `spec`."""

    def written(value: object) -> object:
        if isinstance(value, Source):
            source = written_changes(Source(), value, folder)
            if value.features not in (None, NO_FEATURES):
                source["features"] = _seen_from(folder, value.features_file or value)
            return source | {"path": _seen_from(folder, value)}
        if isinstance(value, Spec):
            return written_changes(type(value)(), value, folder)
        return list(map(written, value)) if isinstance(value, tuple) else value

    values = {entry.name: getattr(spec, entry.name) for entry in fields(spec)}
    return {
        name: _word_for_none(type(spec), name) if value is None else written(value)
        for name, value in values.items()
        if value != getattr(base, name)
    }


def found_in(folder: Path, source: Source) -> Source:
    if (features := source.features_file) is not None:
        source = source.replace(features=found_in(folder, features).path)
    if source.path.startswith(SAMPLE_PREFIX):
        return source
    path = folder / resolve(source)
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists can raise)
        raise UserError(f"The data “{source.path}” is not there. It was looked for at {path}.")
    return source.at(str(path))


def _word_for_none(spec_type: type[Spec], name: str) -> str:
    """TOML has no null, so None is written as the word that the control shows for it."""
    declared = settings_of(spec_type)
    return declared[name].none if name in declared else "auto"


def _plain(kind: Any, value: object, locate: Locate) -> object:
    if kind is Source and isinstance(value, str):
        value = {"path": value}
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Spec):
        spec = read_spec(kind, value, locate)
        if isinstance(spec, Source):
            resolve(spec)  # Refuses an unknown sample, or an empty path.
            is_sample = spec.path.startswith(SAMPLE_PREFIX)
            spec = spec if is_sample and spec.features_file is None else locate(spec)
        return spec.to_plain()
    if isinstance(value, list) and get_origin(kind) is tuple:
        return [_plain(get_args(kind)[0], item, locate) for item in value]
    return parse_value(value, kind) if isinstance(value, str) and kind is float else value


def _seen_from(folder: Path, source: Source) -> str:
    if source.path.startswith(SAMPLE_PREFIX):
        return source.path
    path = resolve(source).resolve()
    # There is no relative path to another Windows drive.
    with suppress(ValueError):
        return f"./{Path(os.path.relpath(path, folder.resolve())).as_posix()}"
    return path.as_posix()
