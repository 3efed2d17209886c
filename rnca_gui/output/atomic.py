"""Writing a file so that a failure leaves whatever was there before."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rnca_gui.errors import UserError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` when the block ends well.

    Trouble with the disk is raised as a `UserError`.
    """
    target = Path(os.path.realpath(path))  # Write through a link, not over it.
    scratch = target.with_name(f".rnca-{secrets.token_hex(6)}{path.suffix}")
    try:
        if target.is_dir():
            raise UserError(f"Could not write {path}: it is a folder.")
        if target.exists() and not os.access(target, os.W_OK):
            raise UserError(f"Could not write {path}: it is read-only.")
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        with suppress(OSError):
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise UserError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
