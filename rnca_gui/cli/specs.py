"""From command-line arguments to a workspace's Spec, and back."""

import argparse
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rnca_gui.cli.flags import (
    add_flags,
    flag_name,
    flags_for,
    option,
    spec_from_flags,
    values_from_flags,
)
from rnca_gui.data.samples import SAMPLES, alignment_of, resolve
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError, message_for
from rnca_gui.files.study import is_study
from rnca_gui.learners.registry import allow
from rnca_gui.paths import SAMPLE_PREFIX
from rnca_gui.settings import Spec
from rnca_gui.settings.changes import with_changes
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import TABLE, TASKS, BoundariesSpec
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.examples import EXAMPLES, example_spec
from rnca_gui.studies.faces.spec import FacesSpec

SAMPLE_NAMES = ", ".join(path.removeprefix(SAMPLE_PREFIX) for path in SAMPLES)
DATA_HELP = f"A folder, a file, or a sample: {SAMPLE_NAMES}."


@dataclass(frozen=True)
class Command:
    """What differs between the workspaces' commands."""

    # The parsed arguments and the Spec that they change, to the new Spec.
    read: Callable[[argparse.Namespace, Any], Spec]
    # A Spec to the arguments that give as much of it as they can.
    words: Callable[[Any], list[str]]
    add_data_arguments: Callable[[argparse.ArgumentParser], object] = lambda parser: None


def data_path(word: str) -> str:
    """Treat a sample's bare name as that sample, unless a file has the same name."""
    if is_study(word) and not Path(word).is_dir():
        raise UserError(f"{word} is a study file, not data. Open it with rnca-gui or rnca run.")
    sample = SAMPLE_PREFIX + word
    return sample if sample in SAMPLES and not Path(word).exists() else word


def add_workspace_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    settings = parser.add_argument_group("settings")
    if name in EXAMPLES:
        settings.add_argument(
            "--example", metavar="NAME",
            help=f"Begin from a scene, which other flags change: {', '.join(EXAMPLES[name])}.",
        )  # fmt: skip
    add_flags(settings, KINDS[name].spec_type)
    settings.add_argument(
        "--set", action="append", default=[], metavar="JSON",
        help='Any settings, by their names in a study file, such as {"seed": 1}; or @FILE to read '
        "them from a file. They are applied after the other flags.",
    )  # fmt: skip
    add_flags(parser.add_argument_group("how the data is read"), Source)
    COMMANDS[name].add_data_arguments(parser)


def spec_from_arguments(name: str, arguments: argparse.Namespace, base: Spec | None = None) -> Spec:
    """Apply the flags to the named example, or else to `base`, or else to the defaults."""
    if (example := getattr(arguments, "example", None)) is not None:
        base = example_spec(name, example)
    spec = COMMANDS[name].read(arguments, base or KINDS[name].spec_type())
    for text in arguments.set:
        try:
            changes = json.loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
            if not isinstance(changes, dict):
                raise UserError('Give a JSON object, such as {"seed": 1}.')
            spec = with_changes(spec, changes)
        except (OSError, ValueError, RecursionError) as error:
            cause = message_for(error) or f"This is not JSON ({error})."
            raise UserError(f"--set: {cause}") from error
    return spec


def _faces_defaults(train: Source, base: FacesSpec) -> FacesSpec:
    classes = base.classes if train.path == base.train.path else ()
    return base.replace(train=train, classes=classes).aligned(alignment_of(train, Alignment()))


def source_from_flags(word: str, arguments: argparse.Namespace, prefix: str = "") -> Source:
    """The data with its reading flags. Its features may be named from inside its folder too."""
    source = spec_from_flags(Source, arguments, prefix, path=data_path(word))
    if (features := source.features_file) is not None and not os.path.exists(features.path):  # noqa: PTH110
        inside = resolve(source) / features.path
        return source.replace(features=str(inside)) if os.path.isfile(inside) else source  # noqa: PTH113
    return source


def _refuse_reading_flags(arguments: argparse.Namespace, lacking: str, prefix: str = "") -> None:
    """Reject reading flags that are given without data, as they would be silently ignored."""
    if given := [flag_name(name, prefix) for name in values_from_flags(Source, arguments, prefix)]:
        raise UserError(f"{given[0]} says how to read data, so name {lacking} too.")


def _source_words(*sources: Source) -> list[str]:
    """The reading flags apply to every data set named, so all must have the same options."""
    alike = len({source.replace(path="") for source in sources}) == 1
    if not alike or not all(source.path.isprintable() for source in sources):
        return []
    return [*(source.path for source in sources), *flags_for(sources[0], Source())]


def _add_faces_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="?", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--test", metavar="DATA", help="A second data set to test on.")
    parser.add_argument(
        "--match", action="append", default=[], metavar="TEST=TRAIN",
        help="A test class and the training class that it stands for, such as M=male.",
    )  # fmt: skip
    add_flags(parser.add_argument_group("how the test data is read"), Source, "test")


def _faces_words(spec: FacesSpec) -> list[str]:
    words = _source_words(spec.train)
    if spec.test is not None and spec.test.path.isprintable():
        words += ["--test", spec.test.path, *flags_for(spec.test, Source(), "test")]
    for theirs, ours in spec.class_map:
        if "=" not in theirs and (theirs + ours).isprintable():
            words += option("--match", f"{theirs}={ours}")
    return [*words, *flags_for(spec, _faces_defaults(spec.train, FacesSpec()))]


def _faces(arguments: argparse.Namespace, base: FacesSpec) -> Spec:
    train = source_from_flags(
        base.train.path if arguments.data is None else arguments.data, arguments
    )
    test = None if arguments.test is None else source_from_flags(arguments.test, arguments, "test")
    if arguments.data is None and train.label is None:
        train = train.replace(label=base.train.label)
    if test is None:
        _refuse_reading_flags(arguments, "a second data set with --test", "test")
    pairs = [text.partition("=") for text in arguments.match]
    if not all(sign for _, sign, _ in pairs):
        raise UserError("--match takes a test class and a training class, such as M=male.")
    class_map = tuple((theirs, ours) for theirs, _, ours in pairs)
    values = values_from_flags(FacesSpec, arguments)
    return _faces_defaults(train, base).replace(test=test, class_map=class_map, **values)


def _boundaries_words(spec: BoundariesSpec) -> list[str]:
    data = _source_words(spec.source) if spec.task == TABLE else [spec.task]
    return [*data, *flags_for(spec, BoundariesSpec())]


def _boundaries(arguments: argparse.Namespace, base: BoundariesSpec) -> Spec:
    values: dict[str, Any] = values_from_flags(BoundariesSpec, arguments)
    word = values.get("task")
    if word is not None and word not in TASKS:
        if data_path(word) not in SAMPLES and not Path(word).exists():
            raise UserError(f"{word!r} is neither a file nor a task: {', '.join(TASKS)}.")
        values.update(task=TABLE, source=source_from_flags(word, arguments))
    else:
        _refuse_reading_flags(arguments, "a table")
    return base.replace(**values)


def _benchmarks_words(spec: BenchmarksSpec) -> list[str]:
    data = _source_words(*spec.tables) if spec.tables != BenchmarksSpec.tables else []
    return [*data, *flags_for(spec, BenchmarksSpec())]


def _benchmarks(arguments: argparse.Namespace, base: BenchmarksSpec) -> Spec:
    spec = base.replace(**values_from_flags(BenchmarksSpec, arguments))
    tables = tuple(source_from_flags(word, arguments) for word in arguments.tables)
    if not tables:
        _refuse_reading_flags(arguments, "a table")
    return spec.replace(tables=tables or spec.tables)


COMMANDS = {
    "faces": Command(_faces, _faces_words, _add_faces_data),
    "boundaries": Command(_boundaries, _boundaries_words),
    "benchmarks": Command(
        _benchmarks,
        _benchmarks_words,
        lambda parser: parser.add_argument("tables", nargs="*", metavar="TABLE", help=DATA_HELP),
    ),
}


def allow_typed_methods(arguments: argparse.Namespace) -> None:
    """Allow importing only the methods named by --method; --set may come from a file."""
    allow(key.strip() for text in getattr(arguments, "method", ()) for key in text.split(","))
