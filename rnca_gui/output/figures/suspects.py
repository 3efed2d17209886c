"""The first suspect labels as a sheet of pictures, or for a table as each row's bars."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnca_gui.data.labels import plural
from rnca_gui.data.task import Task
from rnca_gui.render.direction import arrow
from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.lettering import shortened
from rnca_gui.render.view import View
from rnca_gui.studies.faces.inspection import mean_of
from rnca_gui.studies.faces.panels.labels import EXCLUDED, listed_suspects, probability_text
from rnca_gui.studies.faces.snapshot import FacesSnapshot

MOST_ROWS, MOST_ROWS_ON_A_SLIDE, MOST_BARS = 5, 2, 32
# The width of a column of the sheet.
_FEWEST_LETTERS, _MOST_LETTERS = 17, 30
# In inches.
_HEAD, _SIDE, _LINE, _GAP, _LETTER = 0.24, 0.66, 0.105, 0.04, 0.05


def suspects(snapshot: FacesSnapshot, view: View) -> Figure:
    assert snapshot.suspects is not None
    width, rows = paper.PAGE, MOST_ROWS
    if paper.style() is paper.SLIDE:
        width, rows = paper.SLIDE.width, MOST_ROWS_ON_A_SLIDE
    count, listed = len(snapshot.suspects.rows), listed_suspects(snapshot.suspects, snapshot)
    longest = max((len(each["given"] + each["suggested"]) for each in listed), default=0)
    across = int(width / (_LETTER * min(max(longest + 5, _FEWEST_LETTERS), _MOST_LETTERS)))
    listed, pitch, height = listed[: across * rows], width / across, _SIDE + 4 * _LINE + _GAP
    figure, sheet = paper.new_sheet(width, _HEAD + height * max(1, math.ceil(len(listed) / across)))
    sheet.set_autoscale_on(False)
    words = f"The first {len(listed)} of " * (len(listed) < count) + plural(count, "suspect")
    words += ": given → suggested label, and the probability p of the given one."
    sheet.text(0.05, _HEAD - 0.09, words if listed else "No label is suspect.", size=7.5)
    letters = int(pitch / _LETTER)
    for index, each in enumerate(listed):
        x, y = (index % across + 0.5) * pitch, _HEAD + index // across * height
        _paste(sheet, snapshot.task, each["index"], x, y, min(_SIDE, 0.92 * pitch))
        new = EXCLUDED if each["excluded"] else each["corrected"] and f"now “{each['corrected']}”"
        lines = (
            arrow(shortened(each["given"], 14), shortened(each["suggested"], 14)),
            f"p {probability_text(each['probability'])}",
            shortened(each["name"], letters + 1),
            shortened(new or "", letters + 1),
        )
        for number, line in enumerate(lines, 1):
            sheet.text(
                x, y + _SIDE + number * _LINE, line, ha="center", size=6,
                color=paper.INK if number == 1 else paper.MUTED,
            )  # fmt: skip
    return figure


def _paste(sheet: Axes, task: Task, row: int, middle: float, top: float, width: float) -> None:
    side = task.partition.train
    if (pictures := side.dataset.pictures) is not None:
        tall, wide = np.array(pictures.shape[1:]) * width / max(pictures.shape[1:])
        extent = (middle - wide / 2, middle + wide / 2, top + _SIDE, top + _SIDE - tall)
        sheet.imshow(
            pictures[row],
            "gray",
            vmin=0,
            vmax=255,
            extent=extent,
            interpolation="none",
            aspect="auto",
        )
        return
    # Each feature's distance from its mean. Of features that share a bar, the largest is drawn.
    values = task.preprocessing.apply(side.values[row]) - mean_of(task)
    groups = np.array_split(values, min(len(values), MOST_BARS))
    lengths = np.array([group[np.abs(group).argmax()] for group in groups])
    lengths *= 0.45 * _SIDE / (np.abs(lengths).max() or 1)
    places = middle + width * ((np.arange(len(lengths)) + 0.5) / len(lengths) - 0.5)
    level = top + _SIDE / 2
    sheet.vlines(places, level, level - lengths, paper.MUTED, linewidth=50 * width / len(lengths))
