"""Curves and resampled boundaries as the arrays of a study file. Damaged ones are not read."""

from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Array, Floats
from rnca_gui.engine.study import Results, is_finite
from rnca_gui.studies.bias_variance import BiasVariance, Decomposition, LearningCurve
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, ErrorCurve, Lines, Pin
from rnca_gui.studies.boundaries.spec import BoundariesSpec


def curve_arrays(snapshot: BoundariesSnapshot) -> dict[str, Array]:
    curves = {"curve": snapshot.curve, "by_step": snapshot.by_step}
    curves |= {f"pin{number}/curve": pin.curve for number, pin in enumerate(snapshot.pins)}
    arrays = {name: np.stack([c.lams, c.train, c.test]) for name, c in curves.items() if c}
    if snapshot.curve is not None and snapshot.curve.rough_below:
        arrays["curve_rough_below"] = np.array([snapshot.curve.rough_below])
    for number, pin in enumerate(snapshot.pins):
        arrays[f"pin{number}/scores"] = np.array([pin.train_error, pin.test_error, pin.length])
    if (found := snapshot.bias_variance) is not None:
        arrays["bias_variance"] = np.stack([found.of(p) for p in ("bias", "variance", "noise")])
    if (learning := snapshot.learning) is not None:
        arrays["learning_curve"] = np.stack([learning.train, learning.test])
    if snapshot.fan is not None:
        # A row for each vertex: its resample, its line, x and y.
        rows = [
            np.c_[np.tile([index, number], (len(line), 1)), line]
            for index, lines in enumerate(snapshot.fan.boundaries)
            for number, line in enumerate(lines)
        ]
        arrays["resampled_boundaries"] = np.vstack([np.zeros((0, 4)), *rows])
    return arrays


def read_curve(saved: Results, name: str) -> ErrorCurve | None:
    found = _shares(saved, name, (3, -1), slice(1, None))
    if found is None or not found.size or not is_finite({name: found[0]}) or found[0].min() < 0:
        return None
    rough = _shares(saved, f"{name}_rough_below", (1,))
    return ErrorCurve(found[0], found[1], found[2], 0.0 if rough is None else float(rough[0]))


def read_bias_variance(saved: Results, blank: BiasVariance) -> BiasVariance | None:
    if (found := _shares(saved, "bias_variance", (3, len(blank.values)))) is None:
        return None
    return replace(blank, parts=tuple(Decomposition(*each) for each in found.T.tolist()))


def read_learning_curve(saved: Results, blank: LearningCurve) -> LearningCurve | None:
    found = _shares(saved, "learning_curve", (2, *blank.train.shape))
    return None if found is None else replace(blank, train=found[0], test=found[1])


def read_boundaries(saved: Results, count: int) -> list[Lines]:
    rows = _shares(saved, "resampled_boundaries", (-1, 4), slice(0))
    if rows is None or not is_finite({"rows": rows}):
        return []
    own = (rows[rows[:, 0] == index] for index in range(count))
    return [
        tuple(np.split(each[:, 2:], np.flatnonzero(np.diff(each[:, 1])) + 1)) if len(each) else ()
        for each in own
    ]


def read_pin(saved: Results, number: int, spec: BoundariesSpec) -> Pin | None:
    scores = _shares(saved, f"pin{number}/scores", (3,), slice(2))
    curve = read_curve(saved, f"pin{number}/curve")
    if scores is None or curve is None:
        return None
    train, test, length = scores.tolist()
    return Pin(spec, curve, train, test, length)


def _shares(
    saved: Results, name: str, shape: tuple[int, ...], errors: slice = slice(None)
) -> Floats | None:
    """An array of this shape, where −1 is any length, whose `errors` are shares of 1 or NaN."""
    array = saved.get(name)
    if array is None or array.dtype.kind != "f" or array.ndim != len(shape):
        return None
    fits = all(wanted in (-1, length) for wanted, length in zip(shape, array.shape, strict=True))
    return array.astype(float) if fits and not (np.abs(array[errors]) > 2).any() else None
