"""Named arrays from NumPy's .npz and .npy files, and from MNIST's idx files."""

import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import listing
from rnca_gui.data.own_split import part_named
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.array_names import CLASS_NAMES, SAMPLE_NAMES, is_held_out, part_and_stem
from rnca_gui.data.readers.files import reading, unpacked_size
from rnca_gui.errors import UserError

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
        try:
            return _parsed(read(name))
        except UserError as error:
            error.args = (f"{name}: {error}",)
            raise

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
