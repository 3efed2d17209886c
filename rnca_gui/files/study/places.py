"""Where a study's data lies: its paths in the file, and folders for data that has no place."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from rnca_gui.atomic import atomic_write
from rnca_gui.data import in_memory
from rnca_gui.data.source import Source, resolve
from rnca_gui.paths import APP_NAME, cache_dir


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


# Such data lies at STORE/FOLDER/FILE, and the name of the store tells where it came from.
EMBEDDED = f"{APP_NAME}-embedded"
EXPLORED = f"{APP_NAME}-explored"


def store_of(source: Source) -> str | None:
    """None for data that the user keeps."""
    name = Path(source.path).parent.parent.name
    return name if name in (EMBEDDED, EXPLORED) else None


def is_temporary(source: Source) -> bool:
    """Whether it is gone when this process ends."""
    return store_of(source) is not None and Path(source.path).is_relative_to(temporary_folder())


def copied(source: Source, folder: Path) -> Source:
    """The same data, in a store of the same name in `folder`."""
    copy = folder.absolute().joinpath(*Path(source.path).parts[-3:])
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(copy) as draft:
            if in_memory.held(Path(source.path)) is None:
                shutil.copyfile(source.path, draft)
            else:
                _pack(source, draft)
    return source.replace(path=str(copy))


def write_held(source: Source) -> None:
    """Write samples that are held in memory to their file, for another process to read."""
    path = Path(source.path)
    if in_memory.held(path) is not None:
        with atomic_write(path) as draft:
            _pack(source, draft)


def _pack(source: Source, path: Path) -> None:
    from rnca_gui.data.loading import load_unmended
    from rnca_gui.data.readers.packed import write_packed

    write_packed(path, load_unmended(source), ())


def embedded_stores() -> Iterator[Path]:
    """Where a study's data can be unpacked, the best first."""
    with suppress(OSError):
        store = cache_dir().absolute() / EMBEDDED
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(store, os.W_OK):
            yield store
    yield temporary_store(EMBEDDED)


def temporary_store(name: str) -> Path:
    store = temporary_folder() / name
    store.mkdir(exist_ok=True)
    return store


@cache
def temporary_folder() -> Path:
    """A folder that lasts as long as the process."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
