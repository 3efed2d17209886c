"""Everything at once, into a folder."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from rnca_gui.errors import UserError
from rnca_gui.output.export.animations import ANIMATIONS, animate
from rnca_gui.output.export.catalog import EXPORT_KINDS
from rnca_gui.output.export.completion import full_report
from rnca_gui.output.export.items import (
    PICTURES,
    TEXTS,
    ExportItem,
    coordinates_of,
    export_items,
    ready_items,
)
from rnca_gui.output.export.metric import metric_file
from rnca_gui.output.export.report import report_file
from rnca_gui.output.export.result import Progress, Result, save, stage, unwatched
from rnca_gui.output.export.tables import as_workbook, encode_table
from rnca_gui.output.figures.view import View


@dataclass(frozen=True)
class _Batch:
    """Files that are made together."""

    names: tuple[str, ...]
    make: Callable[[Result, Progress], Iterable[bytes]]
    ready: Callable[[Result], object] = lambda result: True
    # Its share of the time, roughly.
    weight: int = 1


def export_all(
    workspace: str,
    snapshot: Any,
    folder: Path,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    animations: bool = False,
    view: View | None = None,
    report_on: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Write all that a snapshot has to show. If a name is taken, nothing is written.

    With `report_on`, the report covers every workspace, computed at these Specs or by default.
    """
    result, folder = Result(workspace, snapshot, view or View()), Path(folder)
    if snapshot.hint:
        raise UserError(snapshot.hint)
    check_folder(workspace, folder, overwrite=overwrite, animations=animations)
    batches = [each for each in _batches(workspace, animations, report_on) if each.ready(result)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Could not make the folder {folder}: {error.strerror}.") from error
    written, done, total = [], 0, sum(batch.weight for batch in batches)
    for batch in batches:
        part = stage(progress or unwatched, done / total, (done := done + batch.weight) / total)
        part(f"Writing {Path(batch.names[0]).stem}", 0)
        for name, content in zip(batch.names, batch.make(result, part), strict=True):
            written.append(save(folder / name, content, overwrite=overwrite))
    return written


def taken_names(workspace: str, folder: Path, *, animations: bool = False) -> list[str]:
    """Those of the files in a folder that an export may write."""
    names = (name for batch in _batches(workspace, animations) for name in batch.names)
    return [name for name in names if os.path.lexists(folder / name)]


def check_folder(
    workspace: str, folder: Path, *, overwrite: bool, animations: bool = False
) -> None:
    """Raise UserError now, before a long computation, if its export would be refused."""
    check_writable_folder(folder)
    if not overwrite and (taken := taken_names(workspace, folder, animations=animations)):
        others = f" and {len(taken) - 1} more of the files to be written" * (len(taken) > 1)
        raise UserError(
            f"{folder} already holds {taken[0]}{others}. Choose another folder, or add --force."
        )


def check_writable_folder(folder: Path) -> None:
    """A folder that is not there yet passes if it can be made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise UserError(f"Cannot export to {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"Cannot export to {folder}: {nearest} is read-only.")


def _batches(
    workspace: str, animations: bool, report_on: Mapping[str, Any] | None = None
) -> list[_Batch]:
    def batch(key: str, suffixes: Sequence[str], *how: Any, weight: int = 1) -> _Batch:
        names = tuple(f"{workspace}_{key}{suffix}" for suffix in suffixes)
        return replace(_Batch(names, *how), weight=weight)

    batches = [
        batch(key, item.suffixes, partial(_item_files, item), item.ready)
        for key, item in export_items(workspace).items()
    ]
    batches.append(batch("tables", [".xlsx"], _workbook, ready_items))
    if EXPORT_KINDS[workspace].coordinates:
        batches.append(batch("coordinates", [".csv"], _coordinates))
    if EXPORT_KINDS[workspace].has_metric:
        batches.append(batch("metric", [".npz"], _metric, lambda r: r.snapshot.rnca.projection))
    report = partial(_report, report_on)
    batches.append(batch("report", [".html"], report, weight=4 if report_on is None else 30))
    for kind in ANIMATIONS[workspace] if animations else ():
        batches.append(batch(kind, [".gif"], partial(_animation, kind), weight=12))
    return batches


def _item_files(item: ExportItem, result: Result, _: Progress) -> list[bytes]:
    texts = (item.file(result, suffix) for suffix in TEXTS if item.info.table)
    return [*item.pictures(result, PICTURES), *texts]


def _workbook(result: Result, _: Progress) -> list[bytes]:
    return [as_workbook([each.table_of(result) for each in ready_items(result) if each.info.table])]


def _coordinates(result: Result, _: Progress) -> list[bytes]:
    return [encode_table(coordinates_of(result), ".csv")]


def _metric(result: Result, _: Progress) -> list[bytes]:
    return [metric_file(result.snapshot)]


def _report(specs: Mapping[str, Any] | None, result: Result, progress: Progress) -> list[bytes]:
    if specs is None:
        return [report_file([result], progress)]
    name = result.workspace
    return [full_report({**specs, name: result.snapshot.spec}, {name: result}, progress)]


def _animation(kind: str, result: Result, progress: Progress) -> list[bytes]:
    return [animate(result, kind, progress)]
