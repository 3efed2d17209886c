"""`rnca faces`, `rnca boundaries` and `rnca benchmarks`: compute a Spec and give its results."""

import argparse
import sys

from rnca_gui.cli.specs import add_workspace_arguments, spec_from_arguments
from rnca_gui.cli.terminal import print_json, print_tables, progress_line
from rnca_gui.errors import UserError
from rnca_gui.output.summaries import summary_of, tables_of
from rnca_gui.studies.catalog import KINDS


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--json", action="store_true", help="Print JSON in place of tables.")
    add_workspace_arguments(parser, name)


def run(arguments: argparse.Namespace) -> int:
    name = arguments.command
    spec = spec_from_arguments(name, arguments)
    with progress_line() as report:
        snapshot = KINDS[name].make_study().compute(spec, report)
    if snapshot.hint:
        raise UserError(snapshot.hint)
    for note in snapshot.notes:
        print(f"note: {note}", file=sys.stderr)
    if arguments.json:
        print_json(summary_of(name, snapshot))
    else:
        print_tables(tables_of(name, snapshot))
    return 0
