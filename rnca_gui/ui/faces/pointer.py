"""Inspecting one scatter with the mouse and the keys: pointing, picking and the lasso."""

import numpy as np
from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QImage, QKeyEvent, QKeySequence, QMouseEvent, QPainter

from rnca_gui.arrays import Bools, Floats
from rnca_gui.render.plot import ACCENT, LineLayer, RegionLayer
from rnca_gui.studies.faces.inspection import Marked, Sample
from rnca_gui.studies.faces.panels.scatters import NOTHING
from rnca_gui.studies.faces.panels.selections import NOT_SCORED
from rnca_gui.studies.faces.shapes import inside
from rnca_gui.ui.faces.overlays import Focus, Marks, Portraits, Shading
from rnca_gui.ui.faces.scatters import Scatter, ScatterColumn
from rnca_gui.ui.plots.plot_view import SLIP, pixel_of
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.theme import scaled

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


class Pointer(QObject):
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
