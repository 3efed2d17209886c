"""From the settings that a lesson file writes to a Spec."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from rnca_gui.data.samples import resolve
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.lessons.lesson import check_known
from rnca_gui.paths import SAMPLE_PREFIX
from rnca_gui.settings import Spec, settings_of, types_of
from rnca_gui.settings.text import parse_value, without_none


def read_spec(spec_type: type[Spec], written: Mapping[str, Any], folder: Path) -> Spec:
    """Paths of data are relative to `folder`."""
    kinds, declared = types_of(spec_type), settings_of(spec_type)
    plain: dict[str, object] = {}
    for name, value in written.items():
        check_known("setting", name, kinds)
        kind, optional = without_none(kinds[name])
        # TOML has no null, so None is written as the word that the control shows for it.
        if optional and value == (declared[name].none if name in declared else "auto"):
            plain[name] = None
        else:
            plain[name] = _plain(kind, value, folder)
    return spec_type.from_plain(plain)


def _plain(kind: Any, value: object, folder: Path) -> object:
    if kind is Source and isinstance(value, str):
        value = {"path": value}
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Spec):
        spec = read_spec(kind, value, folder)
        return (_located(spec, folder) if isinstance(spec, Source) else spec).to_plain()
    if isinstance(value, list) and get_origin(kind) is tuple:
        return [_plain(get_args(kind)[0], item, folder) for item in value]
    return parse_value(value, kind) if isinstance(value, str) and kind is float else value


def _located(source: Source, folder: Path) -> Source:
    path = folder / resolve(source)
    if source.path.startswith(SAMPLE_PREFIX):
        return source
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists can raise)
        raise UserError(f"The data “{source.path}” is not there. It was looked for at {path}.")
    return source.replace(path=str(path))
