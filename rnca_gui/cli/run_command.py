"""`rnca run`: compute a study file again, from its settings alone."""

import argparse
from dataclasses import replace
from pathlib import Path

from rnca_gui.cli.study_command import add_result_arguments, compute
from rnca_gui.cli.terminal import print_notes, progress_line
from rnca_gui.errors import UserError
from rnca_gui.files.study import SUFFIX
from rnca_gui.files.study.places import absolute_path
from rnca_gui.studies.catalog import KINDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar=f"STUDY{SUFFIX}", help="The study file.")
    parser.add_argument(
        "--workspace", choices=KINDS, help="The one to compute. Default: the one shown when saved."
    )
    parser.add_argument(
        "--locate", type=Path, action="append", default=[], metavar="PATH",
        help="Where data that has moved is now. Give it once for each data set.",
    )  # fmt: skip
    parser.add_argument(
        "--method", action="append", default=[], metavar="MODULE:NAME",
        help="Allow a method that the study names to be imported and run.",
    )  # fmt: skip
    add_result_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from rnca_gui.files.study import locating
    from rnca_gui.files.study.reading import read_study

    for path in arguments.locate:
        if not path.exists():
            raise UserError(f"--locate: there is no such file or folder: {path}")
    hints = [absolute_path(path) for path in arguments.locate]
    with progress_line():
        study = read_study(arguments.study)
        study = replace(study, workspace=arguments.workspace or study.workspace)
        study = locating.found_near(study, [*hints, arguments.study.absolute()])
        # Data that matches no --locate path by checksum has also changed. Assign the remaining
        # paths to it in the order given.
        placed = {Path(source.path) for source in study.data()}
        spare = [hint for hint in hints if hint not in placed]
        for source, hint in zip(locating.missing(study, study.workspace), spare, strict=False):
            if source.path not in study.stamps or study.stamps[source.path].folder == hint.is_dir():
                study = locating.moved(study, source.path, hint)
        if lost := locating.missing(study, study.workspace):
            raise UserError(
                f"The study's data is no longer at {lost[0].path}. Say where it is with "
                "--locate PATH."
            )
        study, warnings = locating.checked(study)
    print_notes(warnings, "warning")
    return compute(study, arguments)
