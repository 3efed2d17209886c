"""10,000 random actions in the real window: no crash, hang, leaked thread or stale screen."""

import faulthandler
import os
import sys
import tempfile
from pathlib import Path

from harness import heading, parser, result
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.ui.random_driver import drive


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--actions", type=int, default=10_000)
    arguments.add_argument("--seed", type=int, default=0)
    chosen = arguments.parse_args()
    faulthandler.enable()
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    heading(f"{chosen.actions:,} random actions, seed {chosen.seed}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RNCA_HOME"] = os.environ["XDG_DATA_HOME"] = folder
        driver = drive(chosen.seed, Path(folder), chosen.actions)
    result("done", ", ".join(f"{kind} {count}" for kind, count in driver.counts.most_common()))
    result("faults", str(len(driver.faults)), "none", not driver.faults)


if __name__ == "__main__":
    main()
