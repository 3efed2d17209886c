"""Formulas as outlines, typeset by matplotlib, which is imported with the first of them."""

from functools import lru_cache

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.errors import UserError

# Curves are flattened at this size, which is fine enough for any screen.
TYPESET_SIZE = 200
LONGEST = 1000


@lru_cache(maxsize=256)
def outlines(formula: str) -> tuple[Floats, ...]:
    """Closed polygons (n, 2), in units of the font size, with the baseline at y = 0 and y up."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath

    if len(formula) > LONGEST:
        raise UserError(f"The formula ${formula[:40]}…$ is longer than {LONGEST:,} characters.")
    font = FontProperties(math_fontfamily="stix")
    try:
        polygons = TextPath((0, 0), f"${formula}$", size=TYPESET_SIZE, prop=font).to_polygons()
    except (ValueError, AttributeError, RecursionError) as error:
        cause = str(error).strip().rpartition("\n")[2].partition("Exception: ")[2]
        cause = cause.partition(", found")[0] or "It is too deeply nested, or empty"
        raise UserError(f"The formula ${formula}$ cannot be typeset. {cause}.") from None
    if not polygons:
        raise UserError(f"The formula ${formula}$ is empty.")
    return tuple(np.asarray(polygon) / TYPESET_SIZE for polygon in polygons)
