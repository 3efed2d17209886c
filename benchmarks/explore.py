"""Time from starting Python to a trained picture: `explore` beside `rnca-gui` on a file."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import heading, parser, result

FEATURES, RUNS = 384, 7
# Prints the time at which RNCA's finished fit is drawn, whoever opened the window.
WATCH = """
import os, sys, time
from rnca_gui.ui.shell.workspace import Workspace
redraw = Workspace.redraw
def watched(workspace):
    redraw(workspace)
    if workspace.snapshot is not None and workspace.snapshot.rnca.done:
        print(time.time(), flush=True)
        workspace.window().close()
Workspace.redraw = watched
"""
STARTS = {
    "rnca-gui": "from rnca_gui.ui import launch\nlaunch.main(sys.argv[1:])",
    "explore": (
        "import numpy, rnca_gui\ndata = numpy.load(sys.argv[1])\n"
        "rnca_gui.explore(data['X'], data['y'])"
    ),
}


def embeddings(reference: Path) -> dict[str, np.ndarray]:
    """The first principal components of the faces stand in for a network's embeddings."""
    data = np.load(reference / "lfw_2409.npz")
    pixels = data["images"].reshape(len(data["images"]), -1).astype(np.float32)
    pixels -= pixels.mean(axis=0)
    axes = np.linalg.svd(pixels, full_matrices=False)[2][:FEATURES]
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(FEATURES, FEATURES)))[0]
    return {"X": (pixels @ axes.T @ mixing).astype(np.float32), "y": data["gender"]}


def seconds_to_picture(start: str, file: Path) -> float:
    began = time.time()
    command = [sys.executable, "-c", WATCH + STARTS[start], str(file)]
    return float(subprocess.check_output(command).split()[0]) - began


if __name__ == "__main__":
    arrays = embeddings(parser(__doc__).parse_args().reference)
    heading("To a trained picture, on {:,}×{}".format(*arrays["X"].shape))
    # An installed program has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["RNCA_HOME"] = home
        np.savez(file := Path(home, "samples.npz"), **arrays)
        # In turns, after one round that fills the caches.
        rounds = [[seconds_to_picture(start, file) for start in STARTS] for _ in range(RUNS + 1)]
    from_file, explored = zip(*rounds[1:], strict=True)
    for name, times in zip(STARTS, (from_file, explored), strict=True):
        spread = f"{min(times):.2f} to {max(times):.2f}"
        result(f"{name}, median of {RUNS}", f"{statistics.median(times):.2f} s ({spread})")
    ratio = statistics.median(explored) / statistics.median(from_file)
    result("explore over rnca-gui", f"{ratio:.2f}", "at most 1", ratio <= 1)
