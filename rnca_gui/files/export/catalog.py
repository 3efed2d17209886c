"""What differs between the workspaces' exports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rnca_gui.arrays import Ints
from rnca_gui.files.export import provenance
from rnca_gui.files.export.coordinates import boundaries_coordinates, faces_coordinates
from rnca_gui.output.panels import PanelInfo, map_panel
from rnca_gui.render.table import Table
from rnca_gui.studies.benchmarks.panels.tables import benchmarks_setting
from rnca_gui.studies.boundaries.panels.narration import boundaries_setting
from rnca_gui.studies.faces.panels.narration import faces_setting
from rnca_gui.studies.faces.panels.tables import task_title

_RNCA = "Yang and Laaksonen, “Regularized Neighborhood Component Analysis”"
_RKNN = "Ouyang and Gray, “Learning Nearest-Neighbor Classifiers with Hyperkernels”"


@dataclass(frozen=True)
class ExportKind:
    """The functions take a snapshot, unless their comment says otherwise."""

    paper: str
    # The report's first words.
    subject: Callable[[Any], str]
    settings: Callable[[Any], Table]
    # The line above each figure.
    heading: Callable[[Any], str]
    # It also takes the selected samples, or None for all.
    coordinates: Callable[[Any, Mapping[str, Ints] | None], Table] | None = None
    has_metric: bool = False
    # From an added method's key to a panel of its own.
    method_panel: Callable[[str], PanelInfo] | None = None
    # Settings that the report on both papers switches on.
    for_report: tuple[str, ...] = ()


EXPORT_KINDS = {
    "faces": ExportKind(
        _RNCA, lambda s: f"RCA, NCA and Regularized NCA on {task_title(s.task)}",
        provenance.faces_settings, faces_setting, faces_coordinates, has_metric=True,
        for_report=("by_components",),
    ),
    "boundaries": ExportKind(
        _RKNN, lambda s: f"kNN, RkNN and an SVM in the plane: {s.scene.title}",
        provenance.boundaries_settings, boundaries_setting,
        lambda s, _: boundaries_coordinates(s),
        method_panel=map_panel,
    ),
    "benchmarks": ExportKind(
        _RKNN,
        lambda s: f"kNN, RkNN and an SVM on {', '.join(t.title for t in s.tables) or 'no tables'}",
        lambda s: provenance.settings_table(s.spec), benchmarks_setting,
    ),
}  # fmt: skip
