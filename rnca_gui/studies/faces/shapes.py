"""Scatter plot geometry: lassos, thumbnail placement, density ridges and decision regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Array, Bools, Floats, Ints
from rnca_gui.studies.faces.snapshot import Fit
from rnca_gui.studies.faces.spec import FacesSpec

# The second singular value, as a share of the first, at which a fit begins to look like a line,
# and at which it is called rank one.
THIN, FLAT = 0.08, 0.01
RIDGE_BINS = 160
MOST_RIDGES = 8
# The view extends beyond the middle 98 % of the points by at most this multiple of their range.
OUTLIER_REACH = 1.0


def inside(points: Floats, polygon: Floats) -> Bools:
    """Which points a closed outline encloses, by the even-odd rule."""
    order = np.argsort(points[:, 1])
    x, y = points[order].T
    crossed = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        # An edge can only be crossed by the points at its own heights.
        band = slice(*np.searchsorted(y, sorted((y0, y1))))
        if y0 != y1:
            crossed[band] ^= x[band] < x0 + (y[band] - y0) * (x1 - x0) / (y1 - y0)
    enclosed = np.empty_like(crossed)
    enclosed[order] = crossed
    return enclosed


def thin_out(pixels: Floats, candidates: Ints, room: Floats, tile: Floats) -> list[int]:
    """Candidates whose tiles lie in view and do not overlap. Earlier ones are preferred."""
    seen = candidates[((pixels[candidates] >= 0) & (pixels[candidates] < room)).all(axis=1)]
    cells = (3 * pixels[seen] // tile).astype(np.intp)
    _, firsts = np.unique(cells[:, 0] << 20 | cells[:, 1], return_index=True)
    left = seen[np.sort(firsts)]
    kept = []
    while len(left):
        kept.append(int(left[0]))
        left = left[(np.abs(pixels[left] - pixels[left[0]]) >= tile).any(axis=1)]
    return kept


def view_bounds(planes: Sequence[Floats]) -> tuple[Floats, list[bool]]:
    """The lowest and highest corner for these scatters, and which have far outliers beyond them."""
    axes = np.concatenate([points.T for points in planes], axis=1)
    bounds = np.array([axes.min(axis=1), axes.max(axis=1)], float)
    some = np.sort(axes[:, :: 1 + axes.shape[1] // 2000], axis=1)
    skipped = some.shape[1] // 100
    low, high = some[:, skipped], some[:, -1 - skipped]
    reach = OUTLIER_REACH * float((high - low).max())
    if not reach or ((bounds[0] >= low - reach) & (bounds[1] <= high + reach)).all():
        return bounds, [False] * len(planes)
    near = ((low - reach <= axes.T) & (high + reach >= axes.T)).all(axis=1)
    bounds = np.array([axes[:, near].min(axis=1), axes[:, near].max(axis=1)], float)
    by_plane = np.split(near, np.cumsum([len(points) for points in planes])[:-1])
    return bounds, [not each.all() for each in by_plane]


def flatness(fit: Fit) -> float:
    """From 0 for a fit that fills the plane to 1 for one of rank one."""
    if fit.projection is None:
        return 0.0
    values = fit.singular_values
    if len(values) < 2 or not values[0]:
        return 0.0
    # A filter with a small norm still matters if the data has a large variance along it.
    some = fit.projection.train[:: 1 + len(fit.projection.train) // 5000]
    spreads = np.linalg.eigvalsh(np.cov(some.T)).clip(min=0) ** 0.5
    ratio = max(values[1] / values[0], spreads[-2] / (spreads[-1] or 1.0))
    return float(np.interp(ratio, (FLAT, THIN), (1, 0)))


@dataclass(frozen=True, eq=False)
class Ridges:
    """Each kind's density along a line. Every density has an area of 1."""

    # (bins, 2): evenly spaced points of the line.
    line: Floats
    densities: dict[int, Floats]


def ridges(points: Floats, kinds: Ints) -> Ridges | None:
    """Along the points' main axis, for the commonest kinds. None if all lie in one place."""
    centre = points.mean(axis=0, dtype=np.float64)
    centred = points - centre
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    axis *= np.sign(axis[0]) or 1
    along = centred @ axis
    span = float(np.ptp(along))
    if not span > 0:
        return None
    edges = np.linspace(along.min() - span / 6, along.max() + span / 6, RIDGE_BINS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    counts, densities = np.bincount(kinds), {}
    for kind in np.argsort(-counts, kind="stable")[: min(MOST_RIDGES, np.count_nonzero(counts))]:
        own = along[kinds == kind]
        # Silverman's bandwidth, clipped so that the density is neither too narrow nor too wide.
        width = np.clip(0.9 * own.std() * len(own) ** -0.2, span / 60, span / 20)
        bumps = np.exp(-0.5 * ((middles[:, None] - middles) / width) ** 2)
        density = bumps @ np.histogram(own, edges)[0]
        densities[int(kind)] = density / (density.sum() * (edges[1] - edges[0]))
    return Ridges(centre + np.outer(middles, axis), densities)


def regions(
    spec: FacesSpec, reference: Floats, labels: Ints, corners: Floats, cells: tuple[int, int]
) -> tuple[Ints, Floats | None]:
    """The vote at the middle of each cell of a (columns, rows) grid between two corners.

    For the soft vote, also by how much that class's probability leads. With one component, the
    height does not count.
    """
    from rnca_gui.methods.voting import SoftVote
    from rnca_gui.studies.faces.scoring import vote_of

    xs, ys = (
        start + (end - start) * (np.arange(count) + 0.5) / count
        for start, end, count in zip(*corners, cells, strict=True)
    )
    flat, n_classes = reference.shape[1] == 1, int(labels.max()) + 1
    queries = xs[:, None] if flat else np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)

    def as_grid(values: Array) -> Array:
        return np.broadcast_to(values.reshape(-1, len(xs)), cells[::-1])

    if spec.vote == "hard":
        return as_grid(vote_of(spec).predict(reference, labels, queries, n_classes)), None
    votes, highest = SoftVote(reference, labels, n_classes, spec.balanced_vote).likeliest(queries)
    return as_grid(votes), as_grid(highest[:, 0] - highest[:, 1])
