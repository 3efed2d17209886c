"""Saves a study atomically: on any failure, the previous file is unchanged."""

from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from rnca_gui.atomic import atomic_write
from rnca_gui.data.dataset import Progress, no_progress
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError, message_for
from rnca_gui.study_file import arrays, embedding, limits, manifest, places
from rnca_gui.study_file.contents import Stamp, StudyFile
from rnca_gui.study_file.extent import Extent


def write_study(path: Path, study: StudyFile, progress: Progress = no_progress) -> StudyFile:
    """Returns the study with the stamps that were saved. `progress` cancels by raising."""
    with atomic_write(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        placed = study.with_data(places.absolute)
        data = _Data(path, placed, archive, progress)
        written = replace(placed.with_data(data.as_written), stamps=data.written_stamps)
        archive.writestr(limits.MANIFEST, manifest.encode(written))
        for workspace, results in study.results.items():
            for name, array in results.items():
                archive.writestr(f"{limits.RESULTS}{workspace}/{name}.npy", arrays.encode(array))
        limits.check_members(archive.infolist())
        progress("Saving", 0, 0)
    return replace(study, stamps=data.stamps)


class _Data:
    """Embeds or stamps each data set once, however many Sources name it."""

    def __init__(self, path: Path, study: StudyFile, archive: ZipFile, progress: Progress) -> None:
        self._path, self._study, self._archive, self._progress = path, study, archive, progress
        self.stamps: dict[str, Stamp] = {}
        self.written_stamps: dict[str, Stamp] = {}
        # By path, the settings that change in each Source of embedded data.
        self._embedded: dict[str, dict[str, str]] = {}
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
            return source.replace(**self._embedded[source.path])
        return source.replace(path=places.relative_to(self._path, path))

    def _embed(self, source: Source) -> None:
        try:
            extent = Extent.of(source, self._progress)
            number = len(self._embedded) + 1
            written, stamp = embedding.pack(self._archive, extent, number, self._progress)
        except (OSError, UserError) as error:
            raise UserError(f"The data cannot be embedded. {message_for(error)}") from error
        self.written_stamps[written] = stamp
        self._embedded[source.path] = {"path": written}
        if extent.folder not in (None, extent.path):
            self._embedded[source.path]["label_table"] = extent.path.name

    def _stamp(self, source: Source) -> None:
        stamp: Stamp | None
        try:
            stamp = Extent.of(source, self._progress).stamp(self._progress)
        except (OSError, UserError):
            # Keep the stamp of unavailable data (on an unplugged disk, say) to recognise it later.
            stamp = self._study.stamps.get(source.path)
        if stamp is not None:
            self.stamps[source.path] = self.written_stamps[self.as_written(source).path] = stamp
