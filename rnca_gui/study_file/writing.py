"""Saves a study atomically: on any failure, the previous file is unchanged."""

from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from rnca_gui.atomic import atomic_write
from rnca_gui.data.dataset import Progress, no_progress
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError, message_for
from rnca_gui.studies.catalog import KINDS
from rnca_gui.study_file import arrays, embedding, freshness, limits, manifest, places
from rnca_gui.study_file.contents import Stamp, StudyFile
from rnca_gui.study_file.extent import Extent
from rnca_gui.study_file.revision import check_revision, revision_of

CHANGED = (
    "{} has changed on disk since it was read. The saved results are those of the earlier data, "
    "and are trained again when the study is opened."
)


@dataclass(frozen=True)
class Saved:
    # With the stamps that were saved.
    study: StudyFile
    revision: str
    warnings: list[str]


def write_study(
    path: Path, study: StudyFile, progress: Progress = no_progress, *, replaces: str | None = None
) -> Saved:
    """`progress` cancels by raising. If `replaces` is given, only that revision is replaced."""
    check_revision(path, replaces)
    with atomic_write(path) as draft:
        data = _write(draft, path, study, progress)
        revision = revision_of(draft)
        # Embedding may have taken minutes.
        check_revision(path, replaces)
    return Saved(replace(study, stamps=data.stamps), revision, data.warnings)


def _write(draft: Path, path: Path, study: StudyFile, progress: Progress) -> "_Data":
    with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        placed = study.with_data(places.absolute)
        data = _Data(path, placed, archive, progress)
        written = replace(placed.with_data(data.as_written), stamps=data.written_stamps)
        archive.writestr(limits.MANIFEST, manifest.encode(written))
        for workspace, results in study.results.items():
            for name, array in results.items():
                archive.writestr(f"{limits.RESULTS}{workspace}/{name}.npy", arrays.encode(array))
        limits.check_members(archive.infolist())
        progress("Saving", 0, 0)
    return data


class _Data:
    """Embeds or stamps each data set once, however many Sources name it."""

    def __init__(self, path: Path, study: StudyFile, archive: ZipFile, progress: Progress) -> None:
        self._path, self._study, self._archive, self._progress = path, study, archive, progress
        self.stamps = dict(study.stamps)
        self.warnings: list[str] = []
        self.written_stamps: dict[str, Stamp] = {}
        # By path, the settings that change in each Source of embedded data.
        self._embedded: dict[str, dict[str, str]] = {}
        self._table_names: dict[str, dict[Path, str]] = {}
        for source in {source.path: source for source in study.data()}.values():
            if study.embedded or embedding.is_unpacked(Path(source.path)):
                self._embed(source)
            else:
                self._stamp(source)

    def as_written(self, source: Source) -> Source:
        path = Path(source.path)
        # Unpacked data exists only in the study file, so embed it even if the table is not in use.
        if source.path not in self._embedded and embedding.is_unpacked(path) and path.is_file():
            self._embed(source)
        if source.path in self._embedded:
            if (table := freshness.outside_table(source)) in self._table_names[source.path]:
                source = source.replace(label_table=self._table_names[source.path][table])
            return source.replace(**self._embedded[source.path])
        return source.replace(path=places.relative_to(self._path, path))

    def _embed(self, source: Source) -> None:
        try:
            extent = Extent.of(source, self._progress)
            tables = freshness.outside_tables(self._study, source.path) if extent.folder else []
            names = {table: f"outside-{n}-{table.name}" for n, table in enumerate(tables, 1)}
            number = len(self._embedded) + 1
            with embedding.with_its_photos(extent, source, self._progress) as whole:
                written, stamp = embedding.pack(self._archive, whole, names, number, self._progress)
        except (OSError, UserError) as error:
            raise UserError(f"The data cannot be embedded. {message_for(error)}") from error
        # Checked afterwards, so that a change during packing is noticed too.
        if stale := freshness.outdated(self._study, source.path, self._progress):
            titles = " and ".join(KINDS[name].title for name in stale)
            raise UserError(
                f"The study was not saved: {extent.path.name} has changed on disk since it was "
                f"read, so it cannot be embedded beside these results. Run {titles} again "
                "(in the window: Run ▸ Restart), and then save."
            )
        self.written_stamps[written] = stamp
        self._embedded[source.path] = {"path": written}
        self._table_names[source.path] = names
        if extent.folder not in (None, extent.path):
            self._embedded[source.path]["label_table"] = extent.path.name

    def _stamp(self, source: Source) -> None:
        path = Path(source.path)
        now = {path: freshness.stamp_now(source, self._progress)}
        for table in freshness.outside_tables(self._study, source.path):
            now[table] = freshness.table_stamp(table, self._progress)
        if now[path] and (stale := freshness.outdated(self._study, source.path, self._progress)):
            now = dict.fromkeys(now) | {path: next(iter(stale.values()))}
            self.warnings.append(CHANGED.format(path.name))
        for place, found in now.items():
            # Keep the stamp of unavailable data (on an unplugged disk, say) to recognise it later.
            if (stamp := found or self._study.stamps.get(str(place))) is not None:
                self.stamps[str(place)] = stamp
                self.written_stamps[places.relative_to(self._path, place)] = stamp
