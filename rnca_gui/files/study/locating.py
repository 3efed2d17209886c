"""Finds out whether a study's data is still where it was, and still the same."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rnca_gui.data.source import Source
from rnca_gui.files import migrate
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.freshness import differs, outside_table, stamp_now
from rnca_gui.files.study.places import absolute_path
from rnca_gui.studies.catalog import KINDS


def missing(study: StudyFile, *workspaces: str) -> list[Source]:
    """One Source for each data set that is not where the study expects it."""
    by_path = {source.path: source for source in study.data(*workspaces)}
    return [source for source in by_path.values() if not _exists(source)]


def moved(study: StudyFile, old: str, new: Path) -> StudyFile:
    path = str(absolute_path(new))
    places = {old: path}
    for source in study.data():
        if source.path == old and (table := outside_table(source)) is not None:
            places[str(table)] = str(outside_table(source.replace(path=path)) or table)
    stamps = {places.get(was, was): stamp for was, stamp in study.stamps.items()}
    study = study.with_data(lambda each: each.replace(path=path) if each.path == old else each)
    return replace(study, stamps=stamps)


def found_near(study: StudyFile, hints: Sequence[Path]) -> StudyFile:
    """Look for missing data at or near the hint paths, and accept it if its checksum matches."""
    for source in missing(study):
        for candidate in _candidates(Path(source.path), hints):
            if _same(study, source, candidate):
                study = moved(study, source.path, candidate)
                break
    return study


def checked(study: StudyFile) -> tuple[StudyFile, list[str]]:
    """The study up to date, without the results of data that has changed, and its warnings."""
    study, warnings = migrate.finish(study)
    present = {each.path: each for each in study.data() if _exists(each)}
    changed = [path for path in present if differs(study, path)]
    stale = {name for name in KINDS if any(each.path in changed for each in study.data(name))}
    results = {name: saved for name, saved in study.results.items() if name not in stale}
    warnings += [
        f"{Path(path).name} has changed since the study was saved. What depends on it is trained "
        "again, and the numbers may differ."
        for path in changed
    ]
    return replace(study, results=results), warnings


def _candidates(old: Path, hints: Sequence[Path]) -> Iterator[Path]:
    for hint in hints:
        yield from (hint, hint / old.name, hint.parent / old.name)
        yield from (folder / old.parent.name / old.name for folder in hint.parents[:2])


def _same(study: StudyFile, source: Source, path: Path) -> bool:
    stamp = study.stamps.get(source.path)
    if stamp is None or stamp.folder != os.path.isdir(path):  # noqa: PTH112 (as in _exists)
        return False
    if stamp_now(source.replace(path=str(path))) == stamp:
        return True
    return migrate.has_first_stamp(study, source.path, path)


def _exists(source: Source) -> bool:
    return os.path.exists(source.path)  # noqa: PTH110 (Path.exists can raise)
