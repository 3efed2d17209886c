"""A 16:9 page with a heading. It is small, so that a projector makes its type large."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox

# In inches. On a slide of the usual 13⅓ inches, 8-point type comes out at 18 points.
WIDTH, HEIGHT = 6.0, 3.375
MARGIN, HEADING = 0.14, 0.52
BODY_WIDTH, BODY_HEIGHT = WIDTH - 2 * MARGIN, HEIGHT - HEADING - MARGIN / 2
# The right end of the title's line, in shares of the page.
CORNER = (1 - MARGIN / WIDTH, 1 - 0.26 / HEIGHT)
# 1920 by 1080 pixels.
DOTS_PER_INCH = 320
LARGEST_ZOOM = 1.4


class Slide(Figure):
    def __init__(self, *, arranged: bool) -> None:
        super().__init__((WIDTH, HEIGHT))
        if arranged:
            area = (MARGIN / WIDTH, MARGIN / 2 / HEIGHT, BODY_WIDTH / WIDTH, BODY_HEIGHT / HEIGHT)
            self.set_layout_engine("compressed", rect=area)
        self._sheet: tuple[Axes, float] | None = None
        self.side_legend: Legend | None = None

    def place_sheet(self, sheet: Axes, width: float, height: float) -> None:
        """In the middle of the body, as large as fits. `finish` scales its type to match."""
        zoom = min(BODY_WIDTH / width, BODY_HEIGHT / height, LARGEST_ZOOM)
        across, up = zoom * width / WIDTH, zoom * height / HEIGHT
        middle = (MARGIN + BODY_HEIGHT) / 2 / HEIGHT
        sheet.set_position((0.5 - across / 2, middle - up / 2, across, up))
        self._sheet = sheet, zoom

    def has_room_at_the_side(self) -> bool:
        """Whether its plots make a block that is much less wide than the body."""
        grid = self.axes[0].get_gridspec() if self.axes else None
        return grid is not None and grid.ncols < 2 * grid.nrows + (grid.nrows > 1)

    def finish(self) -> None:
        """Once, after the layout."""
        if self._sheet is not None:
            sheet, zoom = self._sheet
            for text in sheet.texts:
                text.set_fontsize(zoom * float(text.get_fontsize()))
        if self.side_legend is not None:
            self._centre(self.side_legend)

    def _centre(self, legend: Legend) -> None:
        """Square plots leave room over, which would part them from their legend."""
        to_page = self.transFigure.inverted()
        boxes = [box for axes in self.axes if (box := axes.get_tightbbox())]
        plots = Bbox.union(boxes).transformed(to_page)
        beside = legend.get_window_extent().transformed(to_page).width + 0.02
        shift = (1 - plots.width - beside) / 2 - plots.x0
        for axes in self.axes:
            axes.set_position(axes.get_position().translated(shift, 0))
        legend.set_loc("center left")
        legend.set_bbox_to_anchor((plots.x1 + shift + 0.01, (plots.y0 + plots.y1) / 2))
