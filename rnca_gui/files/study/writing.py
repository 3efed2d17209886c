"""Saves a study atomically: on any failure, the previous file is unchanged."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from rnca_gui.atomic import atomic_write
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.readers.packed import write_packed
from rnca_gui.data.reading import photo_files
from rnca_gui.data.source import PACKED_SUFFIX, Source
from rnca_gui.errors import UserError, message_for
from rnca_gui.files.study import check_revision, packing, revision_of
from rnca_gui.files.study.archive import (
    MANIFEST,
    RESULTS,
    check_members,
    embed,
    encode_array,
    encode_manifest,
    safe_name,
)
from rnca_gui.files.study.contents import Stamp, StudyFile
from rnca_gui.files.study.guesses import with_guesses
from rnca_gui.files.study.packing import Pack
from rnca_gui.files.study.places import EMBEDDED, absolute, relative_to, store_of
from rnca_gui.files.study.stamps import outdated, outside_tables, stamp_now, table_stamp
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.carrying import corrections_by_features
from rnca_gui.studies.faces.spec import FacesSpec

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
    path: Path,
    study: StudyFile,
    *,
    replaces: str | None = None,
    packs: Sequence[Pack] | None = None,
) -> Saved:
    """If `replaces` is given, only that revision is replaced.

    `packs`: what `packing.plan` gave, if the caller has asked it already.
    """
    check_revision(path, replaces)
    if packs is None:
        packs = packing.plan(study)
    placed = packing.without_unused_table(study.with_data(absolute))
    named = set(placed.named_sources())
    unmigrated = {each: reading for each, reading in placed.unmigrated.items() if each in named}
    placed = replace(placed, unmigrated=unmigrated)
    with atomic_write(path) as draft, _packed(placed, packs) as packed:
        data = _write(draft, path, with_guesses(packed))
        revision = revision_of(draft)
        # Embedding may have taken minutes.
        check_revision(path, replaces)
    return Saved(replace(study, stamps=data.stamps), revision, data.warnings)


@contextmanager
def _packed(study: StudyFile, packs: Sequence[Pack]) -> Iterator[StudyFile]:
    """The study with temporary files of its packs, as if they had come from a study file."""
    if not packs:
        yield study
        return
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, pack in enumerate(packs):
            name = safe_name(pack.dataset.name + PACKED_SUFFIX)
            paths.append(Path(folder, EMBEDDED, str(number), name))
            try:
                paths[-1].parent.mkdir(parents=True)
                write_packed(paths[-1], pack.dataset, photo_files(pack.dataset))
            except (OSError, UserError) as error:
                raise UserError(f"The data cannot be embedded. {message_for(error)}") from error
            # Checked afterwards, so that a change during packing is noticed too.
            _check_unchanged(study, pack)
        faces = study.spec("faces")
        assert isinstance(faces, FacesSpec)
        specs = {**study.specs, "faces": corrections_by_features(faces)}
        yield packing.with_packs(replace(study, specs=specs), packs, paths)


def _check_unchanged(study: StudyFile, pack: Pack) -> None:
    files = (each for source in pack.sources for each in (source, source.features_file) if each)
    for path in {each.path for each in files}:
        stale = outdated(study, path)
        if stale:
            titles = " and ".join(KINDS[name].title for name in stale)
            raise UserError(
                f"The study was not saved: {Path(path).name} has changed on disk since it was "
                f"read, so it cannot be embedded beside these results. Run {titles} again "
                "(in the window: Run ▸ Restart), and then save."
            )


def _write(draft: Path, path: Path, study: StudyFile) -> "_Data":
    with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        data = _Data(path, study, archive)
        written = replace(study.with_data(data.as_written), stamps=data.written_stamps)
        archive.writestr(MANIFEST, encode_manifest(written))
        for workspace, results in study.results.items():
            for name, array in results.items():
                archive.writestr(f"{RESULTS}{workspace}/{name}.npy", encode_array(array))
        check_members(archive.infolist())
        checkpoint("Saving")
    return data


class _Data:
    """Embeds or stamps each file once, however many Sources name it."""

    def __init__(self, path: Path, study: StudyFile, archive: ZipFile) -> None:
        self._path, self._study, self._archive = path, study, archive
        self.stamps = dict(study.stamps)
        self.warnings: list[str] = []
        self.written_stamps: dict[str, Stamp] = {}
        # By its path, what is written for each embedded file.
        self._embedded: dict[str, str] = {}
        for source in {source.path: source for source in study.data()}.values():
            if store_of(source) is not None:
                self._embed(source)
            else:
                self._stamp(source)

    def as_written(self, source: Source) -> Source:
        path = Path(source.path)
        # Unpacked data exists only in the study file, so embed it even if the table is not in use.
        if source.path not in self._embedded and store_of(source) and path.is_file():
            self._embed(source)
        written = self._embedded.get(source.path) or relative_to(self._path, path)
        return source.replace(path=written)

    def _embed(self, source: Source) -> None:
        number = len(self._embedded) + 1
        try:
            written, stamp = embed(self._archive, Path(source.path), number)
        except OSError as error:
            raise UserError(f"The data cannot be embedded. {message_for(error)}") from error
        self._embedded[source.path] = written
        self.written_stamps[written] = stamp

    def _stamp(self, source: Source) -> None:
        path = Path(source.path)
        now = {path: stamp_now(source)}
        for table in outside_tables(self._study, source.path):
            now[table] = table_stamp(table)
        stale = outdated(self._study, source.path) if now[path] else {}
        if stale:
            now = dict.fromkeys(now) | {path: next(iter(stale.values()))}
            self.warnings.append(CHANGED.format(path.name))
        for place, found in now.items():
            # Keep the stamp of unavailable data (on an unplugged disk, say) to recognise it later.
            stamp = found or self._study.stamps.get(str(place))
            if stamp is not None:
                self.stamps[str(place)] = stamp
                self.written_stamps[relative_to(self._path, place)] = stamp
