"""One map: points, class regions and boundaries, and a hovered place's field and neighbours."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QContextMenuEvent, QImage, QPainter, QPainterPath, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from rnca_gui.arrays import Floats
from rnca_gui.render.style import class_colour
from rnca_gui.render.view import Square
from rnca_gui.studies.boundaries.probing import Probe
from rnca_gui.studies.boundaries.scene import Axis, Scene
from rnca_gui.studies.boundaries.snapshot import Fan, MapFit
from rnca_gui.studies.boundaries.tracing import Regions
from rnca_gui.ui.boundaries import layers
from rnca_gui.ui.boundaries.layers import MapGeometry, Stroke
from rnca_gui.ui.widgets.painting import smooth_painter
from rnca_gui.ui.widgets.text import describe
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

AXIS_ROOM = 16
Align = Qt.AlignmentFlag


@dataclass(frozen=True, eq=False)
class MapCursor:
    """The mouse or keyboard cursor, which every map shows at the same place."""

    place: Floats
    # The brush's reach in pixels, or 0.
    reach: float = 0.0
    # The class that a click would give, or None.
    label: int | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    scene: Scene
    square: Square
    tint: Regions | None = None
    strokes: tuple[Stroke, ...] = ()
    probe: Probe | None = None
    pointer: MapCursor | None = None
    test_points: bool = False
    hint: str = ""
    # The Bayes boundary, which does not fade far from the points.
    bayes: Stroke | None = None
    # Resampled boundaries, and their colour.
    fan: tuple[Fan, str] | None = None
    # An SVM whose support vectors are ringed.
    support: MapFit | None = None
    # The scene that the boundaries were trained on. They fade far from its points.
    trained_on: Scene | None = None


class PlaneView(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.setMinimumSize(60, 60)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        describe(
            self,
            f"{name} map",
            "The arrow keys move the pointer, Enter uses the tool, and Shift with an arrow moves "
            "the point under the pointer. Plus and minus zoom, and Home shows everything.",
        )
        # A tooltip would cover the very place that is being looked at.
        self.setToolTip("")

    def show_picture(self, picture: Picture) -> None:
        self.picture = picture
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(240, 240)

    @property
    def frame(self) -> QRectF:
        """The square of the widget that the plane fills."""
        room = scaled(AXIS_ROOM) if self.picture and self.picture.scene.axes else 0
        side = max(1, min(self.width(), self.height()) - room)
        left, top = (self.width() - side + room) // 2, (self.height() - side - room) // 2
        return QRectF(left, top, side, side)

    @property
    def sheet(self) -> MapGeometry:
        square = self.picture.square if self.picture else Square(0, 0, 1)
        return MapGeometry(square, int(self.frame.width()), self.devicePixelRatioF(), theme())

    def to_plane(self, position: QPointF) -> Floats:
        inside = position - self.frame.topLeft()
        return self.sheet.to_plane(inside.x(), inside.y())

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        # The right button erases points here, so only the menu key asks for the panel's menu.
        if event is not None:
            event.setAccepted(event.reason() == QContextMenuEvent.Reason.Mouse)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        picture, sheet, look = self.picture, self.sheet, theme()
        with smooth_painter(self) as painter:
            painter.translate(self.frame.topLeft())
            whole = QRectF(0, 0, sheet.side, sheet.side)
            painter.fillRect(whole, colour(look.card))
            if picture is not None:
                if picture.scene.axes is not None:
                    _draw_axes(painter, sheet, picture.scene.axes)
                painter.setClipRect(whole)
                _draw_picture(painter, sheet, picture)
            painter.setPen(QPen(colour(look.accent if self.hasFocus() else look.line), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(whole.adjusted(0.5, 0.5, -0.5, -0.5))


def _draw_picture(painter: QPainter, sheet: MapGeometry, picture: Picture) -> None:
    probe, scene = picture.probe, picture.scene
    if probe is not None:
        _draw_field(painter, sheet, probe)
    elif picture.tint is not None:
        painter.drawImage(0, 0, layers.tint_layer(sheet, picture.tint))
    # The points step back where several boundaries, or a few neighbours, are the subject.
    behind = probe is not None or len(picture.strokes) > 1 or picture.fan is not None
    painter.setOpacity((0.6 if sheet.look.dark else 0.45) if behind else 1.0)
    painter.drawImage(0, 0, layers.points_layer(sheet, scene.train, faint=False))
    painter.setOpacity(0.5 if probe is not None else 1.0)
    if picture.support is not None:
        painter.drawImage(0, 0, layers.support_layer(sheet, picture.support))
    for stroke in picture.strokes:
        painter.drawImage(0, 0, layers.stroke_layer(sheet, stroke))
    if picture.fan is not None:
        painter.drawImage(0, 0, layers.fan_layer(sheet, *picture.fan))
    painter.setOpacity(1.0)
    if probe is None and picture.trained_on and (picture.strokes or picture.fan):
        painter.drawImage(0, 0, layers.fading_layer(sheet, picture.trained_on))
    if picture.test_points:
        painter.drawImage(0, 0, layers.points_layer(sheet, scene.test, faint=True))
    if picture.bayes is not None:
        painter.drawImage(0, 0, layers.stroke_layer(sheet, picture.bayes))
    size = sheet.marker_size(scene.train)
    if probe is not None:
        _draw_neighbours(painter, sheet, probe, size)
    elif picture.pointer is not None:
        _draw_pointer(painter, sheet, picture.pointer, size)
    if picture.hint:
        _draw_hint(painter, sheet, picture.hint, centred=not len(scene.train))


def _draw_field(painter: QPainter, sheet: MapGeometry, probe: Probe) -> None:
    alpha = np.ascontiguousarray(150 * probe.nearness[::-1] ** 2, np.uint8)
    nodes = len(alpha)
    image = QImage(alpha.tobytes(), nodes, nodes, nodes, QImage.Format.Format_Indexed8)
    # Any hue here would be read as a class's region.
    ink = sheet.look.muted
    image.setColorTable([colour(ink, level / 255).rgba() for level in range(256)])
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(sheet.rect_of(probe.square), image, QRectF(0.5, 0.5, nodes - 1, nodes - 1))
    painter.setPen(QPen(colour(ink, 0.4), 1))
    layers.draw_lines(painter, sheet, probe.contours)


def _draw_neighbours(painter: QPainter, sheet: MapGeometry, probe: Probe, size: float) -> None:
    ink, centre = colour(sheet.look.text), _point(sheet, probe.place)
    ends = [_point(sheet, neighbour) for neighbour in probe.neighbours]
    painter.setPen(QPen(colour(sheet.look.text, 0.8), scaled(1)))
    for end in ends:
        painter.drawLine(centre, end)
    for end, label in zip(ends, probe.votes.tolist(), strict=True):
        layers.draw_marker(painter, end, label, size + 2, QPen(ink, 2.5))
    painter.setPen(QPen(colour(class_colour(probe.label)), scaled(3)))
    painter.setBrush(colour(sheet.look.card))
    painter.drawEllipse(centre, scaled(4), scaled(4))


def _draw_pointer(painter: QPainter, sheet: MapGeometry, pointer: MapCursor, size: float) -> None:
    centre, ink = _point(sheet, pointer.place), colour(sheet.look.text, 0.8)
    painter.setPen(QPen(ink, 1.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if pointer.reach or pointer.label is None:
        radius = pointer.reach or scaled(4)
        painter.drawEllipse(centre, radius, radius)
    if pointer.label is not None:
        layers.draw_marker(painter, centre, pointer.label, size + 1, QPen(ink, 2))


def _draw_hint(painter: QPainter, sheet: MapGeometry, text: str, *, centred: bool) -> None:
    painter.setFont(font())
    edge = Align.AlignVCenter if centred else Align.AlignBottom
    flags = Align.AlignHCenter | edge | Qt.TextFlag.TextWordWrap
    box = painter.boundingRect(QRectF(16, 12, sheet.side - 32, sheet.side - 24), flags, text)
    backing = QPainterPath()
    backing.addRoundedRect(box.adjusted(-8, -5, 8, 5), 6, 6)
    painter.fillPath(backing, colour(sheet.look.tint, 0.92))
    painter.setPen(colour(sheet.look.text))
    painter.drawText(box, flags, text)


def _draw_axes(painter: QPainter, sheet: MapGeometry, axes: tuple[Axis, Axis]) -> None:
    """Each column's name, between its values at the two ends of the picture."""
    painter.setFont(font(0.88))
    painter.setPen(colour(sheet.look.muted))
    metrics, room = painter.fontMetrics(), scaled(AXIS_ROOM)
    for upright, (axis, start) in enumerate(zip(axes, sheet.square.corner, strict=True)):
        span = axis.unit * sheet.square.side
        digits = 2 - int(np.floor(np.log10(span)))
        low, high = (
            f"{round(axis.offset + axis.unit * start + end, digits):.10g}" for end in (0, span)
        )
        free = sheet.side - 2 * max(map(metrics.horizontalAdvance, (low, high))) - 12
        name = metrics.elidedText(axis.name, Qt.TextElideMode.ElideMiddle, free)
        painter.save()
        painter.translate(-room * upright, sheet.side)
        painter.rotate(-90 * upright)
        sides = (Align.AlignLeft, Align.AlignHCenter, Align.AlignRight)
        for text, side in zip((low, name, high), sides, strict=True):
            painter.drawText(QRectF(0, 0, sheet.side, room), side | Align.AlignVCenter, text)
        painter.restore()


def _point(sheet: MapGeometry, place: Floats) -> QPointF:
    return QPointF(*sheet.to_pixels(place).tolist())
