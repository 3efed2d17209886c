"""Autosaves unsaved settings, so that they can be recovered after a crash.

Each open document has its own recovery file, and its window holds a lock file beside it. A
recovery file that is not locked was left by a window that no longer exists. Whether a window on
another computer still exists cannot be known, so its file is offered too, with that computer's
name. Data that lasts only as long as the process is copied to a folder beside the file.
"""

import json
import shutil
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QLockFile, QObject

from rnca_gui.atomic import atomic_write
from rnca_gui.data.dataset import Origin
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.places import absolute, copied, is_temporary, temporary_folder
from rnca_gui.paths import state_dir
from rnca_gui.settings import Spec
from rnca_gui.ui.documents.session import Document, Session
from rnca_gui.ui.widgets.signals import Signal, timer

DELAY_MILLISECONDS = 1000
# How the name of a lesson's recovery file begins.
LESSON = "lesson-"


class Slot:
    """The place of one document's recovery file, with its lock and its copies of data."""

    def __init__(self, file: Path | None = None, *, lesson: bool = False) -> None:
        prefix = LESSON if lesson else ""
        self.file = file or _folder() / f"{prefix}{uuid.uuid4().hex}.unsaved"
        self.data = self.file.with_suffix(".data")
        self.lock = QLockFile(str(self.file.with_suffix(".lock")))
        # A lock is stale only when its process has ended, however old it is.
        self.lock.setStaleLockTime(0)

    def take_lock(self) -> bool:
        with suppress(OSError):
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            return self.lock.isLocked() or self.lock.tryLock(0)
        return False

    def computer(self) -> str:
        """The name of the one that holds the lock."""
        return self.lock.getLockInfo()[2] or ""

    def write(self, study: StudyFile, origin: Path | None, revision: str) -> None:
        from rnca_gui.files.study.archive import encode_manifest

        read = {each for origins in study.origins.values() for each in origins}
        used = {source.path for source in study.data() if not is_temporary(source)}
        plain = [_to_plain(each) for each in read if each.source.path in used]
        first_line = json.dumps([str(origin or ""), revision, plain]).encode() + b"\n"
        study = study.with_data(absolute).with_data(self._lasting)
        with atomic_write(self.file) as draft:
            draft.write_bytes(first_line + encode_manifest(study))

    def clear(self) -> None:
        with suppress(OSError):
            self.file.unlink()
        shutil.rmtree(self.data, ignore_errors=True)

    def _lasting(self, source: Source) -> Source:
        return copied(source, self.data) if is_temporary(source) else source


@dataclass(frozen=True)
class RecoveryFile:
    """The unsaved settings of a window that is gone, and the file that they were changes to."""

    study: StudyFile
    origin: Path | None
    time: datetime
    slot: Slot
    # The revision of `origin`, and the user's data, as that window had read them.
    revision: str | None = None
    read: tuple[Origin, ...] = ()
    # The other computer that holds its lock, in a shared home folder.
    computer: str = ""

    @property
    def name(self) -> str:
        if self.origin is not None:
            return self.origin.name
        return "a lesson's settings" if _is_lessons(self.slot.file) else "an untitled study"

    def take_study(self) -> tuple[StudyFile, list[str]]:
        """The study, with its own copy of the data that goes with this file, and its warnings."""

        from rnca_gui.files import migrate

        def taken(source: Source) -> Source:
            if not Path(source.path).is_relative_to(self.slot.data.absolute()):
                return source
            return copied(source, temporary_folder())

        return migrate.finish(self.study.with_data(taken))

    def discard(self) -> None:
        self.slot.clear()
        if self.computer:
            with suppress(OSError):
                self.slot.file.with_suffix(".lock").unlink()
        self.slot.lock.unlock()


class Recovery(QObject):
    # Autosaving failed. Emitted only once, until an autosave succeeds again.
    failed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)  # type: ignore[arg-type, unused-ignore]
        self._session = session
        self._slots: dict[Document, Slot] = {}
        self._offered: RecoveryFile | None = None
        self._discarded: dict[Document, Mapping[str, Spec]] = {}
        self._failing = False
        self._writer: threading.Thread | None = None
        self._timer = timer(self, self._begin_saving, once=True)
        session.changed.connect(self._changed)
        session.settled.connect(self._save_soon)

    def save(self) -> None:
        self._begin_saving()
        self._finish_saving()

    def mark_discarded(self) -> None:
        """Record that the user agreed to discard the current unsaved settings."""
        self._discarded = {each: study.specs for each, study in self._unsaved().items()}

    def close(self) -> None:
        """Keep the recovery files if the window closed without asking the user, as on a signal."""
        self.save()
        for slot in self._slots.values():
            slot.lock.unlock()
        self._release()

    def find_abandoned(self) -> RecoveryFile | None:
        """The newest one, studies before lessons, locked so that no other window offers it."""
        self._release()
        times = {}
        with suppress(OSError):
            for file in _folder().glob("[!.]*.unsaved"):
                with suppress(OSError):
                    times[file] = file.stat().st_mtime
        for file in sorted(times, key=lambda each: (_is_lessons(each), -times[each])):
            slot, computer = Slot(file), ""
            if not slot.take_lock():
                computer = slot.computer()
                if computer in ("", _this_computer()):
                    continue
            with suppress(OSError, ValueError, TypeError):
                self._offered = _read(slot, datetime.fromtimestamp(times[file]), computer)
                return self._offered
            slot.lock.unlock()
        return None

    def _unsaved(self) -> dict[Document, StudyFile]:
        session = self._session
        modified = filter(session.is_modified, session.documents)
        studies = {each: session.settings(each) for each in modified}
        return {
            each: study
            for each, study in studies.items()
            if study.specs != self._discarded.get(each)
        }

    def _begin_saving(self) -> None:
        """Write in a background thread, because the disk may take longer than a frame."""
        self._timer.stop()
        self._finish_saving()
        unsaved = self._unsaved()
        for document in self._slots.keys() - unsaved.keys():
            slot = self._slots.pop(document)
            slot.clear()
            slot.lock.unlock()
        jobs = []
        for document, study in unsaved.items():
            slot = self._slots.setdefault(document, Slot(lesson=document.lesson is not None))
            if slot.take_lock():
                jobs.append((slot, study, document.path, document.revision))
            else:
                self._fail()
        if jobs and not threading.main_thread().is_alive():
            # Python is exiting, and may start no more threads.
            self._write(*jobs)
        elif jobs:
            self._writer = threading.Thread(target=self._write, args=jobs, name="recovery")
            self._writer.start()

    def _finish_saving(self) -> None:
        if self._writer is not None:
            self._writer.join()

    def _write(self, *jobs: tuple[Slot, StudyFile, Path | None, str]) -> None:
        try:
            for slot, study, origin, revision in jobs:
                slot.write(study, origin, revision)
        except (OSError, UserError):
            self._fail()
        else:
            self._failing = False

    def _fail(self) -> None:
        if not self._failing:
            self._failing = True
            self.failed.emit()

    def _release(self) -> None:
        if self._offered is not None:
            self._offered.slot.lock.unlock()
            self._offered = None

    def _changed(self) -> None:
        self._discarded = {}
        session = self._session
        if any(
            each not in session.documents or not session.is_modified(each) for each in self._slots
        ):
            self.save()
        self._save_soon()

    def _save_soon(self) -> None:
        # Do not restart a running timer, or a long drag would keep postponing the autosave.
        if self._session.modified and not self._timer.isActive():
            self._timer.start(DELAY_MILLISECONDS)


def _folder() -> Path:
    return state_dir() / "recovery"


def _is_lessons(file: Path) -> bool:
    return file.name.startswith(LESSON)


def _read(slot: Slot, time: datetime, computer: str) -> RecoveryFile:
    from rnca_gui.files import migrate
    from rnca_gui.files.study.archive import decode_manifest

    first, _, rest = slot.file.read_bytes().partition(b"\n")
    written, revision, plain = migrate.upgrade_recovery_head(json.loads(first))
    origin = Path(written) if written else None
    read = tuple(map(_from_plain, plain))
    return RecoveryFile(decode_manifest(rest), origin, time, slot, revision, read, computer)


def _to_plain(read: Origin) -> list[object]:
    source = absolute(read.source).to_plain()
    training = [] if read.training is None else [_to_plain(read.training)]
    return [source, read.alignment.to_plain(), read.checksum, read.sha256, read.state, *training]


def _from_plain(plain: list[Any]) -> Origin:
    source, alignment, checksum, sha256, state, *training = plain
    return Origin(
        Source.from_plain(source),
        Alignment.from_plain(alignment),
        str(checksum),
        str(sha256),
        str(state),
        next(map(_from_plain, training), None),
    )


def _this_computer() -> str:
    """Its name as Qt writes it into a lock, which on Windows is not the host name."""
    probe = Slot()
    probe.take_lock()
    name = probe.computer()
    probe.lock.unlock()
    return name
