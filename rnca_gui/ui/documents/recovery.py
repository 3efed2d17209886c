"""Autosaves unsaved settings, so that they can be recovered after a crash.

Each window has its own recovery file and holds a lock file beside it. A recovery file that is not
locked was left by a window that no longer exists. Whether a window on another computer still
exists cannot be known, so its file is offered too, with that computer's name.
"""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QLockFile, QObject, QSysInfo

from rnca_gui.atomic import atomic_write
from rnca_gui.data.dataset import Origin
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError
from rnca_gui.paths import state_dir
from rnca_gui.study_file import manifest
from rnca_gui.study_file.contents import StudyFile
from rnca_gui.study_file.places import absolute
from rnca_gui.ui.documents.session import Session
from rnca_gui.ui.widgets.signals import Signal, timer

DELAY_MILLISECONDS = 1000


@dataclass(frozen=True)
class RecoveryFile:
    """The unsaved settings of a window that is gone, and the file that they were changes to."""

    study: StudyFile
    origin: Path | None
    time: datetime
    file: Path
    lock: QLockFile
    # The revision of `origin`, and the user's data, as that window had read them.
    revision: str | None = None
    read: tuple[Origin, ...] = ()
    # The other computer that holds its lock, in a shared home folder.
    computer: str = ""

    def discard(self) -> None:
        with suppress(OSError):
            self.file.unlink()
            if self.computer:
                self.file.with_suffix(".lock").unlink()
        self.lock.unlock()


class Recovery(QObject):
    # Autosaving failed. Emitted only once, until an autosave succeeds again.
    failed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)  # type: ignore[arg-type, unused-ignore]
        self._session = session
        self._file = state_dir() / "recovery" / f"{uuid.uuid4().hex}.unsaved"
        self._lock = _lock_of(self._file)
        self._offered: RecoveryFile | None = None
        self._discarded: object = None
        self._failing = False
        self._writer: threading.Thread | None = None
        self._timer = timer(self, self._begin_saving, once=True)
        session.changed.connect(self._changed)
        session.settled.connect(self._note_data)

    def save(self) -> None:
        self._begin_saving()
        self._finish_saving()

    def _begin_saving(self) -> None:
        """Write in a background thread, because the disk may take longer than a frame."""
        self._timer.stop()
        self._finish_saving()
        session = self._session
        if session.temporary or not session.modified or session.own_specs == self._discarded:
            with suppress(OSError):
                self._file.unlink()
        elif self._take_lock():
            study = StudyFile(session.showing, session.own_specs, origins=session.origins)
            unsaved = study, session.path, session.revision
            self._writer = threading.Thread(target=self._write, args=unsaved, name="recovery")
            self._writer.start()
        else:
            self._fail()

    def _finish_saving(self) -> None:
        if self._writer is not None:
            self._writer.join()

    def _take_lock(self) -> bool:
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            return self._lock.isLocked() or self._lock.tryLock(0)
        return False

    def _write(self, study: StudyFile, origin: Path | None, revision: str) -> None:
        try:
            read = {each for origins in study.origins.values() for each in origins}
            used = {source.path for source in study.data()}
            plain = [_to_plain(each) for each in read if each.source.path in used]
            first_line = json.dumps([str(origin or ""), revision, plain]).encode() + b"\n"
            with atomic_write(self._file) as draft:
                draft.write_bytes(first_line + manifest.encode(study.with_data(absolute)))
        except (OSError, UserError):
            self._fail()
        else:
            self._failing = False

    def _fail(self) -> None:
        if not self._failing:
            self._failing = True
            self.failed.emit()

    def mark_discarded(self) -> None:
        """Record that the user agreed to discard the current unsaved settings."""
        self._discarded = self._session.own_specs

    def close(self) -> None:
        """Keep the recovery file if the window closed without asking the user, as on a signal."""
        self.save()
        self._lock.unlock()
        self._release()

    def find_abandoned(self) -> RecoveryFile | None:
        """Return the newest abandoned recovery file, locked so that no other window offers it."""
        self._release()
        times = {}
        with suppress(OSError):
            for file in self._file.parent.glob("[!.]*.unsaved"):
                with suppress(OSError):
                    times[file] = file.stat().st_mtime
        for file in sorted(times.keys() - {self._file}, key=times.__getitem__, reverse=True):
            lock = _lock_of(file)
            computer = "" if (free := lock.tryLock(0)) else _other_computer(lock)
            if not (free or computer):
                continue
            with suppress(OSError, ValueError, TypeError):
                first, _, rest = file.read_bytes().partition(b"\n")
                head = json.loads(first)
                # Earlier versions wrote the path alone.
                written, revision, plain = (head, None, []) if isinstance(head, str) else head
                origin, read = Path(written) if written else None, tuple(map(_from_plain, plain))
                time = datetime.fromtimestamp(times[file])
                self._offered = RecoveryFile(
                    manifest.decode(rest), origin, time, file, lock, revision, read, computer
                )
                return self._offered
            lock.unlock()
        return None

    def _release(self) -> None:
        if self._offered is not None:
            self._offered.lock.unlock()
            self._offered = None

    def _changed(self) -> None:
        self._discarded = None
        if not self._session.modified:
            self.save()
        self._save_soon()

    def _note_data(self) -> None:
        """The data may have been read only after the last autosave."""
        if self._session.origins:
            self._save_soon()

    def _save_soon(self) -> None:
        # Do not restart a running timer, or a long drag would keep postponing the autosave.
        if self._session.modified and not self._timer.isActive():
            self._timer.start(DELAY_MILLISECONDS)


def _to_plain(read: Origin) -> list[object]:
    source = absolute(read.source).to_plain()
    return [source, read.alignment.to_plain(), read.checksum, read.sha256, read.state]


def _from_plain(plain: list[Any]) -> Origin:
    source, alignment, *digests = plain
    return Origin(Source.from_plain(source), Alignment.from_plain(alignment), *map(str, digests))


def _other_computer(lock: QLockFile) -> str:
    """The name of the computer that holds `lock`, unless it is this one."""
    name = lock.getLockInfo()[2]
    return name if name and name != QSysInfo.machineHostName() else ""


def _lock_of(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    # A lock is stale only when its process has ended, however old it is.
    lock.setStaleLockTime(0)
    return lock
