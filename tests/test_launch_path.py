import subprocess
import sys

SHOW_THE_WINDOW = """
import sys
from rnca_gui.ui.app import command_line
from PyQt6.QtWidgets import QApplication
from rnca_gui.ui.app.application import build_window
application = QApplication([])
build_window().workspace("faces")
print(*{name.split(".")[0] for name in sys.modules})
"""


def test_the_window_is_built_without_the_slow_libraries():
    printed = subprocess.run(
        [sys.executable, "-c", SHOW_THE_WINDOW], capture_output=True, text=True, check=True
    )
    loaded = set(printed.stdout.split())
    assert "PyQt6" in loaded
    assert not loaded & {"sklearn", "scipy", "numba", "matplotlib", "pyqtgraph"}
    assert not loaded & {"chardet", "clevercsv", "markdown_it"}
