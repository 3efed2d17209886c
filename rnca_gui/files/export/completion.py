"""Computes what a report on both papers still lacks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rnca_gui.checkpoint import stage
from rnca_gui.data.samples import SAMPLES
from rnca_gui.errors import message_for
from rnca_gui.files.export.catalog import EXPORT_KINDS
from rnca_gui.files.export.report import report_file
from rnca_gui.files.export.result import Result, resumed
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.catalog import KINDS

# RkNN's work grows with the square of the training rows.
MOST_OWN_ROWS = 500
_COMPUTING_SHARE = 0.85


def full_report(specs: Mapping[str, Any], shown: Mapping[str, Result]) -> bytes:
    """A report on every workspace, at its settings in `specs` or else its defaults.

    A result in `shown` is used if it is final and belongs to those settings.
    """
    results: dict[str, Result] = {}
    failures = {}
    for number, (name, kind) in enumerate(KINDS.items()):
        spec, share = specs.get(name) or kind.spec_type(), _COMPUTING_SHARE / len(KINDS)
        if isinstance(spec, BenchmarksSpec) and "faces" in results:
            spec = _with_own_data(spec, results["faces"])
        try:
            with stage(number * share, (number + 1) * share, f"Computing {kind.title}"):
                results[name] = _completed(shown.get(name) or Result(name, None), spec)
        except Exception as error:
            if (reason := message_for(error)) is None:
                raise
            failures[name] = reason
    with stage(_COMPUTING_SHARE, 1):
        return report_file(list(results.values()), failures)


def _completed(result: Result, spec: Any) -> Result:
    wanted = spec.replace(**dict.fromkeys(EXPORT_KINDS[result.workspace].for_report, True))
    snapshot = result.snapshot
    if snapshot is None or not snapshot.final or snapshot.spec != spec:
        study = KINDS[result.workspace].make_study()
    elif spec == wanted:
        return result
    else:
        study = resumed(result, wanted)
    return replace(result, snapshot=study.compute(wanted))


def _with_own_data(spec: BenchmarksSpec, faces: Result) -> BenchmarksSpec:
    """If Benchmarks was left as it came, it scores the user's own data from Faces."""
    source = faces.snapshot.spec.train
    if spec != BenchmarksSpec() or source.path in SAMPLES:
        return spec
    rows = len(faces.snapshot.task.train.dataset) * (1 - spec.test_share)
    subsample = MOST_OWN_ROWS if rows > MOST_OWN_ROWS else None
    alignment = faces.snapshot.spec.alignment
    return spec.replace(tables=(source,), alignment=alignment, subsample=subsample)
