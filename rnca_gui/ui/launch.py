"""The entry point of `rnca-gui`. Installed launcher entries name this module."""

import sys
from collections.abc import Sequence

from rnca_gui.cli.console import exit_on_interrupt, prepare_streams


def main(argv: Sequence[str] | None = None) -> int:
    # The event loop handles Ctrl+C itself, once there can be something to lose.
    with exit_on_interrupt():
        prepare_streams()
        from rnca_gui.ui.app.command_line import start_window

        return start_window(argv)


if __name__ == "__main__":
    sys.exit(main())
