"""Everything at once, into a folder."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rnca_gui.errors import UserError
from rnca_gui.files.export.animations import ANIMATIONS, animate
from rnca_gui.files.export.catalog import EXPORT_KINDS
from rnca_gui.files.export.completion import full_report
from rnca_gui.files.export.items import (
    PICTURES,
    TEXTS,
    ExportItem,
    coordinates_of,
    ready_items,
)
from rnca_gui.files.export.metric import metric_file
from rnca_gui.files.export.report import report_file
from rnca_gui.files.export.result import Progress, Result, save, stage, unwatched
from rnca_gui.output.panels import PANELS
from rnca_gui.render.text import as_workbook, encode_table
from rnca_gui.render.view import View


@dataclass(frozen=True)
class _Batch:
    """Files that are made together."""

    stem: str
    suffixes: Sequence[str]
    make: Callable[[Result, Progress], Iterable[bytes]]
    ready: Callable[[Result], object] = lambda result: True
    # Its share of the time, roughly.
    weight: int = 1

    def names(self, workspace: str) -> list[str]:
        # The key of a user's own method has a colon, which Windows does not allow.
        return [f"{workspace}_{self.stem.replace(':', '_')}{suffix}" for suffix in self.suffixes]


def export_all(
    workspace: str,
    snapshot: Any,
    folder: Path,
    *,
    overwrite: bool = False,
    progress: Progress = unwatched,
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
    added = snapshot.spec.method
    check_folder(workspace, folder, overwrite=overwrite, animations=animations, added=added)
    batches = [b for b in _batches(workspace, animations, added, report_on) if b.ready(result)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Could not make the folder {folder}: {error.strerror}.") from error
    written, done, total = [], 0, sum(batch.weight for batch in batches)
    for batch in batches:
        part = stage(progress, done / total, (done := done + batch.weight) / total)
        part(f"Writing {workspace}_{batch.stem}", 0)
        for name, content in zip(batch.names(workspace), batch.make(result, part), strict=True):
            written.append(save(folder / name, content, overwrite=overwrite))
    return written


def taken_names(
    workspace: str, folder: Path, *, animations: bool = False, added: Sequence[str] = ()
) -> list[str]:
    """Those of the files in a folder that an export may write."""
    names = (
        name for batch in _batches(workspace, animations, added) for name in batch.names(workspace)
    )
    return [name for name in names if os.path.lexists(folder / name)]


def check_folder(
    workspace: str,
    folder: Path,
    *,
    overwrite: bool,
    animations: bool = False,
    added: Sequence[str] = (),
) -> None:
    """Raise UserError now, before a long computation, if its export would be refused."""
    check_writable_folder(folder)
    taken = taken_names(workspace, folder, animations=animations, added=added)
    if taken and not overwrite:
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
    workspace: str,
    animations: bool,
    added: Sequence[str],
    report_on: Mapping[str, Any] | None = None,
) -> Iterator[_Batch]:
    kind = EXPORT_KINDS[workspace]
    own_panels = map(kind.method_panel, added) if kind.method_panel else ()
    for item in map(ExportItem, (*PANELS[workspace].values(), *own_panels)):
        yield _Batch(item.info.key, item.suffixes, partial(_item_files, item), item.ready)
    yield _Batch("tables", [".xlsx"], _workbook, ready_items)
    if kind.coordinates:
        yield _Batch(
            "coordinates", [".csv"], lambda r, _: [encode_table(coordinates_of(r), ".csv")]
        )
    if kind.has_metric:
        yield _Batch("metric", [".npz"], _metric, lambda r: r.snapshot.rnca.projection)
    weight = 4 if report_on is None else 30
    yield _Batch("report", [".html"], partial(_report, report_on), weight=weight)
    for name in ANIMATIONS[workspace] if animations else ():
        yield _Batch(name, [".gif"], partial(_animation, name), weight=12)


def _item_files(item: ExportItem, result: Result, _: Progress) -> list[bytes]:
    texts = (item.file(result, suffix) for suffix in TEXTS if item.info.table)
    return [*item.pictures(result, PICTURES), *texts]


def _workbook(result: Result, _: Progress) -> list[bytes]:
    return [as_workbook([each.table_of(result) for each in ready_items(result) if each.info.table])]


def _metric(result: Result, _: Progress) -> list[bytes]:
    return [metric_file(result.snapshot)]


def _report(specs: Mapping[str, Any] | None, result: Result, progress: Progress) -> list[bytes]:
    if specs is None:
        return [report_file([result], progress)]
    name = result.workspace
    return [full_report({**specs, name: result.snapshot.spec}, {name: result}, progress)]


def _animation(kind: str, result: Result, progress: Progress) -> list[bytes]:
    return [animate(result, kind, progress)]
