"""Which parts of the plane are far from every training point. The maps are paler there."""

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.render.view import Square
from rnca_gui.studies.boundaries.scene import Scene

CELLS = 32
# A place is near within this share of the map's width, or this many usual gaps between points.
NEAR_SHARE, NEAR_GAPS = 0.09, 3.5
# At twice that distance a map has faded this much. It never vanishes.
MOST_FADE = 0.85


def fading(scene: Scene, square: Square) -> Floats:
    """How much each cell of a grid over the square fades, [row, column] with y rising."""
    from scipy.ndimage import gaussian_filter
    from scipy.spatial import KDTree

    places = np.unique(scene.train.X[:, 0] + 1j * scene.train.X[:, 1])
    plane = np.column_stack([places.real, places.imag])
    if len(plane) < 2:
        return np.zeros((CELLS, CELLS))
    tree = KDTree(plane)
    near = max(NEAR_SHARE * scene.home.side, NEAR_GAPS * np.median(tree.query(plane, [2])[0]))
    middles = np.stack(np.meshgrid(*[np.arange(CELLS) + 0.5] * 2), axis=-1)
    beyond = np.clip(tree.query(square.place(middles, CELLS))[0] / near - 1, 0, 1)
    # Blurred, so that single points do not scallop the edge.
    blur = min(0.8 * near / square.side, 1) * CELLS
    blurred: Floats = MOST_FADE * gaussian_filter(beyond, blur, mode="nearest")
    return blurred
