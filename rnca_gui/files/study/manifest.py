"""The JSON part of a study file: all but the results and the embedded data."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec

from rnca_gui import __version__
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import SavedLesson, SavedView, Stamp, StudyFile
from rnca_gui.settings import UnknownSetting
from rnca_gui.studies.catalog import KINDS

FORMAT = "rnca-study"
VERSION = 2
NOT_A_STUDY = "It is not a study file."


@dataclass(frozen=True)
class _Manifest:
    format: str
    version: int
    program: str = ""
    workspace: str = "faces"
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    data: dict[str, Stamp] = field(default_factory=dict)
    views: dict[str, SavedView] = field(default_factory=dict)
    lesson: SavedLesson | None = None


def damaged(cause: object) -> UserError:
    return UserError(f"It is damaged: {str(cause)[:200].rstrip('.')}.")


def encode(study: StudyFile) -> bytes:
    settings = {name: study.spec(name).to_plain() for name in KINDS}
    whole = _Manifest(
        FORMAT, VERSION, __version__, study.workspace, settings, dict(study.stamps),
        dict(study.views), study.lesson,
    )  # fmt: skip
    return json.dumps(asdict(whole), indent=1).encode()


def decode(content: bytes, has_fits: bool = False) -> StudyFile:
    """The paths are left as they are written. `has_fits`: the file holds results of Faces."""
    try:
        plain = json.loads(content)
        if not isinstance(plain, dict) or plain.get("format") != FORMAT:
            raise UserError(NOT_A_STUDY)
        _check_version(plain.get("version"))
        found = msgspec.convert(plain, _Manifest)
    except UserError:
        raise
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise damaged(error) from error
    _name_first_reading(found.settings)
    if has_fits and "faces" in found.settings:
        _name_first_solver(found.settings["faces"])
    try:
        if unknown := {found.workspace, *found.settings, *found.views} - set(KINDS):
            raise UnknownSetting(f"Unknown workspace: {min(unknown)[:80]!r}.")
        specs = {
            name: KINDS[name].spec_type.from_plain(settings)
            for name, settings in found.settings.items()
        }
    except UserError as error:
        if found.program == __version__ and not isinstance(error, UnknownSetting):
            raise damaged(error) from error
        raise UserError(
            f"{str(error)[:300]} The file is damaged, or from a newer RNCA Explorer than "
            f"{__version__}."
        ) from error
    return StudyFile(
        found.workspace, specs, stamps=found.data, views=found.views, lesson=found.lesson
    )


def _name_first_reading(value: object) -> None:
    """Set reading=1 in every Source that was saved before the reading had a version."""
    if isinstance(value, dict) and "path" in value:
        value.setdefault("reading", 1)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _name_first_reading(item)


def _name_first_solver(faces: dict[str, Any]) -> None:
    """Set solver="whitened" for fits that were saved before the solver was a setting."""
    pins = faces.get("pins")
    for settings in (faces, *(pins if isinstance(pins, list) else ())):
        if isinstance(settings, dict):
            settings.setdefault("solver", "whitened")


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise damaged("its format has no version")
    if version > VERSION:
        raise UserError(
            f"It was saved by a newer program, in format {version}; this one reads up to format "
            f"{VERSION}. Update RNCA Explorer to open it."
        )
