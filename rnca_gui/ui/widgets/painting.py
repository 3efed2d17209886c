"""What widgets that paint themselves have in common."""

from PyQt6.QtCore import QEvent, QPoint, Qt
from PyQt6.QtGui import QHelpEvent, QImage, QPaintDevice, QPainter, QResizeEvent
from PyQt6.QtWidgets import QAbstractScrollArea, QFrame, QScrollBar, QToolTip, QWidget

from rnca_gui.arrays import Array
from rnca_gui.ui.widgets.text import tip


def smooth_painter(device: QPaintDevice) -> QPainter:
    painter = QPainter(device)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    return painter


def blank_image(width: float, height: float, pixel_ratio: float = 1.0) -> QImage:
    layout = QImage.Format.Format_ARGB32_Premultiplied
    image = QImage(round(width * pixel_ratio), round(height * pixel_ratio), layout)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    return image


def picture_image(pixels: Array) -> QImage:
    """Of bytes, as (height, width) or (height, width, 3)."""
    height, width = pixels.shape[:2]
    layout = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(pixels.tobytes(), width, height, pixels[0].size, layout).copy()


class ScrollCanvas(QAbstractScrollArea):
    """A subclass paints the part of its rows that is in view on `_canvas`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._canvas, self._bar = QWidget(), QScrollBar()
        self.setViewport(self._canvas)
        self.setVerticalScrollBar(self._bar)
        self._canvas.setAutoFillBackground(False)

    def tip_at(self, point: QPoint) -> str:
        raise NotImplementedError

    def lay_out(self) -> None:
        raise NotImplementedError

    def set_scrolling(self, total: int, page: int, step: int) -> None:
        self._bar.setRange(0, max(0, total - page))
        self._bar.setPageStep(page)
        self._bar.setSingleStep(step)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.lay_out()

    def viewportEvent(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tip(self.tip_at(event.pos())))
            return True
        return super().viewportEvent(event)
