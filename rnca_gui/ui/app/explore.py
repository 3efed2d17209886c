"""`explore`: checks its arguments and the system before Qt is loaded, and opens the window."""

import gc
import os
import re
import sys
import tempfile
import threading
import uuid
import weakref
from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from rnca_gui.data import in_memory
from rnca_gui.data.explored import explored_samples
from rnca_gui.data.labels import class_text
from rnca_gui.data.source import PACKED_SUFFIX, Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.places import EXPLORED, temporary_store
from rnca_gui.learners.registry import allow
from rnca_gui.settings.changes import plain_values, with_changes
from rnca_gui.studies.faces.spec import PICTURED, FacesSpec
from rnca_gui.ui.app.system_libraries import advice_on_libraries, platform_plugin, x_server_answers

if TYPE_CHECKING:
    from rnca_gui.ui.app.exploration import Exploration

# The choices of the import dialog that apply to arrays.
_READING = ("pixels", "shape", "subject", "group_copies", "ignore")
# scikit-learn's names for settings.
_ALIASES = {"random_state": "seed", "test_size": "test_share", "alpha": "lam", "k": "n_neighbors"}


def explore(
    X: Any,
    y: Any,
    *,
    images: Any = None,
    groups: Any = None,
    test: Any = None,
    methods: Any = None,
    block: bool | None = None,
    **settings: Any,
) -> "Exploration":
    """Open the window on samples that are in memory.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features) or (n_samples, height, width), or data frame
        Features, or images. A data frame keeps its column names, and may have columns of text.
        NaN is a missing value. The window works on a copy.
    y : array-like of shape (n_samples,), or str
        The classes, or the name of their column in `X`. They become text, as in an exported
        metric. A sample with None or NaN is left out.
    images : array-like, list of paths, or str, default=None
        A picture for each sample, which is shown but not learned on: arrays, Pillow images, or the
        paths of photos; or the name of a column of these.
    groups : array-like of shape (n_samples,), or str, default=None
        Each sample's subject. A random split keeps a subject's samples on one side.
    test : tuple, array-like or str, default=None
        `(X_test, y_test)`, with the test images as a third item if `images` is given; or a boolean
        mask, indices into `X`, or a vector of "train" and "test"; or the name of such a
        column. By default, a random part.
    methods : estimator, str, or a list or dict of these, default=None
        Further methods to compare: scikit-learn transformers or classifiers, "MODULE:NAME", or the
        key of a method of the program, such as "rknn". A dict's keys name its estimators.
    block : bool, default=None
        Whether to return only when the window has closed. By default a script waits, and IPython,
        Jupyter and Python's own prompt do not.
    **settings
        Settings of the Faces workspace by their names in a study file, such as `lam=3`,
        `n_components=8` or `normalise="length"`; and the import choices `pixels`, `shape`,
        `subject`, `group_copies` and `ignore`. `by`, the label by which errors are counted, may be
        an array, or a column, which stays a feature unless it is ignored too.

    Returns
    -------
    Exploration
        Its `lam`, `metric` and `selection` follow the window, and stay when it has closed.

    Raises
    ------
    ValueError
        If an argument cannot be used.
    RuntimeError
        If no window can be opened here.

    Notes
    -----
    Rows are matched by position, never by a data frame's index. Without `images`, rows that look
    like pixels are read as images; `pixels="no"` prevents that.

    The window runs in your process, so a notebook's kernel must be on a machine with a screen.
    `explore` turns on `%gui qt`: the window answers between cells, and waits while a cell runs. A
    script that passes `block=False` must run Qt's event loop itself.

    The samples are copied to a temporary file that is deleted when Python ends, and File ▸ Save
    embeds them in the study. An estimator is saved only if it was named as "MODULE:NAME". Until the
    study is saved, only corrected labels or eyes count as unsaved work in Faces; after a crash,
    `rnca-gui` offers that work back.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.decomposition import FastICA
    >>> from rnca_gui import explore
    >>> X, y = load_wine(return_X_y=True)
    >>> view = explore(X, y, methods=[FastICA(2)], lam=3)  # doctest: +SKIP
    >>> print(view.lam, y[view.selection])  # doctest: +SKIP
    >>> right = view.metric.predict(X).astype(int) == y  # doctest: +SKIP
    """
    if block not in (None, True, False):
        raise UserError(f"block must be True, False or None, not {block!r}.")
    by, ignore = settings.get("by"), settings.pop("ignore", None)
    samples, source, count, settings["by"] = explored_samples(
        X, y, images, groups, test, by, ignore
    )
    # Under this name, a recovery file's copy of the samples opens as they are.
    file = Path(tempfile.mkdtemp(dir=temporary_store(EXPLORED)), f"samples{PACKED_SUFFIX}")
    spec = _with_methods(_with_settings(source.replace(path=str(file)), settings), methods)
    allow(spec.method)
    _check_system()
    in_memory.hold(file, samples)
    # Starting makes no garbage to speak of, and collections would delay the first picture.
    resume = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    try:
        from rnca_gui.ui.app.exploration import open_window

        exploration = open_window(spec, count, block, lambda: resume())
        # It may train again after its window has closed.
        weakref.finalize(exploration, in_memory.release, file).atexit = False
        return exploration
    finally:
        resume()


def _with_settings(source: Source, settings: Mapping[str, Any]) -> FacesSpec:
    known = [*(each.name for each in fields(FacesSpec) if each.name != "train"), *_READING]
    for name in settings:
        if name not in known:
            close = get_close_matches(
                name, [*known, "images", "groups", "methods", "block"], 1, 0.5
            )
            meant = _ALIASES.get(name) or next(iter(close), None)
            advice = f"Did you mean {meant!r}?" if meant else f"Choose from: {', '.join(known)}."
            raise UserError(f"explore has no setting {name!r}. {advice}")
    plain = plain_values(settings)
    if plain.get("lam") == "auto":
        plain["lam"] = None
    # Classes are text here, whatever they are in y.
    if plain.get("positive") is not None:
        plain["positive"] = class_text(plain["positive"])
    if isinstance(plain.get("classes"), list):
        plain["classes"] = list(map(class_text, plain["classes"]))
    reading = {name: plain.pop(name) for name in _READING if name in plain}
    return with_changes(FacesSpec(train=source), plain | {"train": reading})


def _with_methods(spec: FacesSpec, methods: Any) -> FacesSpec:
    """An estimator becomes an attribute of a new module, so that MODULE:NAME finds it."""
    if isinstance(methods, Mapping):
        named = list(methods.items())
    elif isinstance(methods, list | tuple):
        named = [(None, method) for method in methods]
    else:
        named = [] if methods is None else [(None, methods)]
    module = ModuleType(f"explore_{uuid.uuid4().hex[:8]}")
    for name, method in named:
        if isinstance(method, str) and method in ("rknn", "kernel_rnca"):
            spec = spec.replace(**{method: True})
        elif isinstance(method, str) and method in spec.OWN_METHODS:
            shown = (key for key in PICTURED if key in (*spec.show, method))
            spec = spec.replace(show=tuple(shown))
        elif isinstance(method, str):
            spec = spec.replace(method=(*spec.method, method))
        elif hasattr(method, "fit") or callable(method):
            title = _title(name, method, vars(module))
            key = f"{module.__name__}:{title}"
            setattr(module, title, method)
            sys.modules[module.__name__] = module
            spec = spec.replace(method=(*spec.method, key))
        else:
            raise UserError(
                f"methods holds {method!r:.60}. Give scikit-learn estimators, or their names as "
                "MODULE:NAME."
            )
    return spec


def _title(name: object, method: object, taken: Mapping[str, object]) -> str:
    """A name that Python allows, and that no other method has."""
    words = str(name or getattr(method, "__name__", type(method).__name__))
    title = stem = re.sub(r"^(?=\d|$)", "_", re.sub(r"\W+", "_", words).strip("_"))[:50]
    number = 1
    while title in taken:
        number += 1
        title = f"{stem}_{number}"
    return title


def _check_system() -> None:
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("explore opens a window, so call it from the main thread.")
    if sys.platform == "linux" and not platform_plugin():
        raise RuntimeError(
            "There is no display for the window. A notebook's kernel must run on a machine with a "
            "screen. Without one, use the estimators of rnca_gui.methods."
        )
    advice = advice_on_libraries()
    if advice:
        raise RuntimeError(advice)
    if sys.platform == "linux" and platform_plugin() == "xcb" and not x_server_answers():
        raise RuntimeError(f"The display {os.environ.get('DISPLAY', '')!r} cannot be opened.")
