"""Keeps unsaved settings on disk, so that they can be had back after a crash.

Each window has a file of its own and holds a lock beside it. A file whose lock is free was left by
a window that is gone.
"""

import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PyQt6.QtCore import QLockFile, QObject, QTimer

from rnca_gui.errors import UserError
from rnca_gui.output.atomic import atomic_write
from rnca_gui.output.study_file import manifest
from rnca_gui.output.study_file.contents import StudyFile
from rnca_gui.output.study_file.places import absolute
from rnca_gui.paths import state_dir
from rnca_gui.ui.documents.session import Session
from rnca_gui.ui.signals import Signal

DELAY_MILLISECONDS = 1000


@dataclass(frozen=True)
class Orphan:
    """The unsaved settings of a window that is gone, and the file that they were changes to."""

    study: StudyFile
    origin: Path | None
    time: datetime
    file: Path
    lock: QLockFile

    def discard(self) -> None:
        with suppress(OSError):
            self.file.unlink()
        self.lock.unlock()


class Recovery(QObject):
    # Changes could not be kept. It is sent once, until keeping them has worked again.
    failed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)  # type: ignore[arg-type, unused-ignore]
        self._session = session
        self._file = state_dir() / "recovery" / f"{uuid.uuid4().hex}.unsaved"
        self._lock = _lock_of(self._file)
        self._offered: Orphan | None = None
        self._given_up: object = None
        self._failing = False
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.save)
        session.changed.connect(self._changed)

    def save(self) -> None:
        self._timer.stop()
        session = self._session
        if not session.modified or session.own_specs == self._given_up:
            with suppress(OSError):
                self._file.unlink()
            return
        was_failing, self._failing = self._failing, not self._write()
        if self._failing and not was_failing:
            self.failed.emit()

    def _write(self) -> bool:
        session = self._session
        with suppress(OSError, UserError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self._lock.isLocked() or self._lock.tryLock(0):
                study = StudyFile(session.showing, session.own_specs).with_data(absolute)
                origin = json.dumps(str(session.path or "")).encode()
                with atomic_write(self._file) as draft:
                    draft.write_bytes(origin + b"\n" + manifest.encode(study))
                return True
        return False

    def give_up(self) -> None:
        """The user has agreed to lose the settings as they are now."""
        self._given_up = self._session.own_specs

    def close(self) -> None:
        """A window that was closed with no question, as by a signal, leaves its file behind."""
        self.save()
        self._lock.unlock()
        self._release()

    def find_orphan(self) -> Orphan | None:
        """The newest. It is locked, so that no other window offers it too."""
        self._release()
        times = {}
        with suppress(OSError):
            for file in self._file.parent.glob("[!.]*.unsaved"):
                with suppress(OSError):
                    times[file] = file.stat().st_mtime
        for file in sorted(times.keys() - {self._file}, key=times.__getitem__, reverse=True):
            lock = _lock_of(file)
            if not lock.tryLock(0):
                continue
            with suppress(OSError, ValueError, TypeError):
                first, _, rest = file.read_bytes().partition(b"\n")
                origin = Path(written) if (written := json.loads(first)) else None
                time = datetime.fromtimestamp(times[file])
                self._offered = Orphan(manifest.decode(rest), origin, time, file, lock)
                return self._offered
            lock.unlock()
        return None

    def _release(self) -> None:
        if self._offered is not None:
            self._offered.lock.unlock()
            self._offered = None

    def _changed(self) -> None:
        self._given_up = None
        if not self._session.modified:
            self.save()
        # It is not restarted, so that a long drag does not put the saving off.
        elif not self._timer.isActive():
            self._timer.start(DELAY_MILLISECONDS)


def _lock_of(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    # A lock is stale only when its process has ended, however old it is.
    lock.setStaleLockTime(0)
    return lock
