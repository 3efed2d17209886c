"""Compiling with numba on first use, through numba's own disk cache."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba

from rnca_gui.errors import UserError
from rnca_gui.paths import cache_dir

P = ParamSpec("P")
T = TypeVar("T")

# No compiled function allocates, so none needs numba's reference counts, which threads contend for.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_compiling = threading.Lock()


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

    def is_loaded(self) -> bool:
        return self._ready is not None

    def _compile(self) -> Any:
        if numba.config.DISABLE_JIT:
            raise UserError("Training needs numba's compiler. Unset NUMBA_DISABLE_JIT.")
        if sys.platform == "win32" and not numba.config.CACHE_DIR:
            # numba would try the install first, and that hangs where Windows forbids writing.
            numba.config.CACHE_DIR = str(cache_dir() / "numba")
        try:
            return numba.njit(self._signature, cache=True, **self._options)(self._function)
        except Exception:  # numba raises if it has nowhere to write, or cannot read its cache.
            with suppress(RuntimeError, OSError):
                numba.njit(cache=True)(self._function).recompile()  # Empties the cache.
            return numba.njit(self._signature, **self._options)(self._function)


def compiled(signature: str, **options: Any) -> Callable[[Callable[P, T]], Compiled[P, T]]:
    """For a function that Python calls."""
    return lambda function: Compiled(function, signature, options)


def inner(function: Callable[P, T]) -> Callable[P, T]:
    """For a function that only compiled code calls."""
    return cast(Callable[P, T], numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
