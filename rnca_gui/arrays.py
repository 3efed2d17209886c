"""Array type names shared by every layer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# (height, width) for grey, or (height, width, 3) for colour. A row interleaves the channels.
ImageShape = tuple[int, ...]


def channels_of(shape: ImageShape) -> int:
    return shape[2] if len(shape) == 3 else 1
