"""MATLAB's .mat, read in a process of its own: on a damaged file, SciPy's reader can crash."""

import io
import math
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.files import reading
from rnca_gui.errors import UserError

# With this exit status, the child's output is an error message instead of arrays.
_REFUSED = 9
_BEAT_SECONDS = 0.05
_ITEM_BYTES = {"uint8": 1, "uint16": 2, "single": 4}


def arrays_of(path: Path) -> dict[str, Array]:
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    nowhere, output = subprocess.DEVNULL, None
    with subprocess.Popen(
        command, stdin=nowhere, stdout=subprocess.PIPE, stderr=nowhere, env=environment
    ) as reader:
        try:
            while output is None:
                checkpoint("Reading arrays")
                with suppress(subprocess.TimeoutExpired):
                    output = reader.communicate(timeout=_BEAT_SECONDS)[0]
        finally:
            reader.kill()
    if reader.returncode == _REFUSED:
        raise UserError(output.decode())
    if reader.returncode:
        raise UserError("Not readable as a .mat file (it is damaged, or too large for memory).")
    stream = io.BytesIO(output)
    return {name: np.load(stream) for name in np.load(stream).tolist()}


def _read(path: Path) -> dict[str, Array]:
    from scipy.io import loadmat, matlab

    with reading("a .mat file"), path.open("rb") as stream:
        version = matlab.matfile_version(stream)[0]
        if version == 2:
            raise UserError("This is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
        limits.check_arrays(path.stat().st_size)
        # One variable at a time, since SciPy cannot list a file that holds a string or a table.
        parts = [part for _, part in matlab.varmats_from_mat(stream)] if version else [stream]
        limits.check_arrays(sum(map(_size, parts)))
        found = (item for part in parts for item in loadmat(part).items())
        return dict(_named(name, value) for name, value in found if not name.startswith("__"))


def _size(variables: IO[bytes]) -> int:
    from scipy.io import whosmat

    try:
        listed = whosmat(variables)
    except TypeError:
        # An object has no shape. What it holds is kept elsewhere in the file.
        return 0
    return sum(math.prod(shape) * _ITEM_BYTES.get(kind, 8) for _, shape, kind in listed)


def _named(name: str, value: Any) -> tuple[str, Array]:
    """SciPy calls every object `None`, and keeps its real name in a field."""
    if name == "None" and "s0" in (value.dtype.names or ()):
        name = value["s0"][0].decode(errors="replace")
    return name, _plain(value)


def _plain(value: Any) -> Array:
    """A sparse matrix as a full one, and a cell array of words or numbers as text."""
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if array.dtype == object and all(np.size(cell) <= 1 for cell in array.flat):
        return np.array(["".join(map(str, np.ravel(cell))) for cell in array.flat])
    # Of anything else, such as a struct, only the shape is of use.
    return np.zeros(array.shape, "V1") if array.dtype.hasobject else array


def _answer(path: Path) -> int:
    try:
        arrays = _read(path)
    except UserError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        return _REFUSED
    for array in (np.array(list(arrays)), *arrays.values()):
        # NumPy cannot write straight to a pipe.
        stream = io.BytesIO()
        np.save(stream, array, allow_pickle=False)
        sys.stdout.buffer.write(stream.getbuffer())
    return 0


if __name__ == "__main__":
    sys.exit(_answer(Path(sys.argv[1])))
