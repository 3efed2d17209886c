import subprocess
import sys

SHOW_THE_WINDOW = """
import sys
from rnca_gui.ui.app import command_line
from PyQt6.QtWidgets import QApplication
from rnca_gui.ui.app.application import build_window
application = QApplication([])
build_window().workspace("faces")
print(*sys.modules)
"""


def test_the_window_is_built_without_the_slow_libraries():
    printed = subprocess.run(
        [sys.executable, "-c", SHOW_THE_WINDOW], capture_output=True, text=True, check=True
    )
    loaded = set(printed.stdout.split())
    # Polars must not be left to a worker.
    assert {"PyQt6", "polars"} <= loaded
    assert not loaded & {"sklearn", "scipy", "numba", "matplotlib", "pyqtgraph"}
    assert not loaded & {"chardet", "clevercsv", "markdown_it", "rnca_gui.files.migrate"}


SWITCH_WHILE_THE_WORKER_IMPORTS = """
import importlib, sys, threading, time
import rnca_gui.ui.shell.features

halfway = threading.Event()

def dawdle(event, arguments):
    if event == "import" and arguments[0] == "pyqtgraph.colormap":
        halfway.set()
        time.sleep(1)

sys.addaudithook(dawdle)
threading.Thread(target=importlib.import_module, args=["pyqtgraph"]).start()
halfway.wait()
import numpy, rnca_gui.ui.boundaries.workspace
from rnca_gui.ui.plots.layers import polygon_of
assert len(polygon_of(numpy.zeros((3, 2)))) == 3
"""


def test_boundaries_opens_while_the_worker_of_faces_imports_pyqtgraph():
    ended = subprocess.run(
        [sys.executable, "-c", SWITCH_WHILE_THE_WORKER_IMPORTS], capture_output=True, text=True
    )
    assert ended.returncode == 0 and "Traceback" not in ended.stderr, ended.stderr


FIT_WHILE_A_TABLE_IS_READ = """
import importlib, sys, threading
import rnca_gui.ui.shell.features
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.boundaries.study import BoundariesStudy

study, halfway, fitted = BoundariesStudy(), threading.Event(), threading.Event()
study.compute(BoundariesSpec(size=12))

def dawdle(event, arguments):
    if event == "import" and arguments[0].startswith("polars."):
        halfway.set()
        fitted.wait()

def read():
    importlib.import_module("rnca_gui.data.readers.delimited")
    halfway.set()

sys.addaudithook(dawdle)
threading.Thread(target=read, daemon=True).start()
halfway.wait()
study.compute(BoundariesSpec(size=12, also=("ridge",)))
fitted.set()
"""


def test_ridge_is_fitted_while_another_worker_first_reads_a_table():
    ended = subprocess.run(
        [sys.executable, "-c", FIT_WHILE_A_TABLE_IS_READ], capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
