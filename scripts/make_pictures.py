"""Takes the pictures in docs/images/ from the real window, on the sample data."""

import os
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from rnca_gui.studies.examples import opening_specs
from rnca_gui.ui.shell.features import build_window
from rnca_gui.ui.shell.window import Window

FOLDER = Path(__file__).parents[1] / "docs" / "images"
ANIMATION_SIZE = (1024, 576)


def at_rest(window: Window) -> Image.Image:
    while window.current.runner.status.busy:
        QTest.qWait(20)
    QTest.qWait(900)
    return ImageQt.fromqimage(window.grab().toImage()).convert("RGB")


def slider_animation(window: Window) -> None:
    frames = []
    scale = window.current.slider.scale
    between = (np.sqrt(a * b) for a, b in pairwise((scale.low, *scale.marks)))
    for lam in sorted({0.0, *scale.marks, *(float(f"{lam:.1g}") for lam in between)}):
        window.current.change(lam=lam)
        frames.append(at_rest(window).resize(ANIMATION_SIZE, Image.Resampling.LANCZOS))
    # One palette for all frames, so that only what moves is stored again.
    palette = frames[len(frames) // 2].quantize(255, Image.Quantize.MAXCOVERAGE)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    ends = [1400, *[340] * (len(frames) - 2)]
    there_and_back = frames[1:] + frames[-2:0:-1]
    frames[0].save(
        FOLDER / "slider.gif",
        save_all=True,
        append_images=there_and_back,
        duration=ends * 2,
        loop=0,
    )


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    FOLDER.mkdir(exist_ok=True)
    application = QApplication([])
    window = build_window()
    window.resize(1366, 768)
    window.show()
    for name in ("benchmarks", "boundaries", "faces"):
        window.workspace(name).load(opening_specs()[name])
        window.show_workspace(name)
        at_rest(window).save(FOLDER / f"{name}.png", optimize=True)
    slider_animation(window)
    window.close_guards.clear()
    window.close()
    application.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNCA_HOME"] = home
        main()
