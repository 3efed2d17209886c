"""The JSON part of a study file: all but the results and the embedded data."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec

from rnca_gui import __version__
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files import migrate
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
    unmigrated: list[dict[str, Any]] = field(default_factory=list)


def damaged(cause: object) -> UserError:
    return UserError(f"It is damaged: {str(cause)[:200].rstrip('.')}.")


def encode(study: StudyFile) -> bytes:
    whole = _Manifest(
        format=FORMAT,
        version=VERSION,
        program=__version__,
        workspace=study.workspace,
        settings={name: study.spec(name).to_plain() for name in KINDS},
        data=dict(study.stamps),
        views=dict(study.views),
        lesson=study.lesson,
        unmigrated=[source.to_plain() for source in study.unmigrated],
    )
    return json.dumps(asdict(whole), indent=1).encode()


def decode(content: bytes, read_results: Callable[[], migrate.AllResults] = dict) -> StudyFile:
    """The study in today's format. Its paths are left as they are written."""
    try:
        plain = json.loads(content)
        if not isinstance(plain, dict) or plain.get("format") != FORMAT:
            raise UserError(NOT_A_STUDY)
        _check_version(plain.get("version"))
        results = read_results()
        migrate.upgrade_study(plain, results)
        found = msgspec.convert(plain, _Manifest)
    except UserError:
        raise
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise damaged(error) from error
    try:
        if unknown := {found.workspace, *found.settings, *found.views} - set(KINDS):
            raise UnknownSetting(f"Unknown workspace: {min(unknown)[:80]!r}.")
        specs = {
            name: KINDS[name].spec_type.from_plain(settings)
            for name, settings in found.settings.items()
        }
        unmigrated = tuple(dict.fromkeys(map(Source.from_plain, found.unmigrated)))
    except UserError as error:
        if found.program == __version__ and not isinstance(error, UnknownSetting):
            raise damaged(error) from error
        raise UserError(
            f"{str(error)[:300]} The file is damaged, or from a newer RNCA Explorer than "
            f"{__version__}."
        ) from error
    return StudyFile(
        found.workspace,
        specs,
        results,
        found.data,
        views=found.views,
        lesson=found.lesson,
        unmigrated=unmigrated,
    )


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise damaged("its format has no version")
    if version > VERSION:
        raise UserError(
            f"It was saved by a newer program, in format {version}; this one reads up to format "
            f"{VERSION}. Update RNCA Explorer to open it."
        )
