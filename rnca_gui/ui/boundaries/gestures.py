"""Turns the mouse and the keyboard, on any of the maps, into edits, zooms and a pointer."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from rnca_gui.arrays import Floats
from rnca_gui.render.view import Square
from rnca_gui.studies.boundaries import editing
from rnca_gui.studies.boundaries.editing import Edits
from rnca_gui.studies.boundaries.scene import Scene
from rnca_gui.ui.boundaries.plane import MapCursor, PlaneView
from rnca_gui.ui.boundaries.toolbar import Toolbar
from rnca_gui.ui.plots.camera import NOTCH_ZOOM, Camera
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.theme import scaled

# In pixels.
GRAB_REACH, BRUSH_REACH, PAINT_SPACING, KEY_STEP = 6, 11, 11, 6
# How many steps an arrow key takes with Ctrl.
LEAP = 6
ZOOM_LIMITS = (1e3, 4.0)
Key, Button, Cursor = Qt.Key, Qt.MouseButton, Qt.CursorShape
ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, 1), Key.Key_Down: (0, -1)}
# A Mac's delete key is Backspace to Qt.
ERASE_KEYS = (Key.Key_Delete, Key.Key_Backspace)
ZOOM_KEYS = {Key.Key_Plus: 1, Key.Key_Equal: 1, Key.Key_Minus: -1}


@dataclass
class _Drag:
    # A tool, or "pan".
    action: str
    # Where it last acted. For a pan, the place that stays under the pointer.
    place: Floats
    row: int = -1


class Gestures(QObject):
    # The new edits, and the number of the gesture, whose edits are undone as one.
    edited = Signal(object, int)
    # The pointer or the zoom has changed.
    looked = Signal()

    def __init__(self, toolbar: Toolbar) -> None:
        super().__init__()
        self._toolbar = toolbar
        self.scene: Scene | None = None
        # None while the scene on show is not the one that the edits would apply to.
        self.edits: Edits | None = None
        # Its view is one pixel across, so its unit is the side of the square on show.
        self.camera = Camera(self, exact=True, limits=ZOOM_LIMITS)
        self._place: Floats | None = None
        self._drag: _Drag | None = None
        self._count = 0

    @property
    def zoom(self) -> Square | None:
        """The square on show, once the user has panned or zoomed."""
        view = self.camera.view
        return Square(view.x, view.y, view.unit) if self.camera.held else None

    @property
    def pointer(self) -> MapCursor | None:
        if self._place is None:
            return None
        tool = self._drag.action if self._drag else self._toolbar.tool
        reach = scaled(BRUSH_REACH) if tool in ("relabel", "erase") else 0
        label = self._toolbar.label if tool in ("paint", "relabel") else None
        return MapCursor(self._place, reach, label)

    @property
    def probed(self) -> tuple[float, float] | None:
        """The place whose neighbours are wanted."""
        if self._place is None or self._drag is not None or self._toolbar.tool != "move":
            return None
        return float(self._place[0]), float(self._place[1])

    def show_everything(self) -> None:
        self.camera.release()
        self.looked.emit()

    def eventFilter(self, view: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(view, PlaneView) or event is None or self.scene is None:
            return False
        kind, used, home = event.type(), True, self.scene.home
        self.camera.frame(np.array([home.corner, home.corner + home.side]))
        if isinstance(event, QMouseEvent):
            self._mouse(view, event)
        elif isinstance(event, QWheelEvent):
            self.camera.zoom(
                NOTCH_ZOOM ** (event.angleDelta().y() / 120), view.to_plane(event.position())
            )
        elif isinstance(event, QKeyEvent) and kind == QEvent.Type.KeyPress:
            used = self._key(view, event)
        elif kind == QEvent.Type.Leave or (kind == QEvent.Type.FocusOut and not view.underMouse()):
            self._place, used = None, False
        else:
            return False
        self.looked.emit()
        return used

    def _mouse(self, view: PlaneView, event: QMouseEvent) -> None:
        place, kind = view.to_plane(event.position()), event.type()
        inside = view.frame.contains(event.position())
        self._place = place if inside else None
        if not event.buttons():
            self._drag = None
        elif kind == QEvent.Type.MouseMove:
            if self._drag is not None and (inside or self._drag.action == "pan"):
                self._continue(view, self._drag, place)
        elif kind != QEvent.Type.MouseButtonRelease and inside:
            others = {Button.RightButton: "erase", Button.MiddleButton: "pan"}
            self._drag = self._begin(view, others.get(event.button(), self._toolbar.tool), place)
            if kind == QEvent.Type.MouseButtonDblClick and self._drag.action == "pan":
                self._drag = None
                self.camera.release()
        if self._drag is not None and self._drag.action in ("move", "pan"):
            view.setCursor(Cursor.ClosedHandCursor)
        elif self._toolbar.tool == "move" and self._near(view, place, GRAB_REACH):
            view.setCursor(Cursor.OpenHandCursor)
        else:
            # The map draws a brush itself.
            own = Cursor.ArrowCursor if self._toolbar.tool == "move" else Cursor.BlankCursor
            view.setCursor(own if inside else Cursor.ArrowCursor)

    def _key(self, view: PlaneView, event: QKeyEvent) -> bool:
        sheet, key = view.sheet, event.key()
        place = np.array([sheet.square.x, sheet.square.y]) if self._place is None else self._place
        if key in ARROWS:
            leap = LEAP if event.modifiers() & Qt.KeyboardModifier.ControlModifier else 1
            moved = place + np.array(ARROWS[Key(key)]) * leap * scaled(KEY_STEP) * sheet.pixel
            inside = np.clip(moved, sheet.square.corner, sheet.square.corner + sheet.square.side)
            self._place = inside if self.zoom is None else moved
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._continue(view, self._begin(view, "move", place), self._place)
            elif (self._place != inside).any():
                # At the edge of a zoomed map, the pointer pushes the map along.
                self._continue(view, _Drag("pan", moved), inside)
        elif key in (Key.Key_Return, Key.Key_Enter, Key.Key_Space, *ERASE_KEYS):
            self._place = place
            self._begin(view, "erase" if key in ERASE_KEYS else self._toolbar.tool, place)
        elif key in ZOOM_KEYS:
            self.camera.zoom(NOTCH_ZOOM ** ZOOM_KEYS[Key(key)], place)
        elif key in (Key.Key_Home, Key.Key_0):
            self.camera.release()
        else:
            return False
        return True

    def _begin(self, view: PlaneView, action: str, place: Floats) -> _Drag:
        self._count += 1
        if action in ("move", "pan"):
            rows = self._near(view, place, GRAB_REACH) if action == "move" else []
            return _Drag("move", place, rows[0]) if rows else _Drag("pan", place)
        drag = _Drag(action, place)
        self._apply(view, drag, place)
        return drag

    def _continue(self, view: PlaneView, drag: _Drag, place: Floats) -> None:
        sheet = view.sheet
        if drag.action == "pan":
            self.camera.centre_on(drag.place - place + (sheet.square.x, sheet.square.y))
        elif drag.action == "move":
            self._apply(view, drag, place)
        else:
            # A quick sweep arrives as few events, so the way between them is filled in.
            spacing = scaled(PAINT_SPACING if drag.action == "paint" else 3) * sheet.pixel
            while (distance := float(np.linalg.norm(place - drag.place))) >= spacing:
                drag.place = drag.place + (place - drag.place) * (spacing / distance)
                self._apply(view, drag, drag.place)

    def _apply(self, view: PlaneView, drag: _Drag, place: Floats) -> None:
        edits, scene, label = self.edits, self.scene, self._toolbar.label
        if edits is None or scene is None or drag.row >= len(scene.train):
            return
        if drag.action == "paint":
            edits = editing.paint(edits, place, label)
        elif drag.action == "move":
            edits = editing.move(edits, scene, drag.row, place)
        elif drag.action == "relabel":
            edits = editing.relabel(edits, scene, self._near(view, place, BRUSH_REACH), label)
        else:
            edits = editing.erase(edits, scene, self._near(view, place, BRUSH_REACH))
        self.edited.emit(edits, self._count)

    def _near(self, view: PlaneView, place: Floats, pixels: float) -> list[int]:
        assert self.scene is not None
        return editing.rows_near(self.scene, place, scaled(pixels) * view.sheet.pixel)
