"""What is exported, and how it is saved."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rnca_gui.atomic import atomic_write
from rnca_gui.engine.study import Study
from rnca_gui.errors import UserError
from rnca_gui.render.view import View
from rnca_gui.studies.catalog import KINDS


@dataclass(frozen=True, eq=False)
class Result:
    """A workspace's snapshot, as the user is looking at it."""

    workspace: str
    snapshot: Any
    view: View = field(default_factory=View)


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
