"""Atomic file writes: a failure leaves the previous file unchanged."""

import errno
import os
import re
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rnca_gui.errors import UserError

RETRY_SECONDS = (0.02, 0.1, 0.4)
# A temporary file's name: the computer and the process that write it, then a random part.
SCRATCH_NAME = re.compile(r"\.rnca-(?:([0-9a-f]{8})-(\d{1,9})-)?[0-9a-f]{12}(\..*)?")
COMPUTER = f"{zlib.crc32(socket.gethostname().encode()):08x}"
# After this long, a temporary file is abandoned, whoever wrote it.
ABANDONED_SECONDS = 24 * 3600


def check_writable(path: Path) -> None:
    """Raise `UserError` if it can be known in advance that writing to `path` would fail."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise UserError(f"Could not write {path}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise UserError(f"Could not write {path}: it is a folder, or not an ordinary file.")
    if not all(os.access(place, os.W_OK) for place in (target, target.parent) if place.exists()):
        raise UserError(f"Could not write {path}: it is read-only.")


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds.

    An `OSError` is raised as a `UserError`.
    """
    target = Path(os.path.realpath(path))  # Replace a symlink's target, not the link.
    scratch = target.with_name(_scratch_name(path.suffix))
    try:
        check_writable(path)
        _remove_abandoned(target.parent)
        scratch.touch(exist_ok=False)
        yield scratch
        _flush(scratch)
        with suppress(OSError):
            shutil.copymode(target, scratch)
        _replace(scratch, target)
    except OSError as error:
        raise UserError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def replace_files(folder: Path, contents: Mapping[str, bytes], removed: Iterable[str]) -> None:
    """Write some files of a folder and remove others. After a failure, all are as they were.

    A link under a name that is written is replaced, and never followed.
    """
    drafts = {name: folder / _scratch_name() for name in contents}
    present = (name for name in (*removed, *contents) if os.path.lexists(folder / name))
    old = {name: folder / _scratch_name() for name in present}
    replaced = [name for name in contents if name in old and not (folder / name).is_symlink()]
    for name in replaced:
        check_writable(folder / name)
    _remove_abandoned(folder)
    try:
        with ExitStack() as undo:
            for name, draft in drafts.items():
                undo.callback(draft.unlink, missing_ok=True)
                draft.write_bytes(contents[name])
                _flush(draft)
                if name in replaced:
                    with suppress(OSError):
                        shutil.copymode(folder / name, draft)
            for name, aside in old.items():
                _replace(folder / name, aside)
                undo.callback(_replace, aside, folder / name)
            for name, draft in drafts.items():
                _replace(draft, folder / name)
                undo.callback((folder / name).unlink)
            undo.pop_all()
    except OSError as error:
        raise UserError(f"Could not write {folder / name}: {error.strerror or error}.") from error
    for aside in old.values():
        with suppress(OSError):
            aside.unlink()


def _scratch_name(suffix: str = "") -> str:
    return f".rnca-{COMPUTER}-{os.getpid()}-{secrets.token_hex(6)}{suffix}"


def _remove_abandoned(folder: Path) -> None:
    """Delete the temporary files that killed processes left in `folder`."""
    for file in folder.glob(".rnca-*"):
        if name := SCRATCH_NAME.fullmatch(file.name):
            import psutil

            ended = name[1] == COMPUTER and not psutil.pid_exists(int(name[2]))
            with suppress(OSError):
                if ended or time.time() - file.stat().st_mtime > ABANDONED_SECONDS:
                    file.unlink()


def _flush(scratch: Path) -> None:
    with scratch.open("r+b") as written:
        try:
            os.fsync(written.fileno())
        except OSError as error:
            # Some network and shared folders cannot be flushed, but are written all the same.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise


def _replace(scratch: Path, target: Path) -> None:
    """Rename with retries: on Windows it fails while a virus scanner has either file open."""
    for pause in RETRY_SECONDS:
        with suppress(PermissionError):
            scratch.replace(target)
            return
        time.sleep(pause)
    try:
        scratch.replace(target)
    except PermissionError as error:
        raise OSError("it is protected, or open in another program") from error


def save(path: Path, content: bytes, *, overwrite: bool) -> Path:
    with atomic_write(path) as scratch:
        scratch.write_bytes(content)
        if not overwrite and path.exists():
            raise UserError(f"{path} exists already, and was left as it is.")
    return path
