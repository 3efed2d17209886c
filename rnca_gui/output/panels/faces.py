"""The panels of Faces."""

from rnca_gui.output import faces, faces_charts
from rnca_gui.output.panels.info import PanelInfo, Request

FACES = (
    PanelInfo("classes", "Classes", table=lambda s: faces.class_table(s.task), in_paper="Table 1"),
    PanelInfo(
        "filters", "Filters",
        "The rows of each learned matrix, on scales symmetric about zero. "
        "Under a picture stands its norm. The λ columns are RNCA.",
        in_paper="Figure 1",
    ),
    PanelInfo(
        "scatters", "Samples",
        "Where each method puts the samples, with its balanced error in the corner.",
        in_paper="Figure 2",
    ),
    PanelInfo(
        "errors", "Errors", "How often each method is wrong.",
        table=faces.error_table, place="tables", in_paper="Table 2",
    ),
    PanelInfo(
        "errors_by_class", "Errors by class", "Each class's error rate.",
        table=faces.per_class_table, place="tables", tab="By class",
        printed=lambda s: len(s.task.classes) > 2,
    ),
    PanelInfo(
        "by_lambda", "Error by λ",
        "RNCA's errors at each λ. The upright line marks the chosen one.",
        faces_charts.faces_by_lambda, faces.lambda_table, "curves",
    ),
    PanelInfo("validation", "Validation", table=faces.validation_table),
    PanelInfo(
        "by_components", "Error by components",
        "Each method's test error with more and more components.",
        faces_charts.faces_by_components, faces.components_table, "curves", "By components",
        Request(
            "Do more components help? Train RCA, NCA and RNCA with 1 to 64 of them.",
            "Train them all", "by_components", True,
        ),
        in_paper="Figure 3",
    ),
    PanelInfo(
        "steps", "Objective by step", "RNCA's objective and its two parts, as it trained.",
        faces_charts.faces_steps, place="curves", tab="Steps", needs=lambda s: len(s.rnca.history),
    ),
    PanelInfo(
        "repeats", "Errors over seeds", "Mean errors, with intervals.",
        table=faces.repeats_table, place="tables", tab="Over seeds",
        request=Request("Is the difference real?", "Repeat over 10 seeds", "repeats", 10),
    ),
)  # fmt: skip
