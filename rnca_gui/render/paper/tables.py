"""A table as a picture, ruled as in a journal."""

import textwrap
from itertools import accumulate
from unicodedata import east_asian_width

from matplotlib.figure import Figure

from rnca_gui.render.paper import page as paper
from rnca_gui.render.paper.lettering import shortened
from rnca_gui.render.table import Table, groups_of, printable

# In inches. A letter's width is generous, since a name may be bold.
_ROW, _LETTER, _PAD, _CAPTION_LETTER = 0.2, 0.074, 0.07, 0.056


def table_figure(table: Table) -> Figure:
    style = paper.style()
    rows, groups, caption = table.rows[: style.most_rows], groups_of(table), table.caption
    if len(rows) < len(table.rows):
        caption += f" The first {len(rows)} of {len(table.rows):,} rows."
    widths = [
        max(map(_width, (column.title, *(row[index].text for row in rows))))
        for index, column in enumerate(table.columns)
    ]
    for group, start, end in groups:
        widths[start] += max(0, _width(group) - sum(widths[start:end]))
    # The shape of the page, unless that would pull the columns far apart.
    wanted = _ROW * (len(rows) + 4) * style.width / style.height
    least = max(paper.COLUMN, min(wanted, 1.6 * sum(widths)))
    stretch = max(1, least / sum(widths))
    edges = [0.0, *accumulate(width * stretch for width in widths)]
    lines = textwrap.wrap(printable(caption), int(edges[-1] / _CAPTION_LETTER))
    body = _ROW * (1 + bool(groups)) + 0.04
    bottom = body + _ROW * len(rows) + 0.04
    figure, sheet = paper.new_sheet(edges[-1], bottom + 0.06 + 0.125 * len(lines))

    def rule(y: float, left: float, right: float, weight: float) -> None:
        sheet.plot([left, right], [y, y], color=paper.INK, linewidth=weight, clip_on=False)

    def write(index: int, top: float, text: str, strong: bool = False, faint: bool = False) -> None:
        numeric = table.columns[index].numeric
        sheet.text(
            edges[index + 1] - _PAD if numeric else edges[index] + _PAD,
            top + 0.15,
            shortened(text),
            ha="right" if numeric else "left",
            weight="bold" if strong else "normal",
            color=paper.MUTED if faint else paper.INK,
        )

    for y, weight in ((0, 0.8), (body, 0.5), (bottom, 0.8)):
        rule(y, 0, edges[-1], weight)
    for group, start, end in groups:
        if group:
            sheet.text((edges[start] + edges[end]) / 2, 0.15, shortened(group), ha="center")
            rule(_ROW + 0.01, edges[start] + _PAD, edges[end] - _PAD, 0.3)
    for index, column in enumerate(table.columns):
        write(index, body - _ROW - 0.02, column.title)
        for number, row in enumerate(rows):
            write(index, body + number * _ROW, row[index].text, row[index].strong, row[index].faint)
    sheet.text(0, bottom + 0.06, "\n".join(lines), va="top", size=7, color=paper.MUTED)
    return figure


def _width(text: str) -> float:
    letters = (1.6 if east_asian_width(c) in "WF" or c in "MW%@" else 1 for c in shortened(text))
    return 2 * _PAD + _LETTER * sum(letters)
