"""Converts between absolute data paths and the paths stored in a study file."""

import os
from contextlib import suppress
from pathlib import Path

from rnca_gui.data.samples import resolve
from rnca_gui.data.source import Source


def absolute(source: Source) -> Source:
    """The same Source with an absolute path."""
    return source.at(str(absolute_path(resolve(source))))


def absolute_path(path: Path) -> Path:
    """Links are followed only where `..` would make the path ambiguous."""
    return Path(os.path.realpath(path)) if ".." in path.parts else path.absolute()


def relative_to(study: Path, data: Path) -> str:
    """A path with forward slashes that begins with a dot; on another drive, the absolute one."""
    routes = [data.as_posix()]
    # Either path may go through a symlink. Prefer the relative path with the fewest "..", which is
    # most likely to survive a move.
    for start in (_home(study), study.absolute().parent):
        for end in (data, Path(os.path.realpath(data.parent), data.name)):
            with suppress(ValueError):
                route = Path(os.path.relpath(end, start)).as_posix()
                if os.path.realpath(seen_from(study, route)) == os.path.realpath(data):
                    routes.append(route if route.startswith("../") else f"./{route}")
    return min(routes, key=lambda route: (not route.startswith("."), route.count("../")))


def seen_from(study: Path, written: str) -> str:
    """The absolute path that `written` stands for in this study file."""
    if "\0" in written:
        raise ValueError("a path holds a null character")
    os.fsencode(written)
    return os.path.normpath(_home(study) / written)


def _home(study: Path) -> Path:
    return Path(os.path.realpath(study)).parent
