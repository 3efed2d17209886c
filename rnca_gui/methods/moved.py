"""Forwards the module paths that version 1 pickles refer to, to their current locations."""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

_NEW_PLACES = {
    "hyperkernel": "rknn.hyperkernel",
    "hyperkernel_basis": "rknn.basis",
    "rknn_measure": "rknn.measure",
    "rknn_solver": "rknn.solver",
}


def forward(new_place: str) -> Callable[[str], Any]:
    """A module's `__getattr__` that imports `new_place` when one of its classes is asked for."""

    def find(name: str) -> Any:
        if not name.lstrip("_")[:1].isupper():
            raise AttributeError(name)
        return getattr(import_module(f"rnca_gui.methods.{new_place}"), name)

    return find


def register_old_names() -> None:
    for old, new in _NEW_PLACES.items():
        module = sys.modules[f"rnca_gui.methods.{old}"] = ModuleType(f"rnca_gui.methods.{old}")
        vars(module)["__getattr__"] = forward(new)
