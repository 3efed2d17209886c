"""The page that every figure is drawn on: its style, its legend, and its files."""

import io
import logging
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rnca_gui.arrays import Array
from rnca_gui.render.paper import slide
from rnca_gui.render.paper.lettering import MAIN_FONT, letter, shortened

INK, MUTED, RULE, WARNING = "#1c2030", "#626a7d", "#c9cdd8", "#b3261e"
# In inches: a column and a page of a two-column paper.
COLUMN, PAGE = 3.4, 7.0
DOTS_PER_INCH = 300
# Agg refuses 2¹⁶ pixels a side, and viewers give up well before that.
MOST_PIXELS = 12_000
_STYLE = {
    "font.size": 8,
    "font.sans-serif": [MAIN_FONT, "Verdana", "Arial"],
    "axes.titlesize": 8,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.color": INK,
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": 7 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    # Real text, TrueType as publishers ask, and the same bytes each time.
    "svg.fonttype": "none",
    "svg.hashsalt": "rnca",
    "pdf.fonttype": 42,
    "image.composite_image": False,
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# matplotlib's settings belong to the process, so one figure is made at a time.
_drawing_lock = threading.RLock()
_on_slide = ContextVar("on_slide", default=False)
# A legend with more entries, or longer ones, goes beneath a slide's plots.
_SIDE_KEYS, _SIDE_LETTERS = 14, 24
_SLIDE_ROWS = 4

# A legend's entry: its words, and the options of the line that stands for it.
Key = tuple[str, dict[str, Any]]


@contextmanager
def printing(*, for_slide: bool = False) -> Iterator[None]:
    """Draw and save within this. It also keeps the user's matplotlibrc out."""
    # A character that no font has shows as a box, which says it well enough.
    warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with _drawing_lock, matplotlib.style.context(["default", _STYLE]):
        token = _on_slide.set(for_slide)
        try:
            yield
        finally:
            _on_slide.reset(token)


def on_slide() -> bool:
    return _on_slide.get()


def new_figure(width: float, height: float, *, arranged: bool = True) -> Figure:
    """The size is for a paper. On a slide, the figure is laid out to fill that."""
    figure = (
        slide.Slide(arranged=arranged)
        if on_slide()
        else Figure((width, height), layout="constrained" if arranged else None)
    )
    FigureCanvasAgg(figure)
    return figure


def new_sheet(width: float, height: float) -> tuple[Figure, Axes]:
    """A figure to place things on by hand, in inches from its top left."""
    figure = new_figure(width, height, arranged=False)
    sheet = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    sheet.set_axis_off()
    if isinstance(figure, slide.Slide):
        figure.place_sheet(sheet, width, height)
    return figure, sheet


def frame(axes: Axes) -> None:
    """A thin box without ticks."""
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=RULE)


def legend_shape(keys: Sequence[Key], width: float) -> tuple[int, float]:
    """The columns of a legend that fits this width, and its height in inches."""
    entries = [0.4 + 0.062 * len(shortened(words)) for words, _ in keys]
    columns = len(keys) if sum(entries) <= width else int(width // max(entries))
    columns = max(columns, 1)
    return columns, 0.1 + 0.16 * -(-len(keys) // columns)


def add_legend(
    figure: Figure, keys: Sequence[Key], width: float | None = None, **place: Any
) -> None:
    """Below the plots, or beside them on a slide with room there, unless `place` says where."""
    if not keys:
        return
    width = width or figure.get_figwidth()
    if isinstance(figure, slide.Slide) and len(keys) > _SIDE_KEYS:
        keys = _within_rows(keys, width)
    handles = [Line2D([], [], **options) for _, options in keys]
    columns, _ = legend_shape(keys, width)
    short = len(keys) <= _SIDE_KEYS and max(len(words) for words, _ in keys) <= _SIDE_LETTERS
    blanks = ["key"] * len(keys)
    if isinstance(figure, slide.Slide) and not place and short and figure.has_room_at_the_side():
        legend = figure.side_legend = figure.legend(handles, blanks, loc="outside right center")
    else:
        place = place or {"loc": "outside lower center"}
        legend = figure.legend(handles, blanks, ncols=columns, **place)
    # Set afterwards, because matplotlib drops a label that begins with an underscore.
    for text, (words, _) in zip(legend.get_texts(), keys, strict=True):
        text.set_text(shortened(words))


def _within_rows(keys: Sequence[Key], width: float) -> Sequence[Key]:
    """A slide cannot grow with its legend."""
    kept = keys
    while len(kept) > _SLIDE_ROWS * legend_shape(kept, width)[0]:
        kept = [*keys[: len(kept) - 2], ("and more", {"linestyle": ""})]
    return kept


def swatch(words: str, colour: str) -> Key:
    return words, {"color": colour, "marker": "s", "markersize": 6, "linestyle": ""}


def add_heading(figure: Figure, title: str, setting: str, warning: str = "") -> None:
    """A paper has its own caption, so only a slide shows the title."""
    width, height = figure.get_size_inches()
    if isinstance(figure, slide.Slide):
        left, (right, top) = slide.MARGIN / width, slide.CORNER
        most = 22 if warning else 54
        figure.text(left, top, shortened(title, most), size=12, weight="bold")
        figure.text(left, 1 - 0.42 / height, shortened(setting, 104), size=7.5, color=MUTED)
        place: dict[str, Any] = {"x": right, "y": top, "ha": "right"}
    else:
        letters, words = int(width / 0.054), shortened(setting, 240)
        # Lines of equal length, so that the last is no stump.
        lines = textwrap.wrap(words, len(words) // math.ceil(len(words) / letters) + 8)
        figure.text(
            0.5, 1 + 0.03 / height, "\n".join(lines), size=7, color=MUTED, ha="center", va="bottom"
        )
        place = {"x": 0.5, "y": 1 + (0.1 + 0.125 * len(lines)) / height, "ha": "center"}
    if warning:
        figure.text(s=warning, color=WARNING, weight="bold", **place)


def encode(figure: Figure, suffixes: Sequence[str]) -> Iterator[bytes]:
    """The figure as a .png, .svg or .pdf file, for each suffix. It is laid out once."""
    letter(figure)
    if (engine := figure.get_layout_engine()) is not None:
        engine.execute(figure)
        # While it has an engine, a figure is drawn twice for each file.
        figure.set_layout_engine(None)
    if isinstance(figure, slide.Slide):
        figure.finish()
        box, resolution = None, float(slide.DOTS_PER_INCH)
    else:
        box = figure.get_tightbbox().padded(0.04)
        resolution = min(DOTS_PER_INCH, MOST_PIXELS / max(box.size))
    for kind in (suffix.removeprefix(".") for suffix in suffixes):
        file = io.BytesIO()
        figure.savefig(
            file, format=kind, dpi=resolution, bbox_inches=box, metadata=_UNDATED.get(kind)
        )
        yield file.getvalue()


def pixels_of(figure: Figure, resolution: float) -> Array:
    """The whole figure as (height, width, 3) bytes."""
    letter(figure)
    figure.set_dpi(resolution)
    rgba, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(rgba, np.uint8).reshape(height, width, 4)[..., :3]
