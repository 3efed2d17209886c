"""The panels of Benchmarks."""

from functools import partial

from rnca_gui.render.panel import PanelInfo
from rnca_gui.studies.benchmarks.panels import tables as benchmarks
from rnca_gui.studies.benchmarks.panels.bars import error_bars

BENCHMARKS = (
    PanelInfo(
        "test_errors",
        "Test error",
        "Bars are means, whiskers are one standard deviation, and dots are single splits.",
        picture=partial(error_bars, "test"),
        place="test_errors",
        needs=lambda s: s.tables,
        in_paper="Figure 2",
    ),
    PanelInfo(
        "train_errors",
        "Training error",
        benchmarks.TRAINING_ERROR,
        picture=partial(error_bars, "train"),
        place="train_errors",
        needs=lambda s: s.tables,
        in_paper="Figure 2",
    ),
    PanelInfo(
        "errors",
        "Errors",
        "A row's lowest test error is bold.",
        table=benchmarks.errors_table,
        place="tables",
        tab="Errors, %",
        needs=lambda s: s.tables,
    ),
    PanelInfo(
        "splits",
        "Chosen settings",
        "They are chosen without the test rows.",
        table=benchmarks.splits_table,
        place="tables",
        needs=lambda s: s.tables,
    ),
)
