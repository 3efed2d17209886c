"""Lists that may hold tens of thousands of entries: aligned faces, and skipped files."""

from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractListModel, QModelIndex, QSize, QStringListModel, Qt
from PyQt6.QtGui import QIcon, QImage, QPainter, QPixmap, QResizeEvent
from PyQt6.QtWidgets import QListView

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Dataset
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import describe, tip
from rnca_gui.ui.widgets.theme import colour, font, scaled, theme

Role = Qt.ItemDataRole
THUMBNAIL = 64


def grey_image(pixels: Array) -> QImage:
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, width, QImage.Format.Format_Grayscale8).copy()


class _Faces(QAbstractListModel):
    dataset: Dataset | None = None
    # The rows of the data set that are on show.
    rows: Array = np.empty(0, int)
    cropped: Array = np.empty(0, bool)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        dataset, row = self.dataset, int(self.rows[index.row()])
        assert dataset is not None and dataset.pictures is not None
        if role == Role.DisplayRole:
            labels = dataset.labels.get(dataset.default_label)
            return (labels and labels.text(row)) or "–"
        if role == Role.DecorationRole:
            return self._icon(dataset.pictures[row], self.cropped[row])
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            facts = [f"{name}: {labels.text(row)}" for name, labels in dataset.labels.items()]
            text = "\n".join(
                [dataset.names[row], *facts[:8], *["Centre-cropped"] * int(self.cropped[row])]
            )
            return tip(text) if role == Role.ToolTipRole else text
        return None

    def _icon(self, pixels: Array, marked: bool) -> QIcon:
        side = scaled(THUMBNAIL)
        picture: QPixmap = QPixmap.fromImage(grey_image(pixels)).scaled(
            side, side, Qt.AspectRatioMode.KeepAspectRatio
        )
        if marked:
            painter = QPainter(picture)
            painter.fillRect(0, picture.height() - 3, side, 3, colour(theme().warning))
            painter.end()
        icon = QIcon(picture)
        icon.addPixmap(picture, QIcon.Mode.Selected)
        return icon


class Thumbnails(QListView):
    """Faces as the methods will see them. A bar marks one that had no eyes to go by."""

    # The name of the sample.
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        describe(self, "Aligned faces", "")
        self._faces = _Faces(self)
        self.setModel(self._faces)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(2000)
        self.setUniformItemSizes(True)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setFont(font(0.9))
        self.setIconSize(QSize(scaled(THUMBNAIL), scaled(THUMBNAIL)))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        # The columns share all the room that a scroll bar leaves.
        room = self.width() - scaled(20)
        columns = max(1, room // scaled(THUMBNAIL + 6))
        self.setGridSize(QSize(room // columns, scaled(THUMBNAIL + 24)))
        super().resizeEvent(event)

    @property
    def n_cropped(self) -> int:
        return int(self._faces.cropped.sum())

    def show_faces(self, dataset: Dataset, only_cropped: bool) -> None:
        faces = self._faces
        cropped = (
            np.zeros(len(dataset), bool) if dataset.eyes is None else np.isnan(dataset.eyes[:, 0])
        )
        rows = (
            np.flatnonzero(cropped) if only_cropped and cropped.any() else np.arange(len(dataset))
        )
        if (
            faces.dataset
            and faces.dataset.names == dataset.names
            and np.array_equal(rows, faces.rows)
        ):
            # The same faces, aligned anew: the user keeps their place among them.
            faces.dataset, faces.cropped = dataset, cropped
            if (viewport := self.viewport()) is not None:
                viewport.update()
            return
        faces.beginResetModel()
        faces.dataset, faces.cropped, faces.rows = dataset, cropped, rows
        faces.endResetModel()
        self.setCurrentIndex(faces.index(0))

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self._faces.dataset is not None:
            self.chosen.emit(self._faces.dataset.names[self._faces.rows[current.row()]])


class SkippedList(QListView):
    def __init__(self) -> None:
        super().__init__()
        describe(self, "Skipped", "What was left out, and why.")
        self.lines = QStringListModel(self)
        self.setModel(self.lines)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWordWrap(True)
        self.setSpacing(3)

    def show_skipped(self, dataset: Dataset) -> None:
        self.lines.setStringList(f"{entry.name}  —  {entry.reason}" for entry in dataset.skipped)
