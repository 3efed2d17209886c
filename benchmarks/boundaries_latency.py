"""How soon the real Boundaries window answers a moved λ and a painted point, at N = 200.

Each time runs from the input event until the window has painted the new RkNN boundary.
"""

import os
import time

import harness
import numpy as np

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from rnca_gui.ui.shell.features import build_window

REPEATS = 40


def wait_for(condition):
    while not condition():
        QApplication.processEvents()
        time.sleep(0.001)
    QApplication.processEvents()


def answer_times(workspace, act):
    """Seconds from `act` to the first picture, and to the converged, finely traced one."""

    def fit():
        snapshot = workspace.snapshot
        return snapshot.fits.get("rknn") if snapshot.spec == workspace.spec else None

    before, start = workspace.spec, time.perf_counter()
    act()
    assert workspace.spec != before
    wait_for(fit)
    first = time.perf_counter() - start
    wait_for(lambda: fit().final)
    assert workspace.snapshot.solving.converged
    return first, time.perf_counter() - start


def show(what, times):
    first, converged = 1000 * np.array(times).T
    for name, values, target in (("first picture", first, 100), ("converged", converged, 500)):
        slow = np.quantile(values, 0.95)
        measured = f"median {np.median(values):.0f} ms, 95th percentile {slow:.0f} ms"
        harness.result(f"{what}, {name}", measured, f"{target} ms", slow <= target)


def main():
    harness.parser(__doc__).parse_args()
    application = QApplication([])
    window = build_window()
    window.resize(1366, 740)
    window.show_workspace("boundaries")
    window.show()
    workspace = window.current
    wait_for(lambda: workspace.snapshot is not None and workspace.snapshot.final)
    harness.heading("Boundaries: the mixture, N = 200")
    rng, left = np.random.default_rng(0), Qt.MouseButton.LeftButton

    def click(widget, point):
        return answer_times(workspace, lambda: QTest.mouseClick(widget, left, pos=point))

    # Each λ is new, from two decades below the default to two above.
    slider = workspace.slider
    lams = rng.permutation(np.geomspace(1e-7, 1e-3, REPEATS))
    show("λ moved", [click(slider, QPoint(round(slider.x_of(lam)), 20)) for lam in lams])

    workspace.set_spec(workspace.kind.spec_type())
    workspace.toolbar.choose_tool("paint")
    view = workspace.maps.views["rknn"]
    centre = view.frame.center().toPoint()
    places = [centre + QPoint(*shift) for shift in rng.integers(-90, 90, (REPEATS, 2)).tolist()]
    show("point painted", [click(view, place) for place in places])
    window.close_guards.clear()
    window.close()
    application.quit()


if __name__ == "__main__":
    main()
