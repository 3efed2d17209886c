"""Results on standard output; progress and notes on standard error."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.status import Status
from rich.table import Table as RichTable
from rich.text import Text

from rnca_gui.output.table import Table
from rnca_gui.studies.study import Report

# Where there is no terminal to fit, no table is wrapped.
PIPE_WIDTH = 240


class _TerminalReport(Report[Any]):
    def __init__(self, status: Status) -> None:
        super().__init__()
        self._status = status

    def progress(self, text: str, done: int = 0, total: int = 0) -> None:
        self._status.update(Text(f"{text}: {done:,} of {total:,}" if total else text))


@contextmanager
def progress_line() -> Iterator[Report[Any]]:
    """A report that shows progress while standard error is a terminal."""
    with Console(stderr=True).status("Starting") as status:
        yield _TerminalReport(status)


def print_tables(tables: Iterable[Table]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    for table in tables:
        shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        groups = ["", *(column.group for column in table.columns)]
        for column, before in zip(table.columns, groups, strict=False):
            # A group is named once, above its first column.
            heading = Text(f"{column.group * (column.group != before)}\n{column.title}".lstrip())
            shown.add_column(
                heading, justify="right" if column.numeric else "left", overflow="fold"
            )
        for row in table.rows:
            shown.add_row(*(Text(cell.text, "bold" if cell.strong else "") for cell in row))
        console.print(Text(table.title, "bold"), shown, Text(table.caption, "dim"), "", sep="\n")


def print_json(summary: object) -> None:
    print(json.dumps(_finite(summary), indent=2))


def _finite(value: object) -> object:
    """JSON has no NaN: an unknown number is null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
