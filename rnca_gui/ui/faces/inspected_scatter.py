"""What inspection adds to a scatter: regions, pictures and marks, and the mouse and the keys."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from PyQt6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PyQt6.QtGui import QImage, QKeyEvent, QKeySequence, QMouseEvent, QPainter

from rnca_gui.arrays import Bools, Floats
from rnca_gui.data.task import Task
from rnca_gui.engine.memo import Memo
from rnca_gui.render.plot import (
    ACCENT,
    BACKGROUND,
    TEXT,
    ImageLayer,
    Layer,
    LineLayer,
    MarkLayer,
    RegionLayer,
)
from rnca_gui.render.style import Marker
from rnca_gui.studies.faces.inspection.samples import Sample, parts_of, voters
from rnca_gui.studies.faces.inspection.selections import Marked
from rnca_gui.studies.faces.panels.scatters import NOTHING, Shown, shading
from rnca_gui.studies.faces.panels.selections import NOT_SCORED
from rnca_gui.studies.faces.shapes import inside, thin_out
from rnca_gui.ui.faces.scatters import Scatter, ScatterColumn
from rnca_gui.ui.faces.tiles import paint_picture, picture_of
from rnca_gui.ui.plots.layers import paint_marker
from rnca_gui.ui.plots.plot_view import SLIP, pixel_of
from rnca_gui.ui.widgets.background import LatestWorker
from rnca_gui.ui.widgets.painting import blank_image, smooth_painter
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, pen, scaled, theme

# Cells along the longer side; fewer while the fit moves.
FINE, COARSE = 200, 64
# Probabilities change smoothly, and every sample votes in every cell, so they get fewer.
SOFT_FINE, SOFT_COARSE = 100, 24
# Up to this many cells times voters, the soft vote costs less than handing it to a thread.
MOST_PAIRS_IN_A_FRAME = 400_000
# A method's two scatters usually have the same voters and the same view.
_last_shading: Memo[list[ImageLayer]] = Memo()
# In pixels: a row's name, the least and the greatest side of a portrait, and a new photo's side.
NAME_TAG, SMALLEST, LARGEST, PICTURE_SIDE = (56, 15), 26, 44, 28
CENTRED = Qt.AlignmentFlag.AlignCenter
Key, Type, Modifier = Qt.Key, QEvent.Type, Qt.KeyboardModifier
# In pixels: how near a point counts as on it.
REACH = 10
# For each arrow, the axis along which it steps to the next sample, and which way.
ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (0, -1),
    Key.Key_Right: (0, 1),
    Key.Key_Down: (1, -1),
    Key.Key_Up: (1, 1),
}
ZOOMS: dict[int, float] = {Key.Key_Plus: 1.6, Key.Key_Equal: 1.6, Key.Key_Minus: 1 / 1.6}
LEAPS = 20
KEYS = (
    "The arrows step through the samples, with Ctrl in leaps and with Shift selecting those "
    "passed. Enter inspects one. Plus and minus zoom, and Home shows everything."
)


class Shading:
    """The classifier's regions behind a scatter."""

    def __init__(self, scatter: Scatter, part: str) -> None:
        self._scatter, self._part = scatter, part
        self._wanted: Shown | None = None
        self._asked: object = None
        self._trained = self._asked_fine = False
        self.layers: list[ImageLayer] = []
        # Quick work, which the next painting does.
        self._due: Callable[[], list[ImageLayer]] | None = None
        self.worker: LatestWorker[list[ImageLayer]] = LatestWorker(scatter, self._receive)
        scatter.underlay = self._latest
        scatter.camera.moved.connect(self._ask)

    def show(self, shown: Shown | None, trained: bool) -> None:
        """They are coarse until every fit is `trained`, which leaves the processor to the fits."""
        old, self._trained = self._wanted, trained
        self._wanted = shown if shown and shown.shows_whole_space else None
        if old and (not self._wanted or self._wanted.task is not old.task):
            self.worker.cancel()
            self._asked = self._due = None
            self._receive([])
        self._ask()

    def _ask(self) -> None:
        shown, camera = self._wanted, self._scatter.camera
        if shown is None:
            return
        view, fine = camera.view, self._trained and shown.fit.done and camera.at_rest
        asked = (shown.plane, shown.spec.vote_key, view)
        if asked == self._asked and (self._asked_fine or not fine):
            return
        self._asked, self._asked_fine, self._due = asked, fine, None
        soft, source = shown.spec.vote == "soft", voters(shown.spec, shown.task, self._part)
        fewer, more = (SOFT_COARSE, SOFT_FINE) if soft else (COARSE, FINE)
        across = more if fine else fewer
        work = partial(shading, shown, self._part, across, view)
        cells = across**2 * min(view.width, view.height) / max(view.width, view.height)
        if soft and cells * len(parts_of(shown.task)[source].y) <= MOST_PAIRS_IN_A_FRAME:
            self._due = partial(_last_shading.get, (asked, fine, source), work)
            self.worker.cancel()
            self._scatter.update()
        else:
            self.worker.ask(work)

    def _receive(self, layers: list[ImageLayer]) -> None:
        self.layers = layers
        self._scatter.update()

    def _latest(self) -> list[ImageLayer]:
        if self._due is not None:
            self.layers, self._due = self._due(), None
        return self.layers


class Portraits:
    """Faces, or the names of a table's rows, in place of as many points as there is room for."""

    def __init__(self, scatter: Scatter, part: str) -> None:
        self._scatter, self._part = scatter, part
        self._task: Task | None = None
        # The positions of the samples on show.
        self.shown: list[int] = []
        self._sheet = QImage()
        self._drawn: tuple[object, ...] = ()
        scatter.overlays.append(self._paint)

    def show(self, task: Task | None) -> None:
        """None brings the points back."""
        if task is not self._task:
            self._task, self.shown, self._drawn = task, [], ()
            self._scatter.has_pictures = task is not None
            self._scatter.update()

    def at(self, pixel: Floats) -> int | None:
        if not self.shown or self._drawn != self._state():
            return None
        apart = np.abs(self._scatter.to_pixels(self._scatter.points[self.shown]) - pixel)
        hits = np.flatnonzero((apart <= self._tile() / 2).all(axis=1))
        return self.shown[hits[0]] if len(hits) else None

    def _tile(self) -> Floats:
        pictures = self._task.train.dataset.pictures if self._task else None
        if pictures is None:
            return np.array([scaled(side) for side in NAME_TAG], float)
        side = np.clip(self._scatter.room.min() / 8, scaled(SMALLEST), scaled(LARGEST))
        shape = np.array(pictures.shape[2:0:-1])
        tile: Floats = np.rint(side * shape / shape.max())
        return tile

    def _state(self) -> tuple[object, ...]:
        scatter = self._scatter
        lit = None if scatter.lit is None else scatter.lit.tobytes()
        return scatter.samples, lit, theme(), scatter.camera.view

    def _paint(self, painter: QPainter) -> None:
        if self._task is not None:
            if self._drawn != self._state():
                self._drawn = self._state()
                self._draw_sheet(self._task)
            painter.drawImage(0, 0, self._sheet)

    def _draw_sheet(self, task: Task) -> None:
        scatter, tile = self._scatter, self._tile()
        pixels = scatter.to_pixels(scatter.points)
        pool = np.arange(len(parts_of(task)[self._part].y)) if scatter.lit is None else scatter.lit
        # In a fixed shuffle, so that no class or subject takes all the places.
        shuffled = np.random.default_rng(0).permutation(pool)
        self.shown = thin_out(pixels, shuffled, scatter.room, tile + 2)
        self._sheet = blank_image(scatter.width(), scatter.height(), scatter.devicePixelRatioF())
        painter = smooth_painter(self._sheet)
        painter.setFont(font(0.75))
        for position in self.shown:
            sample = Sample(task, self._part, position)
            marker = scatter.samples.markers[scatter.samples.kinds[position]]
            box = QRectF(*np.rint(pixels[position] - tile / 2).tolist(), *tile.tolist())
            painter.setPen(pen(marker.colour, 1))
            if sample.pixels is not None:
                painter.fillRect(box.adjusted(-1, -1, 1, 1), colour(marker.colour))
                paint_picture(painter, box.adjusted(1, 1, -1, -1), picture_of(sample), marker)
                continue
            painter.setBrush(colour(theme().card))
            painter.drawRoundedRect(box, 3, 3)
            centre = QPointF(box.left() + scaled(6), box.center().y())
            paint_marker(painter, marker, centre, scaled(6))
            box.setLeft(box.left() + scaled(11))
            painter.setPen(colour(theme().text))
            draw_elided(painter, box, CENTRED, sample.name, Qt.TextElideMode.ElideLeft)
        painter.end()


@dataclass(frozen=True, eq=False)
class Focus:
    """The place of what is being inspected. It shows in both scatters of a column."""

    point: Floats
    # Its position, if it is one of this scatter's own samples.
    position: int | None = None
    neighbours: tuple[int, ...] = ()
    # For what is not in the data: a new photo, or the mean face on its walk.
    picture: QImage | None = None


class Marks:
    """Rings, lines to a sample's neighbours, and a new photo."""

    def __init__(self, scatter: Scatter) -> None:
        self._scatter = scatter
        self.pointed: int | None = None
        self.focus: Focus | None = None
        scatter.overlays.append(self._paint)

    def point_at(self, position: int | None) -> None:
        if position != self.pointed:
            self.pointed = position
            self._scatter.update()

    def set_focus(self, focus: Focus | None) -> None:
        if focus is not self.focus:
            self.focus = focus
            self._scatter.camera.make_room(focus.point if focus and focus.picture else None)
            self._scatter.update()

    def _paint(self, painter: QPainter) -> None:
        scatter, focus = self._scatter, self.focus
        scatter.paint_layers(painter, self._layers())
        if focus is not None and focus.picture is not None:
            # Below the ring and to its right, or as near as the frame allows.
            pixel, side = scatter.to_pixels(focus.point), scaled(PICTURE_SIDE)
            corner = np.clip(pixel + scaled(8), 3, scatter.room - side - 3)
            if (np.abs(corner + side / 2 - pixel) < side / 2 + scaled(6)).all():
                corner = np.clip(pixel - scaled(8) - side, 3, scatter.room - side - 3)
            box = QRectF(corner[0], corner[1], side, side)
            painter.fillRect(box.adjusted(-2, -2, 2, 2), colour(theme().accent))
            paint_picture(painter, box, focus.picture)

    def _layers(self) -> Iterator[Layer]:
        points, focus = self._scatter.points, self.focus
        if focus is not None:
            lines = [np.array([focus.point, points[each]]) for each in focus.neighbours]
            yield LineLayer(lines, TEXT, opacity=0.55)
            yield from map(self._raised, focus.neighbours)
            own = focus.position
            yield _ring(focus.point, 2, ACCENT) if own is None else self._raised(own)
            yield _ring(focus.point, 16, ACCENT)
        if self.pointed is not None and self.pointed < len(points):
            yield self._raised(self.pointed)
            yield _ring(points[self.pointed], 14, TEXT)

    def _raised(self, position: int) -> MarkLayer:
        samples = self._scatter.samples
        marker = samples.markers[samples.kinds[position]]
        return MarkLayer(samples.points[position, None], marker, 6, edge=TEXT)


def _ring(point: Floats, size: float, ink: str) -> MarkLayer:
    return MarkLayer(point[None], Marker(ink), size, outline=2, edge=BACKGROUND)


class Pointer(QObject):
    """The mouse and the keys in one scatter: pointing, picking and the lasso."""

    # The position of a sample, or None.
    pointed = Signal(object)
    picked = Signal(int)
    # That pick was only the first half of a double click, which ends a zoom.
    unpicked = Signal()
    # Positions, and whether they join the selection.
    enclosed = Signal(object, bool)

    def __init__(self, scatter: Scatter, portraits: Portraits) -> None:
        super().__init__(scatter)  # type: ignore[arg-type, unused-ignore]
        self._scatter, self._portraits = scatter, portraits
        self._lassoing = self._just_picked = False
        self._cursor: int | None = None
        self._mouse: Floats | None = None
        self._pressed: Floats | None = None
        self._outline: list[Floats] = []
        scatter.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        scatter.setAccessibleDescription(KEYS)
        scatter.overlays.append(self._paint)
        scatter.camera.moved.connect(self.look_again)
        scatter.installEventFilter(self)  # type: ignore[arg-type, unused-ignore]

    def set_lassoing(self, lassoing: bool) -> None:
        self._lassoing = lassoing
        shape = Qt.CursorShape.CrossCursor if lassoing else Qt.CursorShape.ArrowCursor
        self._scatter.setCursor(shape)

    def look_again(self) -> None:
        """The points have moved, perhaps under a pointer that has not."""
        if self._mouse is not None:
            self.pointed.emit(self._at(self._mouse))
        elif self._cursor is not None:
            self._move_cursor(self._cursor if self._cursor < len(self._scatter.points) else None)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QMouseEvent):
            return self._follow_mouse(event)
        if isinstance(event, QKeyEvent) and event.type() == Type.KeyPress:
            return self._follow_key(event)
        if event is not None and event.type() in (Type.Leave, Type.FocusOut):
            self._mouse = None
            self._move_cursor(None)
        return False

    def _at(self, pixel: Floats) -> int | None:
        scatter = self._scatter
        if not len(scatter.points):
            return None
        portrait = self._portraits.at(pixel)
        if portrait is not None:
            return portrait
        x, y = scatter.to_data(pixel).tolist()
        unit = scatter.camera.view.unit
        apart = np.hypot(scatter.points[:, 0] - x, scatter.points[:, 1] - y) / unit
        # A lit point is meant before a dimmed one.
        if scatter.lit is not None and apart[scatter.lit].min(initial=np.inf) <= scaled(REACH):
            return int(scatter.lit[apart[scatter.lit].argmin()])
        return int(apart.argmin()) if apart.min() <= scaled(REACH) else None

    def _follow_mouse(self, event: QMouseEvent) -> bool:
        """True keeps the event from the scatter, which would pan."""
        pixel = pixel_of(event)
        left, held = event.button() == Qt.MouseButton.LeftButton, event.modifiers()
        adding = bool(held & Modifier.ControlModifier)
        if event.type() == Type.MouseButtonPress and left:
            self._pressed = pixel
            if self._lassoing or adding or held & Modifier.ShiftModifier:
                self._outline = [pixel]
        elif event.type() == Type.MouseButtonDblClick:
            if self._just_picked and self._scatter.camera.held:
                self.unpicked.emit()
        elif event.type() == Type.MouseMove:
            if self._outline and Qt.MouseButton.LeftButton not in event.buttons():
                # A menu has swallowed the release.
                self._outline = []
                self._scatter.update()
            if self._pressed is not None and np.abs(pixel - self._pressed).max() > SLIP:
                self._pressed = None
            dragging = event.buttons() != Qt.MouseButton.NoButton
            self._mouse, self._cursor = None if dragging else pixel, None
            self.pointed.emit(None if dragging else self._at(pixel))
            if self._outline:
                self._outline.append(pixel)
                self._scatter.update()
        elif event.type() == Type.MouseButtonRelease and left:
            return self._release(pixel, adding)
        return bool(self._outline)

    def _release(self, pixel: Floats, adding: bool) -> bool:
        scatter, outline, clicked = self._scatter, self._outline, self._pressed is not None
        self._outline, self._pressed, self._just_picked = [], None, False
        position = self._at(pixel) if clicked else None
        if position is not None:
            if adding:
                self.enclosed.emit(np.array([position]), True)
            else:
                self._just_picked = True
                self.picked.emit(position)
        elif outline and not clicked:
            caught = inside(scatter.to_pixels(scatter.points), np.array(outline))
            self.enclosed.emit(np.flatnonzero(caught), adding)
        scatter.update()
        return bool(outline)

    def _follow_key(self, event: QKeyEvent) -> bool:
        scatter, key = self._scatter, event.key()
        if not len(scatter.points):
            return False
        if key in ARROWS and not event.modifiers() & Modifier.AltModifier:
            self._step(*ARROWS[key], event.modifiers())
        elif key in ZOOMS:
            if self._cursor is not None:
                scatter.camera.centre_on(scatter.points[self._cursor])
            scatter.camera.zoom(ZOOMS[key])
        elif key == Key.Key_Home:
            scatter.camera.release()
        elif key in (Key.Key_Return, Key.Key_Enter) and self._cursor is not None:
            self.picked.emit(self._cursor)
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.enclosed.emit(np.flatnonzero(self._in_view(scatter.points)), False)
        else:
            return False
        return True

    def _step(self, axis: int, way: int, held: Qt.KeyboardModifier) -> None:
        points = self._scatter.points
        order = np.argsort(points[:, axis], kind="stable")
        start = end = len(order) // 2
        if self._cursor is not None:
            start = int(np.flatnonzero(order == self._cursor)[0])
            stride = max(1, len(order) // LEAPS) if held & Modifier.ControlModifier else 1
            end = min(max(start + way * stride, 0), len(order) - 1)
        if held & Modifier.ShiftModifier:
            self.enclosed.emit(order[min(start, end) : max(start, end) + 1], True)
        self._mouse = None
        if not self._in_view(points[order[end]]):
            self._scatter.camera.centre_on(points[order[end]])
        self._move_cursor(int(order[end]))

    def _in_view(self, points: Floats) -> Bools:
        pixels = self._scatter.to_pixels(points)
        return np.asarray(((pixels >= 0) & (pixels <= self._scatter.room)).all(axis=-1))

    def _move_cursor(self, position: int | None) -> None:
        self._cursor = position
        self.pointed.emit(position)

    def _paint(self, painter: QPainter) -> None:
        if len(self._outline) > 1:
            ring = self._scatter.to_data(np.array([*self._outline, self._outline[0]]))
            lasso = RegionLayer([[ring]], [ACCENT], 0.1), LineLayer([ring], ACCENT, 1.3, "--")
            self._scatter.paint_layers(painter, lasso)


class InspectedScatter:
    """One scatter with all that inspection adds to it."""

    def __init__(self, column: ScatterColumn, part: str) -> None:
        self.column, self.part = column, part
        self.scatter = column.scatters[part]
        self.shading = Shading(self.scatter, part)
        self.portraits = Portraits(self.scatter, part)
        self.marks = Marks(self.scatter)
        self.pointer = Pointer(self.scatter, self.portraits)

    def sample(self, position: int | None) -> Sample | None:
        shown = self.column.shown
        if shown is None or position is None:
            return None
        return Sample(shown.task, self.part, position)

    def verdict(self, position: int) -> str:
        shown = self.column.shown
        if shown is None or shown.fit.scores is None:
            return ""
        score = getattr(shown.fit.scores, self.part)
        if not score.counted[position]:
            return NOT_SCORED
        mark = "✓" if score.predicted[position] == score.truth[position] else "✗"
        return f"{mark} {shown.title} says {shown.task.classes[score.predicted[position]]}"

    def light(self, marked: Marked | None) -> None:
        shown = self.column.shown
        if marked is None or shown is None or not len(self.scatter.points):
            self.scatter.light(None)
        else:
            self.scatter.light(marked.within(shown.task).get(self.part, NOTHING))

    def focus_on(
        self, who: Sample | tuple[Floats, QImage], neighbours: tuple[Sample, ...] = ()
    ) -> None:
        """Mark a sample, or the place of a new photo with its picture."""
        own = tuple(each.position for each in neighbours if each.part == self.part)
        if isinstance(who, Sample):
            point = self.column.scatters[who.part].points[who.position]
            self.marks.set_focus(Focus(point, who.position if who.part == self.part else None, own))
            return
        (place, picture), shown = who, self.column.shown
        if shown and shown.plane and shown.fit.projection:
            point = shown.plane.point_of(place, shown.fit.projection)
            self.marks.set_focus(Focus(point, None, own, picture))
