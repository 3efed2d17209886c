"""Named arrays from .npz, .npy, idx and .mat files, and what their names say."""

import io
import math
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import LABEL_NAMES, bare, listing
from rnca_gui.data.own_split import part_named
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.files import errors_about, reading, unpacked_size
from rnca_gui.errors import UserError

SAMPLE_NAMES = ("images", "x", "fea", "data", "features", "faces", "xtrain", "arr0")
CLASS_NAMES = ("y", "gnd", "ytrain", *LABEL_NAMES)
# A short form counts only beside a single letter, as in xTr and teY, or as a word of its own.
_SHORT = r"(?<=^[xyl]){0}$|^{0}(?=[xyl]$)|(?<![a-z]){0}(?![a-z])"
_PARTS = {
    "train": re.compile(r"train(ing)?|" + _SHORT.format("trn?")),
    "validation": re.compile(r"valid(ation)?|val(?![a-z]{2})|" + _SHORT.format("(va|dev)")),
    "test": re.compile(r"(?<!la)test(ing)?|t10k|" + _SHORT.format("(te|tst?)")),
}


def part_and_stem(name: str) -> tuple[str | None, str]:
    """`Xtrain` is the `x` of the part `train`, and `t10k-labels` the `labels` of `test`."""
    for part, pattern in _PARTS.items():
        if pattern.search(name.lower()):
            return part, bare(pattern.sub("", name.lower(), 1))
    return None, bare(name)


def is_held_out(name: str) -> bool:
    return part_and_stem(name)[0] in ("validation", "test")


def with_stem(stems: tuple[str, ...], names: list[str]) -> str | None:
    """The name with the first of these stems or, failing that, one that ends in such a word."""
    by_stem = {part_and_stem(name)[1]: name for name in reversed(names)}
    by_word = {re.split(r"[\W_]+", name.lower())[-1]: name for name in reversed(names)}
    # A last word of one letter, as in `left_y`, says nothing.
    by_word = {word: name for word, name in by_word.items() if len(word) > 1}
    return next((found[s] for found in (by_stem, by_word) for s in stems if s in found), None)


# The arrays by name, and those that were not read.
Arrays = tuple[dict[str, Array], list[Skipped]]

NPY_START = b"\x93NUMPY"
_ENDING = re.compile(r"(\.npy|[-_.]idx\d([-_.]ubyte)?|[-_.]ubyte|\.idx)(\.gz)?$", re.IGNORECASE)
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_ROLES = {*SAMPLE_NAMES, *CLASS_NAMES, "image", "imgs", "targets", "embeddings", "vectors"}
# More than these are one file for each sample, and not the arrays of one data set.
_MOST_FILES = 30
_OBJECTS = (
    "It holds Python objects, which could run code. Save text with .astype(str), and vectors of "
    "numbers with np.stack."
)


def named_as_array(name: str) -> bool:
    return _ENDING.search(name) is not None


def array_files(names: Iterable[str]) -> list[str]:
    """The .npy or idx files of a folder, if they may be one data set."""
    found = sorted(filter(named_as_array, names), key=lambda name: (len(name), name))
    return found if 1 < len(found) <= _MOST_FILES else []


def arrays_beside(path: Path, names: Iterable[str]) -> list[str]:
    """An array's file, with those of the names in its folder that belong to the same data set."""
    found = sorted({path.name, *filter(named_as_array, names)}, key=lambda name: (len(name), name))
    if is_held_out(_array_name(path.name)):
        # Opened by its own name, a test part is a data set by itself.
        part = part_and_stem(_array_name(path.name))[0]
        found = [name for name in found if part_and_stem(_array_name(name))[0] == part]
    families: dict[str, list[str]] = {}
    for name in found:
        families.setdefault(_family(name), []).append(name)
    own = families.pop(_family(path.name))
    # A file such as gender.npy has no partner, and may be a further label or the samples.
    single = [names[0] for names in families.values() if len(names) == 1]
    if len(single) <= _MOST_FILES:
        has_samples = any(not _is_vector(path.parent / name) for name in own)
        own += [name for name in single if not has_samples or _is_vector(path.parent / name)]
    if len(own) == 1 and _is_vector(path):
        own += families.get("", [])
    return [name for name in found if name in own]


def _family(name: str) -> str:
    """What is left of a name without the words for its part and its role."""
    stems = (part_and_stem(word)[1] for word in re.split(r"[\W_]+", _array_name(name)))
    return "".join(stem for stem in stems if stem not in _ROLES)


def _is_vector(path: Path) -> bool:
    with suppress(Exception):
        return bool(np.load(path, mmap_mode="r").squeeze().ndim == 1)
    return False


def _array_name(name: str) -> str:
    *folders, base = name.split("/")
    parts = [folder for folder in folders if part_named(folder) and not named_as_array(folder)]
    stem = _ENDING.sub("", base)
    return f"{parts[-1]}/{stem}" if parts and part_and_stem(stem)[0] is None else stem


def read_arrays(names: Sequence[str], read: Callable[[str], bytes]) -> Arrays:
    """Of a file that is there both packed and unpacked, the first is read."""
    files: dict[str, str] = {}
    for name in names:
        first = files.setdefault(_array_name(name), name)
        if _home(first) != _home(name):
            raise UserError(f"It holds several data sets. Open one: {listing([first, name])}.")

    def array(name: str) -> Array:
        with errors_about(name):
            return _parsed(read(name))

    return _gathered({key: partial(array, name) for key, name in files.items()})


def _home(name: str) -> list[str]:
    """Some unpackers put each file into a folder of the same name."""
    return [folder for folder in name.split("/")[:-1] if not named_as_array(folder)]


def read_npy(content: bytes) -> Arrays:
    return _gathered({"the array": partial(_parsed, content)})


def read_npz(path: Path | io.BytesIO) -> Arrays:
    with reading("an .npz file"), np.load(path, allow_pickle=False) as archive:
        limits.check_arrays(unpacked_size(archive.zip))
        return _gathered({name: partial(archive.__getitem__, name) for name in archive})


def write_npz(path: Path | io.BytesIO, arrays: Mapping[str, Array]) -> None:
    """Unlike `np.savez`, it takes any name, and the same arrays give the same bytes."""
    with ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _gathered(readers: dict[str, Callable[[], Array]]) -> Arrays:
    arrays, skipped = {}, []
    for index, (name, read) in enumerate(readers.items()):
        checkpoint("Reading arrays", index, len(readers))
        try:
            arrays[name] = np.asarray(read())
        except (ValueError, UserError) as error:
            if "allow_pickle" not in str(error):
                raise
            skipped.append(Skipped(name, _OBJECTS))
    return arrays, skipped


def _parsed(content: bytes) -> Array:
    if content.startswith(NPY_START):
        with reading("an .npy file"):
            return np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
    # An idx file is two zeros, a type, the number of axes, their lengths, and the values.
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in _IDX_TYPES:
        raise UserError("Not an .npy file or an idx file.")
    kind, start = np.dtype(_IDX_TYPES[content[2]]), 4 + 4 * content[3]
    shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
    expected = start + math.prod(shape) * kind.itemsize
    if len(content) != expected:
        raise UserError(f"Damaged: {len(content):,} bytes where {expected:,} belong.")
    with reading("an idx file"):
        return np.frombuffer(content, kind, offset=start).reshape(shape)


# With this exit status, the child's output is an error message instead of arrays.
_REFUSED = 9
_BEAT_SECONDS = 0.05
_ITEM_BYTES = {"uint8": 1, "uint16": 2, "single": 4}


def arrays_of(path: Path) -> dict[str, Array]:
    """A .mat file is read in a process of its own: on a damaged file, SciPy can crash."""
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


def _load_mat(path: Path) -> dict[str, Array]:
    from scipy.io import loadmat, matlab

    with reading("a .mat file"), path.open("rb") as stream:
        version = matlab.matfile_version(stream)[0]
        if version == 2:
            raise UserError("This is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
        limits.check_arrays(path.stat().st_size)
        # One variable at a time, since SciPy cannot list a file that holds a string or a table.
        parts = [part for _, part in matlab.varmats_from_mat(stream)] if version else [stream]
        limits.check_arrays(sum(map(_bytes_of, parts)))
        found = (item for part in parts for item in loadmat(part).items())
        return dict(_named_array(name, value) for name, value in found if not name.startswith("__"))


def _bytes_of(variables: IO[bytes]) -> int:
    from scipy.io import whosmat

    try:
        listed = whosmat(variables)
    except TypeError:
        # An object has no shape. What it holds is kept elsewhere in the file.
        return 0
    return sum(math.prod(shape) * _ITEM_BYTES.get(kind, 8) for _, shape, kind in listed)


def _named_array(name: str, value: Any) -> tuple[str, Array]:
    """SciPy calls every object `None`, and keeps its real name in a field."""
    if name == "None" and "s0" in (value.dtype.names or ()):
        name = value["s0"][0].decode(errors="replace")
    return name, _plain_array(value)


def _plain_array(value: Any) -> Array:
    """A sparse matrix as a full one, and a cell array of words or numbers as text."""
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if array.dtype == object and all(np.size(cell) <= 1 for cell in array.flat):
        return np.array(["".join(map(str, np.ravel(cell))) for cell in array.flat])
    # Of anything else, such as a struct, only the shape is of use.
    return np.zeros(array.shape, "V1") if array.dtype.hasobject else array


def _print_arrays(path: Path) -> int:
    try:
        arrays = _load_mat(path)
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
    sys.exit(_print_arrays(Path(sys.argv[1])))
