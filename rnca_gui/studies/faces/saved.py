"""Checks that the results in a study file have the shapes that the Faces study gives its own."""

from collections.abc import Mapping

import numpy as np

from rnca_gui.data.task import Task
from rnca_gui.engine.study import Results, is_finite
from rnca_gui.errors import UserError
from rnca_gui.learners.registry import METHODS, is_own
from rnca_gui.methods.retrieval import FIGURES
from rnca_gui.studies.faces.spec import MOST_GRID_VALUES

# For each array, its kind and then its shape. A letter is a length on which the arrays agree.
Layout = Mapping[str, tuple[str, *tuple[int | str, ...]]]

VALIDATION: Layout = {"lams": ("f", "n"), "errors": ("f", "n", "folds")}
BY_COMPONENTS: Layout = {"components": ("i", "n"), "errors": ("f", "n"), "ranks": ("f", "n")}
REPEATS: Layout = {
    "seeds": ("i",),
    "methods": ("U", "n"),
    "errors": ("f", "n", 3),
    "differences": ("f", "n", 3),
}
RETRIEVAL: Layout = {
    **dict.fromkeys(FIGURES, ("f",)),
    **dict.fromkeys(("false_accepts", "true_accepts"), ("f", "points")),
}


def check_fit(name: str, saved: Results, components: int, features: int) -> None:
    layout: Layout = {
        "components": ("f", components, features),
        "history": ("f", "steps", 2),
        "scale": ("f",),
        "converged": ("b",),
    }
    _require(name, _fits(saved, layout) and is_finite(saved))
    _check_retrieval(name, saved)


def check_job(name: str, saved: Results, task: Task) -> None:
    if name == "validation":
        sound = _fits(saved, VALIDATION) and np.isfinite(saved["errors"]).any(axis=1).all()
        _require(name, sound and ((saved["lams"] > 0) & np.isfinite(saved["lams"])).all())
    elif name == "lam_range":
        _require(name, _fits(saved, {"lams": ("f", "n")}) and is_finite(saved))
        lams = saved["lams"]
        _require(name, 1 < len(lams) <= MOST_GRID_VALUES and (np.diff(lams, prepend=0) > 0).all())
    elif name == "repeats":
        means: Layout = {"retrieval": ("f", "n", len(FIGURES))} if task.unseen else {}
        _require(
            name,
            _fits(saved, {**REPEATS, **means})
            and all(key in METHODS or is_own(key) for key in saved["methods"].tolist()),
        )
    elif name.endswith("_by_components") and not is_own(name):
        _require(name, _fits(saved, BY_COMPONENTS) and (saved["components"] > 0).all())
    else:
        layout: Layout = {"train": ("i", len(task.train.y)), "test": ("i", len(task.test.y))}
        _require(name, _fits(saved, {**layout, "detail": ("U",)}))
        _require(name, all(np.isin(saved[key], range(len(task.classes))).all() for key in layout))
        pictures: dict[str, tuple[str, *tuple[int | str, ...]]] = {}
        if "filters" in saved:
            pictures["filters"] = ("f", "r", task.train.X.shape[1])
        if "train_embedding" in saved or "test_embedding" in saved:
            pictures |= {f"{part}_embedding": ("f", len(saved[part]), "r") for part in layout}
        _require(name, _fits(saved, pictures) and is_finite(saved))
        _check_retrieval(name, saved)


def check_resamples(saved: Results, task: Task, components: int) -> None:
    layout: Layout = {
        "components": ("f", "n", components, task.train.X.shape[1]),
        "predicted": ("i", "n", len(task.test.y)),
    }
    _require("resamples", _fits(saved, layout) and is_finite(saved))
    _require("resamples", np.isin(saved["predicted"], range(len(task.classes))).all())


def check_learning_curve(saved: Results, shape: tuple[int, ...]) -> None:
    _require("learning_curve", _fits(saved, {"errors": ("f", *shape)}) and is_finite(saved))


def check_step_errors(saved: Results) -> None:
    layout: Layout = {"steps": ("i", "n"), "train": ("f", "n"), "test": ("f", "n")}
    _require("by_step", _fits(saved, layout) and is_finite(saved) and saved["steps"].min() >= 0)


def check_suspects(saved: Results, task: Task) -> None:
    count = len(task.train.y)
    layout: Layout = {"lam": ("f",), "probability": ("f", count), "suggested": ("i", count)}
    _require("suspects", _fits(saved, layout))
    _require("suspects", np.isin(saved["suggested"], range(len(task.classes))).all())
    listed = saved["probability"][saved["suggested"] != task.train.y]
    _require("suspects", ((listed >= 0) & (listed <= 1)).all())


def _check_retrieval(name: str, saved: Results) -> None:
    if saved.keys() & RETRIEVAL.keys():
        _require(name, _fits(saved, RETRIEVAL) and saved["false_accepts"][0] == 0)
        _require(name, all(((saved[key] >= 0) & (saved[key] <= 1)).all() for key in RETRIEVAL))


def _fits(saved: Results, layout: Layout) -> bool:
    lengths: dict[str, int] = {}
    for key, (kind, *shape) in layout.items():
        array = saved.get(key)
        if array is None or (array.dtype.kind, array.ndim) != (kind, len(shape)) or not array.size:
            return False
        for wanted, length in zip(shape, array.shape, strict=True):
            if length != (
                lengths.setdefault(wanted, length) if isinstance(wanted, str) else wanted
            ):
                return False
    return True


def _require(name: str, sound: object) -> None:
    if not sound:
        raise UserError(
            f"The saved Faces results are damaged ({name} has the wrong shape or values). "
            "Restart to compute them again."
        )
