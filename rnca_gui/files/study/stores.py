"""Folders for data that has no place of its own: from inside a study file, or from `explore`."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from rnca_gui.atomic import atomic_write
from rnca_gui.data.source import Source
from rnca_gui.paths import APP_NAME, cache_dir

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
            shutil.copyfile(source.path, draft)
    return source.replace(path=str(copy))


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
