"""Read-only queries on a result, for the inspection tools."""

from rnca_gui.studies.faces.inspection.accounts import (
    Account,
    account,
    place_of,
    voters,
)
from rnca_gui.studies.faces.inspection.new_photo import NewPhoto, read_new_photo
from rnca_gui.studies.faces.inspection.rewinding import fit_at, rewind
from rnca_gui.studies.faces.inspection.samples import (
    Sample,
    as_values,
    label_columns,
    mean_of,
    parts_of,
    walk,
)
from rnca_gui.studies.faces.inspection.selections import Marked, Positions, find

__all__ = [
    "Account",
    "Marked",
    "NewPhoto",
    "Positions",
    "Sample",
    "account",
    "as_values",
    "find",
    "fit_at",
    "label_columns",
    "mean_of",
    "parts_of",
    "place_of",
    "read_new_photo",
    "rewind",
    "voters",
    "walk",
]
