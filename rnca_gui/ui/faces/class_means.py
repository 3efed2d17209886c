"""Two class means, small, above their difference."""

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from rnca_gui.data.task import Task
from rnca_gui.studies.faces.class_means import NEEDS_TWO, TITLE, class_means
from rnca_gui.ui.faces.filter_rows import picture_image, weights_image
from rnca_gui.ui.widgets.text import draw_elided
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

# The line of words beneath a picture.
FOOTER = 24
MEANS_SHARE = 0.36


class ClassMeans(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(TITLE)
        self.pictures: list[tuple[str, QImage]] = []
        self._drawn: tuple[Task, bool] | None = None

    def draw(self, task: Task, diverging: bool) -> None:
        if self._drawn and self._drawn[0] is task and self._drawn[1] == diverging:
            return
        self._drawn, self.pictures = (task, diverging), []
        if (found := class_means(task)) and (shape := task.train.dataset.image_shape):
            *means, (title, difference) = found
            self.pictures = [(name, picture_image(mean, shape)) for name, mean in means]
            self.pictures.append((title, weights_image(difference, shape, diverging)))
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, centred = QPainter(self), Qt.AlignmentFlag.AlignCenter
        painter.setFont(font())
        painter.setPen(colour(theme().muted))
        if not self.pictures:
            painter.drawText(self.rect(), centred, NEEDS_TWO if self._drawn else "")
            return
        half, top = self.width() // 2, round(MEANS_SHARE * self.height())
        rooms = (
            QRect(0, 0, half, top),
            QRect(half, 0, half, top),
            QRect(0, top, self.width(), self.height() - top),
        )
        for (title, image), whole in zip(self.pictures, rooms, strict=True):
            room = whole.adjusted(4, 0, -4, -scaled(FOOTER))
            box = QRect(room)
            box.setSize(image.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
            box.moveCenter(room.center())
            painter.drawImage(box, image)
            line = QRect(room.left(), box.bottom(), room.width(), scaled(FOOTER))
            draw_elided(painter, line, centred, title)
