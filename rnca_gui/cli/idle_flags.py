"""Refuses a flag that can change nothing. The readers refuse the flags for reading."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from rnca_gui.data.source import alignment_of
from rnca_gui.engine.study import Snapshot
from rnca_gui.errors import UserError
from rnca_gui.settings import Spec
from rnca_gui.studies.benchmarks.snapshot import BenchmarksSnapshot
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.needs import DATA_NEEDED, lacking_setting


def refuse_idle(spec: Spec, typed: Iterable[str], data: object = None) -> None:
    """`typed` names the settings that flags gave. Without `data`, it is read if it must be."""
    read: Callable[[], object] = cache(lambda: _read(spec) if data is None else data)
    checks, asked = DATA_NEEDED[type(spec)], _asked(spec, typed)
    for name in asked:
        _refuse(name, lacking_setting(spec, name))
    for name in asked:
        if name in checks and read() is not None:
            _refuse(name, checks[name](spec, read()))


def maybe_idle(spec: Spec, shown: Snapshot[Any] | None) -> list[str]:
    """The settings whose flags might be refused. Nothing is read."""
    checks, data = DATA_NEEDED[type(spec)], _shown_data(spec, shown)
    return [
        name
        for name in _asked(spec, vars(spec))
        if lacking_setting(spec, name)
        or (name in checks and (data is None or checks[name](spec, data)))
    ]


def _asked(spec: Spec, names: Iterable[str]) -> list[str]:
    """A default asks for nothing."""
    usual = type(spec)()
    return [name for name in names if getattr(spec, name) != getattr(usual, name)]


def _refuse(name: str, need: str) -> None:
    if need:
        flag = "match" if name == "class_map" else name.replace("_", "-")
        raise UserError(f"--{flag} can change nothing here. It needs {need}.")


def _read(spec: Spec) -> object:
    """None if the data cannot be used, which the study will say.

    Leaks are sought only in data with its own test set, which a mend may set aside.
    """
    from rnca_gui.data.loading import load, load_unmended
    from rnca_gui.studies.faces.tasks import Tasks

    try:
        if isinstance(spec, FacesSpec):
            tasks = Tasks()
            task = tasks.make(spec, at_once=True)
            return task if task.train.dataset.tested is None else tasks.make(spec)
        assert isinstance(spec, BenchmarksSpec)
        tables = [(source, alignment_of(source, spec.alignment)) for source in spec.tables]
        return all(
            read(*table).tested is not None for read in (load_unmended, load) for table in tables
        )
    except (UserError, OSError, MemoryError):
        return None


def _shown_data(spec: Spec, shown: Snapshot[Any] | None) -> object:
    if shown is None or shown.spec != spec:
        return None
    if isinstance(shown, BenchmarksSnapshot):
        return all(table.own_split for table in shown.tables)
    return shown.task if isinstance(shown, FacesSnapshot) else None
