"""Samples as marks, each class with its own colour and shape."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rnca_gui.arrays import Floats, Ints
from rnca_gui.render.paper.page import Key, style
from rnca_gui.render.style import DISTINCT_MARKERS, class_colour, class_shape
from rnca_gui.render.table import shortened

_MARKERS = {
    "circle": "o", "triangle": "^", "square": "s", "diamond": "D", "plus": "P", "down": "v",
    "cross": "X",
}  # fmt: skip
# Classes take turns, so that none buries another. Each turn of each class is a layer.
_MOST_TURNS, _LAYERS = 8, 40


def class_keys(
    classes: Sequence[str], codes: Iterable[int] | None = None, label: str = ""
) -> list[Key]:
    """They follow the name of the `label`, if there is one."""
    shown = list(range(len(classes)) if codes is None else codes)
    keys = [
        (classes[code], {**marker_of(code), "markersize": 5}) for code in shown[:DISTINCT_MARKERS]
    ]
    if len(shown) > DISTINCT_MARKERS:
        keys.append((f"and {len(shown) - DISTINCT_MARKERS:,} more", {"linestyle": ""}))
    return [(f"{shortened(label, 22)}:", {"linestyle": ""})] * bool(label) + keys


def draw_points(axes: Axes, embedding: Floats, codes: Ints, alpha: float = 1.0) -> None:
    size = float(np.clip(20 / max(len(codes), 1) ** 0.33, 1.0, 4.5))
    size *= style().marker_scale
    present = np.unique(codes)
    turns = int(np.clip(_LAYERS // max(len(present), 1), 1, _MOST_TURNS))
    for turn in range(turns):
        for code in present.tolist():
            x, y = embedding[codes == code][turn::turns, :2].T
            # At one nominal size, a triangle has half the ink of a circle.
            own = size * (1.2 if class_shape(code) in ("triangle", "down") else 1)
            axes.plot(
                x, y, **marker_of(code), markersize=own, alpha=alpha, markeredgecolor="white",
                markeredgewidth=0.25 if size > 2 else 0, scalex=False, scaley=False,
            )  # fmt: skip


def marker_of(code: int) -> dict[str, Any]:
    return {"color": class_colour(code), "marker": _MARKERS[class_shape(code)], "linestyle": ""}
