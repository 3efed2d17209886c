"""The file dialog for data, with the formats that can be read."""

from PyQt6.QtWidgets import QFileDialog, QWidget

from rnca_gui.data.readers.annotations import TABLE_SUFFIXES

_TABLES = (*TABLE_SUFFIXES, ".dat", ".gz", ".bz2")
_ARRAYS = (".npy", ".npz", ".mat", "ubyte")


def choose_data_file(parent: QWidget, title: str, start: str, *others: str) -> str:
    """The path, or nothing. `others` are the endings of files that will do beside data."""
    kinds = {
        "All that can be opened": (*others, *_TABLES, *_ARRAYS),
        "Tables": _TABLES,
        "Arrays": _ARRAYS,
        "All files": ("",),
    }
    filters = (f"{kind} ({' '.join('*' + end for end in ends)})" for kind, ends in kinds.items())
    return QFileDialog.getOpenFileName(parent, title, start, ";;".join(filters))[0]
