"""Time to a window and to a trained picture; processor use and memory growth at rest."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from harness import heading, parser, result

# How often λ, k, a size and the seed are changed.
SHARES = (0.6, 0.2, 0.1, 0.1)
# The real entry point, watched from the first moment that it has a window.
WATCHED_LAUNCH = """
import json, sys, time
from rnca_gui.ui import launch
from rnca_gui.ui.shell import window as window_module
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication
marks, beats, words = {}, [], set()
def beat(window):
    beats.append(time.time())
    words.add(window.current.runner.status.text)
    snapshot = window.current.snapshot
    if snapshot is not None and snapshot.rnca.done:
        stall = max(b - a for a, b in zip(beats, beats[1:]))
        print(json.dumps({**marks, "picture": beats[-1], "stall": stall, "words": sorted(words)}))
        window.watch.stop()
        QApplication.exit(0)
def first_paint(window, event):
    if "window" not in marks:
        marks["window"] = time.time()
        window.watch = QTimer(window, interval=5, timeout=lambda: beat(window))
        window.watch.start()
window_module.Window.paintEvent = first_paint
launch.main([])
"""


def launch(**environment: str) -> dict:
    start = time.time()
    command = [sys.executable, "-c", WATCHED_LAUNCH]
    printed = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    marks = json.loads(printed.stdout)
    return marks | {name: marks[name] - start for name in ("window", "picture")}


def launches() -> None:
    heading("Launch")
    # An installed program has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as empty:
        first = launch(NUMBA_CACHE_DIR=empty, RNCA_HOME=empty)
        later = [launch(NUMBA_CACHE_DIR=empty, RNCA_HOME=empty) for _ in range(5)]
    for name, target in (("window", 1), ("picture", 3)):
        median = statistics.median(each[name] for each in later)
        result(f"to the {name}, median of five", f"{median:.2f} s", f"{target} s", median <= target)
    says_so = any("compiles" in text for text in first["words"])
    measured = (
        f"window {first['window']:.2f} s, picture {first['picture']:.2f} s, "
        f"longest stall {1000 * first['stall']:.0f} ms"
    )
    result("very first launch", measured, "says that it is compiling", says_so)


def faces_change(generator) -> dict:
    return [
        {"lam": float(f"{3 ** generator.uniform(-1, 5):.3g}")},
        {"n_neighbors": int(generator.integers(1, 9))},
        {"n_components": int(generator.integers(1, 5))},
        {"seed": int(generator.integers(1000))},
    ][generator.choice(4, p=SHARES)]


def boundaries_change(generator) -> dict:
    return [
        {"lam": float(f"{10 ** generator.uniform(-7, -2):.3g}")},
        {"n_neighbors": int(generator.integers(1, 9))},
        {"size": int(generator.integers(50, 400))},
        {"seed": int(generator.integers(1000))},
    ][generator.choice(4, p=SHARES)]


def at_rest() -> None:
    import numpy as np
    import psutil
    from faces_window import open_faces, run_for, run_until
    from PyQt6.QtWidgets import QApplication

    from rnca_gui.studies.faces.spec import FacesSpec

    heading("At rest")
    application = QApplication([])
    window, _ = open_faces(FacesSpec())
    generator, process = np.random.default_rng(0), psutil.Process()

    def megabytes_after(changes: int, choose) -> float:
        workspace = window.current
        for _ in range(changes):
            workspace.change(**choose(generator))
            run_for(generator.uniform(0, 0.08))
        workspace.set_spec(workspace.kind.spec_type())
        run_until(lambda: not workspace.runner.status.busy)
        return process.memory_info().rss / 1e6

    for name, choose in (("faces", faces_change), ("boundaries", boundaries_change)):
        window.show_workspace(name)
        # The first changes fill the undo history and the caches, which are all bounded.
        before, after = megabytes_after(300, choose), megabytes_after(1000, choose)
        what, measured = (
            f"memory over 1,000 changes in {name}",
            f"{before:.0f}, then {after:.0f} MB",
        )
        result(what, measured, "under 3 % more", after < 1.03 * before)
    run_for(4)
    used = time.process_time()
    run_for(5)
    share = 100 * (time.process_time() - used) / 5
    result("processor use when idle", f"{share:.2f} % of a core", "under 0.1 %", share < 0.1)
    window.close_guards.clear()
    window.close()
    application.quit()


if __name__ == "__main__":
    parser(__doc__).parse_args()
    launches()
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNCA_HOME"] = home
        at_rest()
