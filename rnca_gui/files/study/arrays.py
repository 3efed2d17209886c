"""Arrays in NumPy's .npy format: numbers and text only, so that nothing is ever unpickled."""

import io
import math
import sys

import numpy as np
from numpy.lib import format as npy

from rnca_gui.arrays import Array

KINDS = "biufU"
# An array with no values can still declare any number of empty rows.
MOST_EMPTY_ROWS = 100_000


def encode(array: Array) -> bytes:
    stream = io.BytesIO()
    npy.write_array(stream, np.asarray(array), version=(1, 0), allow_pickle=False)
    return stream.getvalue()


def decode(content: bytes) -> Array:
    """Read an array. Unlike `numpy.load`, it checks the header's size before allocating."""
    stream = io.BytesIO(content)
    if npy.read_magic(stream) != (1, 0):
        raise ValueError("an array is not in .npy format 1.0")
    shape, fortran, dtype = npy.read_array_header_1_0(stream)
    if dtype.kind not in KINDS or (dtype.kind != "U" and dtype.itemsize > 8):
        raise ValueError("an array holds something other than numbers or text")
    size = len(content) - stream.tell()
    only_empty_rows = size == 0 and math.prod(filter(None, shape)) > MOST_EMPTY_ROWS
    if only_empty_rows or min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != size:
        raise ValueError("an array is not as long as it claims")
    values = np.frombuffer(content, dtype, offset=stream.tell()).astype(dtype.newbyteorder("="))
    if dtype.kind == "U" and values.view(np.uint32).max(initial=0) > sys.maxunicode:
        raise ValueError("an array holds text that is not Unicode")
    return values.reshape(shape, order="F" if fortran else "C")
