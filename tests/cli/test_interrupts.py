import subprocess
import sys

import pytest

PRESS_DURING_AN_IMPORT = """
import importlib, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(
    lambda event, about: event == "import" and about[0] == sys.argv[2]
    and signal.raise_signal(signal.SIGINT)
)
sys.exit(importlib.import_module(sys.argv[1]).main(sys.argv[3:]))
"""
PRESS_DURING_A_CALLBACK = """
import signal, sys, time
from rnca_gui.cli import inspect, main
signal.signal(signal.SIGINT, signal.default_int_handler)

class Callback:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def run(arguments):
    Callback()
    for _ in range(500):
        time.sleep(0.01)

inspect.run = run
sys.exit(main.main(["inspect", "orl"]))
"""


@pytest.mark.parametrize(
    "words",
    [
        [PRESS_DURING_AN_IMPORT, "rnca_gui.cli.main", "numpy", "faces"],
        [PRESS_DURING_AN_IMPORT, "rnca_gui.cli.main", "numba", "faces"],
        [PRESS_DURING_AN_IMPORT, "rnca_gui.ui.launch", "numpy"],
        [PRESS_DURING_AN_IMPORT, "rnca_gui.ui.launch", "PyQt6.QtWidgets"],
        [PRESS_DURING_A_CALLBACK],
    ],
    ids=["rnca", "rnca, later", "window", "window, later", "callback"],
)
def test_ctrl_c_ends_a_command_without_a_traceback(words):
    ended = subprocess.run([sys.executable, "-c", *words], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "")
