"""What a scatter says about the dimensions that it leaves out, on screen and on paper."""

from rnca_gui.studies.faces.inspection.planes import Plane
from rnca_gui.studies.faces.inspection.tsne import MOST_POINTS
from rnca_gui.studies.faces.snapshot import FacesSnapshot


def plane_remark(plane: Plane) -> str:
    """For the corner of a scatter. Empty if it shows the whole space."""
    if plane.share is None:
        return "t-SNE" * (plane.layout == "tsne")
    # Rounding must not claim that nothing is left out.
    percent = (
        round(100 * plane.share) if plane.share > 0.9999 else min(round(100 * plane.share), 99)
    )
    return f"{percent} % of variance"


def layout_note(snapshot: FacesSnapshot, layout: str, components: tuple[int, int]) -> str:
    """For beneath the scatters. Empty if all of them show their whole space."""
    fits = (*snapshot.scattered, *(pin.fit for pin in snapshot.pins))
    counts = {len(fit.projection.filters) for fit in fits if fit.projection is not None}
    fewer = any(count <= max(components) for count in counts - {1})
    if not (counts := {count for count in (*counts, snapshot.n_components) if count > 2}):
        return ""
    count, task = max(counts), snapshot.task
    errors = f"The errors use all {f'{count} ' * (len(counts) == 1)}components."
    if layout == "components":
        across, up = (min(index, count - 1) + 1 for index in components)
        others = ", or the principal axes of a fit with fewer" * fewer
        return f"Components {across} and {up} of {count}{others}. {errors}"
    if layout == "principal":
        return f"The first two principal axes. {errors}"
    some = f" of {MOST_POINTS:,} samples" * (len(task.train.y) + len(task.test.y) > MOST_POINTS)
    return f"t-SNE{some} keeps neighbours, not distances. {errors}"
