"""Everything at once, into a folder that then holds one study."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rnca_gui.atomic import replace_files
from rnca_gui.checkpoint import checkpoint, stage
from rnca_gui.data.labels import listing, plural
from rnca_gui.errors import UserError
from rnca_gui.files.export.animations import ANIMATIONS, animate
from rnca_gui.files.export.items import (
    EXPORT_KINDS,
    PICTURES,
    TEXTS,
    ExportItem,
    Viewed,
    coordinates_of,
    export_items,
    metric_file,
    ready_items,
)
from rnca_gui.files.export.records import read_record, record_file, record_name, unrecorded_files
from rnca_gui.files.export.report import full_report, report_file
from rnca_gui.render.text import as_workbook, encode_table
from rnca_gui.render.view import View


@dataclass(frozen=True)
class _Batch:
    """Files that are made together."""

    stem: str
    suffixes: Sequence[str]
    make: Callable[[Viewed], Iterable[bytes]]
    ready: Callable[[Viewed], object] = lambda result: True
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
    animations: bool = False,
    view: View | None = None,
    specs: Mapping[str, Any] | None = None,
    whole_report: bool = False,
    final_model: bool = False,
) -> list[Path]:
    """Write all that a snapshot has to show, in place of an earlier export, or change nothing.

    `specs` are the study's. With `whole_report`, the report covers every workspace, computed at
    those or by default. With `final_model`, the metric is refitted on all the labelled data.
    """
    result, folder = Viewed(workspace, snapshot, view or View()), Path(folder)
    if snapshot.hint:
        raise UserError(snapshot.hint)
    specs = {**(specs or {}), workspace: snapshot.spec}
    check_folder(workspace, folder, specs, overwrite=overwrite, animations=animations)
    report_on = specs if whole_report else None
    batches = _batches(workspace, animations, snapshot.spec.method, report_on, final_model)
    contents = _contents(result, [batch for batch in batches if batch.ready(result)])
    checkpoint("Writing the files", 1, 1)
    # Drawing may have taken minutes.
    check_folder(workspace, folder, specs, overwrite=overwrite, animations=animations)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Could not make the folder {folder}: {error.strerror}.") from error
    record = record_file(contents, specs if whole_report else {workspace: snapshot.spec})
    removed = earlier_files(workspace, folder, specs)
    removed += map(record_name, _replaced_workspaces(workspace, folder, specs))
    replace_files(folder, {**contents, record_name(workspace): record}, removed)
    return [folder / name for name in contents]


def _contents(result: Viewed, batches: Sequence[_Batch]) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    done, total = 0, sum(batch.weight for batch in batches)
    for batch in batches:
        with stage(done / total, (done + batch.weight) / total):
            checkpoint(f"Making {result.workspace}_{batch.stem}")
            contents.update(zip(batch.names(result.workspace), batch.make(result), strict=True))
        done += batch.weight
    return contents


def taken_names(
    workspace: str, folder: Path, *, animations: bool = False, added: Sequence[str] = ()
) -> list[str]:
    """Those of the files in a folder that an export may write."""
    names = (
        name for batch in _batches(workspace, animations, added) for name in batch.names(workspace)
    )
    return [name for name in names if os.path.lexists(folder / name)]


def earlier_files(workspace: str, folder: Path, specs: Mapping[str, Any]) -> list[str]:
    """What an export removes: the unchanged files of the exports that it replaces."""
    found = []
    for each in _replaced_workspaces(workspace, folder, specs):
        record = read_record(folder, each)
        if record is None:
            found += unrecorded_files(folder, each, taken_names(each, folder))
        else:
            found += [name for name in _exported_names(each, folder) if record.wrote(folder / name)]
    return found


def leftovers_warning(folder: Path, specs: Mapping[str, Any]) -> str:
    """After an export: the files that look exported, but may be of another study. Empty if none."""
    names = []
    for workspace in EXPORT_KINDS:
        record = read_record(folder, workspace)
        ours = record.files if record is not None and record.is_of_this_study(specs) else {}
        names += [name for name in _exported_names(workspace, folder) if name not in ours]
    if not names:
        return ""
    return (
        f"{folder} also holds {plural(len(names), 'file')} that may show another study: "
        f"{listing(names)}. Check before you pass the folder on."
    )


def check_folder(
    workspace: str,
    folder: Path,
    specs: Mapping[str, Any],
    *,
    overwrite: bool,
    animations: bool = False,
) -> None:
    """Raise UserError now, before a long computation, if its export would be refused."""
    check_writable_folder(folder)
    if overwrite:
        return
    added = specs[workspace].method if workspace in specs else ()
    taken = taken_names(workspace, folder, animations=animations, added=added)
    taken = list(dict.fromkeys([*taken, *earlier_files(workspace, folder, specs)]))
    if taken:
        raise UserError(
            f"{folder} already holds {listing(taken, 1)}. Choose another folder, or add --force."
        )


def _replaced_workspaces(workspace: str, folder: Path, specs: Mapping[str, Any]) -> list[str]:
    """This one, and those whose files in the folder are of another study."""
    records = {name: read_record(folder, name) for name in EXPORT_KINDS if name != workspace}
    others = [name for name, each in records.items() if each and each.is_of_another_study(specs)]
    return [workspace, *others]


def _exported_names(workspace: str, folder: Path) -> list[str]:
    """Whatever the folder holds under a name that an export of this workspace can write."""
    names = set(taken_names(workspace, folder, animations=True))
    if EXPORT_KINDS[workspace].method_panel:
        maps = folder.glob(f"{workspace}_map_*")
        names.update(path.name for path in maps if path.suffix in PICTURES)
    return sorted(names)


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
    final_model: bool = False,
) -> Iterator[_Batch]:
    kind = EXPORT_KINDS[workspace]
    for item in export_items(workspace, added).values():
        yield _Batch(item.info.key, item.suffixes, partial(_item_files, item), item.ready)
    yield _Batch("tables", [".xlsx"], _workbook, ready_items)
    if kind.coordinates:
        yield _Batch("coordinates", [".csv"], lambda r: [encode_table(coordinates_of(r), ".csv")])
    if kind.has_metric:
        metric = partial(_metric, final_model)
        yield _Batch("metric", [".npz"], metric, lambda r: r.snapshot.rnca.projection)
    weight = 4 if report_on is None else 30
    yield _Batch("report", [".html"], partial(_report, report_on), weight=weight)
    for name in ANIMATIONS[workspace] if animations else ():
        yield _Batch(name, [".gif"], partial(_animation, name), weight=12)


def _item_files(item: ExportItem, result: Viewed) -> list[bytes]:
    texts = (item.file(result, suffix) for suffix in TEXTS if item.info.table)
    return [*item.pictures(result, PICTURES), *texts]


def _workbook(result: Viewed) -> list[bytes]:
    return [as_workbook([each.table_of(result) for each in ready_items(result) if each.info.table])]


def _metric(final: bool, result: Viewed) -> list[bytes]:
    return [metric_file(result.snapshot, final=final)]


def _report(specs: Mapping[str, Any] | None, result: Viewed) -> list[bytes]:
    if specs is None:
        return [report_file([result])]
    name = result.workspace
    return [full_report({**specs, name: result.snapshot.spec}, {name: result})]


def _animation(kind: str, result: Viewed) -> list[bytes]:
    return [animate(result, kind)]
