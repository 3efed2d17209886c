"""What is exported, and how a long export is watched."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rnca_gui.atomic import atomic_write
from rnca_gui.engine.study import Monitor, Study
from rnca_gui.errors import UserError
from rnca_gui.render.view import View
from rnca_gui.studies.catalog import KINDS

# Called with what is being done, and the share of the work that is done. It cancels by raising.
Progress = Callable[[str, float], None]


def unwatched(text: str, share: float) -> None:
    """For a caller that shows no progress."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a part of the work, which takes the whole from `start` to `end`."""
    return lambda text, share: progress(text, start + share * (end - start))


@dataclass(frozen=True, eq=False)
class Result:
    """A workspace's snapshot, as the user is looking at it."""

    workspace: str
    snapshot: Any
    view: View = field(default_factory=View)


class ProgressMonitor(Monitor[Any]):
    """Passes a study's progress on, and lets the watcher cancel it."""

    def __init__(self, progress: Progress, text: str) -> None:
        super().__init__()
        self._progress, self._text, self._share = progress, text, 0.0

    def progress(self, text: str, done: int = 0, total: int = 0) -> None:
        self._share = done / total if total else self._share
        self.check()

    def step(self, make_snapshot: Callable[[], Any], *, optimiser: bool = True) -> None:
        self.check()

    def check(self) -> None:
        self._progress(self._text, self._share)


def resumed(result: Result, spec: Any) -> Study[Any, Any]:
    """A study of our own that need not train again what the result holds.

    `spec` may differ from the result's only in which comparisons it asks for.
    """
    study = KINDS[result.workspace].make_study()
    if result.snapshot.final:
        study.restore(spec, result.snapshot.results())
    return study


def save(path: Path, content: bytes, *, overwrite: bool) -> Path:
    with atomic_write(path) as scratch:
        scratch.write_bytes(content)
        if not overwrite and path.exists():
            raise UserError(f"{path} exists already, and was left as it is.")
    return path
