"""Chooses how the scatters draw more than two components, and computes t-SNE when asked to."""

from collections.abc import Callable, Sequence

from PyQt6.QtWidgets import QWidget

from rnca_gui.engine.worker import Worker
from rnca_gui.settings import Setting
from rnca_gui.studies.faces.inspection.planes import LAYOUTS, compute_tsne, digest_of, lacks_tsne
from rnca_gui.studies.faces.panels.scatters import Shown, layout_note
from rnca_gui.studies.faces.snapshot import FacesSnapshot
from rnca_gui.ui.widgets.banner import explain
from rnca_gui.ui.widgets.buttons import IconButton
from rnca_gui.ui.widgets.controls import Choice
from rnca_gui.ui.widgets.layouts import row
from rnca_gui.ui.widgets.signals import Signal, timer

POLL_MILLISECONDS = 100
LAYOUT = Setting(
    "Layout",
    "How more than two components are drawn: along the two directions in which the training "
    "samples vary most; by t-SNE, which keeps neighbours together; or as two components of your "
    "choice. It changes no result.",
    choices=LAYOUTS,
)


class LayoutChooser(QWidget):
    # The scatters must be drawn again.
    changed = Signal()

    def __init__(self, say: Callable[[str], object]) -> None:
        super().__init__()
        self.chosen, self.components = "principal", (0, 1)
        self.choice = Choice(LAYOUT)
        self.choice.field.setSizeAdjustPolicy(self.choice.field.SizeAdjustPolicy.AdjustToContents)
        self.choice.edited.connect(self.choose)
        self.axes = [
            Choice(Setting(f"{name} component", f"The component on the {name.lower()} axis."))
            for name in ("Horizontal", "Vertical")
        ]
        for axis in self.axes:
            axis.edited.connect(self._choose_components)
        self.cancel = IconButton(
            "close", "Cancel t-SNE", "Stop t-SNE, and go back to the principal axes.",
            lambda: self.choose("principal"), size=14,
        )  # fmt: skip
        self.setLayout(row(self.choice, *self.axes, self.cancel, spacing=2))
        self.worker: Worker[None] = Worker("t-sne")
        self._say = say
        # The digest of the coordinates that the worker has.
        self._running: bytes | None = None
        self._timer = timer(self, self._poll, POLL_MILLISECONDS)
        self.hide()

    def choose(self, layout: str) -> None:
        self.chosen = layout
        self.changed.emit()

    def offer(self, snapshot: FacesSnapshot) -> None:
        """Before the scatters are drawn."""
        count = max(snapshot.n_components, *(pin.spec.n_components for pin in snapshot.pins), 0)
        if count <= 2:
            self.chosen = "principal"
        if max(*self.components, 2) >= snapshot.n_components or self.chosen != "components":
            self.components = (0, 1)
        self.setVisible(count > 2)
        self.choice.set_value(self.chosen)
        for axis, name, chosen in zip(self.axes, "xy", self.components, strict=True):
            axis.set_choices({i: f"{name}: {i + 1}" for i in range(snapshot.n_components)})
            axis.set_value(chosen)
            axis.setVisible(self.chosen == "components" and snapshot.n_components > 2)

    def follow(self, snapshot: FacesSnapshot, columns: Sequence[Shown]) -> str:
        """Compute what these columns lack, and nothing else. Returns the note beneath them."""
        lacking = [each for each in columns if self.chosen == "tsne" and lacks_tsne(each.fit)]
        lacking.sort(key=lambda each: each.fit is not snapshot.rnca)
        # A finished fit is still turned while its neighbours in λ train.
        trained = all(fit.done for fit in (*snapshot.grid, snapshot.rnca))
        due = next((each for each in lacking if trained and each.fit.done), None)
        projection = due.fit.projection if due else None
        if (wanted := digest_of(projection) if projection else None) != self._running:
            self._running = wanted
            if projection is None:
                self.worker.cancel()
                self._timer.stop()
            else:
                self.worker.start(lambda _: compute_tsne(projection))
                self._timer.start()
        self.cancel.setVisible(bool(lacking))
        if due is not None:
            return f"Computing t-SNE for {due.title}… Until then, the principal axes."
        if lacking:
            return "t-SNE waits for the fits to finish. Until then, the principal axes."
        return layout_note(snapshot, self.chosen, self.components)

    def shut_down(self) -> None:
        self._timer.stop()
        self.worker.close()

    def _poll(self) -> None:
        if not (status := self.worker.status).busy:
            self._timer.stop()
            self._running = None
            if status.error is not None:
                self.chosen = "principal"
                self._say(explain(status.error))
            self.changed.emit()

    def _choose_components(self) -> None:
        self.components = (self.axes[0].field.currentIndex(), self.axes[1].field.currentIndex())
        self.changed.emit()
