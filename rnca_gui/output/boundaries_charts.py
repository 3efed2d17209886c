"""The line charts of Boundaries."""

import math

import numpy as np

from rnca_gui.learners.registry import method_info
from rnca_gui.output.boundaries import BAYES_TITLE
from rnca_gui.output.charts import SliderAxis, level, percent
from rnca_gui.output.line_chart import INK, Dash, LineChart, series
from rnca_gui.output.style import PAIR_COLOURS, PART_COLOURS
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot, Histograms
from rnca_gui.studies.boundaries.spec import HIGHEST_LAM, LOWEST_LAM
from rnca_gui.studies.lambda_scale import LambdaScale

RKNN_SCALE = LambdaScale(LOWEST_LAM, HIGHEST_LAM, tuple(10.0**power for power in range(-8, 0)))
_LEVEL_DASHES: dict[str, Dash] = {"knn": "--", "svm": "-."}
_PAIRS = {"within": "Same class", "between": "Different classes"}


def boundaries_by_lambda(snapshot: BoundariesSnapshot) -> LineChart:
    lines, rknn, ends = [], method_info("rknn"), (0.0, 1.0)
    if (curve := snapshot.curve) is not None:
        x = list(map(RKNN_SCALE.position, curve.lams))
        grey = PART_COLOURS["train"]
        lines.append(series("RkNN, training", x, percent(curve.train), grey, marker="s"))
        if len(snapshot.scene.test):
            lines.append(series(rknn.title, x, percent(curve.test), rknn.colour, marker="o"))
    for key, fit in snapshot.fits.items():
        if key in _LEVEL_DASHES and math.isfinite(fit.test_error):
            lines.append(level(key, ends, fit.test_error, _LEVEL_DASHES[key]))
    if snapshot.bayes is not None:
        lines.append(
            series(BAYES_TITLE, ends, [100 * snapshot.bayes.test_error] * 2, INK, dash=":")
        )
    # The curves differ by a few points, which an axis from 0 would flatten.
    values = [value for line in lines for value in line.y] or [0.0]
    y_range = 5 * (min(values) // 5), 5 * (max(values) // 5 + 1)
    return SliderAxis(RKNN_SCALE, snapshot.spec.lam, rknn.colour).chart(lines, "Error, %", y_range)


def pair_histograms(histograms: Histograms | None, *, learned: bool) -> LineChart | None:
    """For a learned d, the guides mark ±1, beyond which a pair has no hinge loss."""
    if histograms is None:
        return None
    edges = histograms.edges
    x = np.repeat(edges, 2)[1:-1]
    lines = tuple(
        series(_PAIRS[kind], x, percent(getattr(histograms, kind)).repeat(2), colour, filled=True)
        for kind, colour in PAIR_COLOURS.items()
    )
    return LineChart(
        lines, "Learned d" if learned else "Euclidean distance", "Pairs, %",
        (float(edges[0]), float(edges[-1])), (0, max(max(line.y) for line in lines) or 1),
        guides=(-1, 1) if learned else (), remark=f"Overlap {100 * histograms.overlap:.0f} %",
    )  # fmt: skip
