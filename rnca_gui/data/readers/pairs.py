"""Data sets that come as several files: arrays with their labels, or the Projector's two tables."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from rnca_gui.data.dataset import Dataset
from rnca_gui.data.readers.array_files import (
    array_files,
    arrays_beside,
    named_as_array,
    read_arrays,
)
from rnca_gui.data.readers.arrays import array_dataset
from rnca_gui.data.readers.projector import projector_grid, projector_pair
from rnca_gui.data.readers.tables import table_dataset
from rnca_gui.data.source import Alignment, Source

# A preview or a sprite sheet may lie beside a pair. More images than these are the data.
_MOST_IMAGES = 3


def pair_among(names: Collection[str], images: Collection[str]) -> Sequence[str]:
    """The files of a folder or a zip file that make up such a data set, if it is one."""
    if len(images) > _MOST_IMAGES:
        return ()
    return projector_pair(names) or array_files(names)


def pair_of(path: Path) -> Sequence[str]:
    """The files in its folder that make up one data set with this file, itself included."""
    is_array = named_as_array(path.name)
    if not (is_array or path.suffix.lower() == ".tsv"):
        return ()
    names = []
    # A file may be readable in a folder that cannot be listed.
    with suppress(PermissionError), os.scandir(path.parent) as entries:
        names = [entry.name for entry in entries if entry.is_file() and entry.name[0] != "."]
    return arrays_beside(path, names) if is_array else projector_pair(names, path.name) or ()


def pair_dataset(
    names: Sequence[str], read: Callable[[str], bytes], source: Source, alignment: Alignment
) -> Dataset:
    if not named_as_array(names[0]):
        grid = projector_grid(read(names[0]), read(names[1]), source)
        return table_dataset(grid, source, alignment)
    kind = "NumPy arrays" if ".npy" in names[0].lower() else "idx files"
    return array_dataset(*read_arrays(names, read), kind, source, alignment)
