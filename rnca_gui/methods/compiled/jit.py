"""Compiling with numba on first use, with a disk cache if one can be read and written."""

import tempfile
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba

from rnca_gui.errors import UserError

P = ParamSpec("P")
T = TypeVar("T")

# No compiled function allocates, so none needs numba's reference counts, which threads contend for.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_compiling = threading.Lock()
_USUAL_TRIES = tempfile.TMP_MAX


class Compiled(Generic[P, T]):
    """A function with one signature, compiled or loaded when it is first called."""

    def __init__(self, function: Callable[P, T], signature: str, options: dict[str, Any]) -> None:
        self._function = function
        self._signature = signature
        self._options = _OPTIONS | options
        self._ready: Callable[P, T] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return (self._ready or self.load())(*args, **kwargs)

    def load(self) -> Callable[P, T]:
        with _compiling:
            if self._ready is None:
                self._ready = self._compile()
            return self._ready

    def is_at_hand(self) -> bool:
        """Whether it is in memory, or on disk and newer than its source."""
        if self._ready is not None:
            return True
        if numba.config.DISABLE_JIT:
            return False
        source = Path(self._function.__code__.co_filename)
        with suppress(RuntimeError, OSError):
            indexes = self._cached(".nbi")
            return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)
        return False

    def _cached(self, suffix: str) -> list[Path]:
        folder = Path(self._dispatcher(cache=True).stats.cache_path)
        module = Path(self._function.__code__.co_filename).stem
        return list(folder.glob(f"{module}.{self._function.__name__}-*{suffix}"))

    def _dispatcher(self, cache: bool) -> Any:
        # numba tries a cache folder with a temporary file. Where Windows forbids one, as in Program
        # Files, all but the newest Pythons try two billion names before they give up.
        tempfile.TMP_MAX = 100  # type: ignore[misc]
        try:
            return numba.njit(cache=cache, **self._options)(self._function)
        finally:
            tempfile.TMP_MAX = _USUAL_TRIES  # type: ignore[misc]

    def _compile(self) -> Callable[P, T]:
        if numba.config.DISABLE_JIT:
            raise UserError("Training needs numba's compiler. Unset NUMBA_DISABLE_JIT.")
        try:
            for code in self._cached(".nbc"):
                if not _matches_checksum(code):
                    code.unlink(missing_ok=True)
            dispatcher = self._dispatcher(cache=True)
            dispatcher.compile(self._signature)
            if dispatcher.stats.cache_misses:
                for code in self._cached(".nbc"):
                    code.with_suffix(".crc").write_bytes(_checksum(code))
        except Exception:  # No folder to write to, a full disk, or a damaged file of any kind.
            with suppress(RuntimeError, OSError):
                self._dispatcher(cache=True).recompile()  # Empties the cache for the next launch.
            dispatcher = self._dispatcher(cache=False)
            dispatcher.compile(self._signature)
        dispatcher.disable_compile()
        return cast(Callable[P, T], dispatcher)


def _checksum(code: Path) -> bytes:
    return zlib.crc32(code.read_bytes()).to_bytes(4)


def _matches_checksum(code: Path) -> bool:
    """numba does not check its cached machine code, so a damaged file would crash every launch."""
    with suppress(FileNotFoundError):
        return code.with_suffix(".crc").read_bytes() == _checksum(code)
    return False


def compiled(signature: str, **options: Any) -> Callable[[Callable[P, T]], Compiled[P, T]]:
    """For a function that Python calls."""
    return lambda function: Compiled(function, signature, options)


def inner(function: Callable[P, T]) -> Callable[P, T]:
    """For a function that only compiled code calls."""
    return cast(Callable[P, T], numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
