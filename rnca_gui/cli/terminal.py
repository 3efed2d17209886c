"""Results on standard output; progress and notes on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from rnca_gui.checkpoint import watching
from rnca_gui.data.audit.finding import Finding
from rnca_gui.render.table import Table

# The line width when the output is not a terminal; wide enough that no table wraps.
PIPE_WIDTH = 240


@contextmanager
def progress_line() -> Iterator[None]:
    """Show the block's progress, if standard error is a terminal."""

    def show(text: str, done: float, total: int) -> None:
        if text:
            status.update(Text(f"{text}: {done:,} of {total:,}" if total > 1 else text))

    with Console(stderr=True).status("Starting") as status, watching(show):
        yield


def print_tables(tables: Iterable[Table]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    for table in tables:
        shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        groups = ["", *(column.group for column in table.columns)]
        for column, before in zip(table.columns, groups, strict=False):
            # A group is named once, above its first column.
            group = "" if column.group == before else column.group
            heading = Text(f"{group}\n{column.title}".lstrip())
            shown.add_column(
                heading, justify="right" if column.numeric else "left", overflow="fold"
            )
        for row in table.rows:
            shown.add_row(
                *(Text(harmless(cell.text), "bold" if cell.strong else "") for cell in row)
            )
        caption = Text(harmless(table.caption), "dim")
        console.print(Text(table.title, "bold"), shown, caption, "", sep="\n")


def print_json(summary: object) -> None:
    print(json.dumps(summary, indent=2, allow_nan=False))


def print_notes(notes: Iterable[str], kind: str = "note") -> None:
    for note in notes:
        print(f"{kind}: {harmless(note)}", file=sys.stderr)


def print_warnings(warnings: Iterable[Finding]) -> None:
    print_notes((each.message for each in warnings), "warning")


def harmless(text: str) -> str:
    """Replace control characters, so that names from a file cannot send terminal escapes."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
