"""Where data is and how to read it: the import choices, and the data that is bundled."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rnca_gui.errors import UserError
from rnca_gui.paths import SAMPLE_DATA, SAMPLE_PREFIX
from rnca_gui.settings import Spec, setting

PAPER_SIZE = 32
# Means that there is no subject column, whereas None means that it is detected automatically.
NO_COLUMN = "none"
# Means that the pixels are learned on, though the data brings features.
NO_FEATURES = "none"
# The orders in which the rows of features without file names may follow the photos.
ORDERS = {
    "beside": "Table beside the features",
    "table": "Table of labels",
    "sorted": "Names: 1, 10, 2",
    "natural": "Names: 1, 2, 10",
}

# What reading does unasked to merge, drop, order or fill in data. Each can be switched off.
CORRECTIONS = {
    "spellings": "Merge spellings of a class",
    "missing-words": "Take NA or null as missing",
    "extra-rows": "Drop totals and units",
    "merged-cells": "Fill merged cells",
    "vectors": "Split vectors in cells",
    "strays": "Skip stray files",
    "copies": "Keep copies on one side",
    "row-order": "Split alike in any row order",
}

# (left x, left y, right x, right y) in 0-based pixels of the upright picture, left as seen in it.
Eyes = tuple[float, float, float, float]


def how_to_undo(correction: str) -> str:
    """The sentence that ends a note about a correction."""
    return f"To undo this, see Corrections when importing, or pass --without {correction}."


def _choice(label: str, help: str, **choices: str) -> str:
    return setting("auto", label, help, choices={"auto": "Automatic", **choices})


@dataclass(frozen=True)
class Source(Spec):
    """A path, or `sample:NAME` for data that ships with the program, with its import choices."""

    path: str = setting("sample:orl", "Data", "A folder, a file or a sample.", flag="none")
    label: str | None = setting(None, "Label", "The column that holds the classes.")
    subject: str | None = setting(
        None, "Subject", f"The column that tells people apart, or '{NO_COLUMN}'."
    )
    ignore: tuple[str, ...] | None = setting(
        None, "Ignore", "Columns that are not features, beside those that look like an id."
    )
    keep: tuple[str, ...] = setting(
        (), "Keep", "Columns that are features, though they look like an id."
    )
    labels_from: str = _choice(
        "Labels from",
        "Where the labels of images are.",
        table="A table",
        folders="Folder names",
        names="File names",
    )
    label_table: str | None = setting(
        None, "Label table", "A table of labels, from the data's folder or the working folder."
    )
    eyes: str = _choice(
        "Eyes",
        "How faces are aligned. Automatic: by the given eyes, or else by finding them.",
        given="Only those given",
        none="None: crop the centre",
    )
    corrected_eyes: tuple[tuple[str, Eyes], ...] = setting(
        (), "Corrected eyes", "Eye positions that were set by hand.", flag="none"
    )
    poses: tuple[str, ...] = setting(("fa", "fb"), "Poses", "The Color FERET poses to read.")
    separator: str = _choice(
        "Separator",
        "What stands between a table's cells.",
        comma="Comma",
        semicolon="Semicolon",
        tab="Tab",
        space="Spaces",
        bar="Vertical bar",
    )
    decimal: str = _choice(
        "Decimal mark", "How a table writes fractions.", point="Point", comma="Comma"
    )
    encoding: str | None = setting(None, "Encoding", "A table's text encoding, such as cp1251.")
    header: str = _choice(
        "Header", "Whether a table's first row names its columns.", yes="Yes", no="No"
    )
    sheet: str | None = setting(None, "Sheet", "The sheet of a workbook.")
    pixels: str = _choice(
        "Pixels",
        "Whether each row of a table or array is an image, and in which order.",
        rows="Images, row by row",
        columns="Images, column by column",
        no="Not images",
    )
    shape: tuple[int, int] | None = setting(
        None, "Shape", "The height and width of the image in each row.", low=1, high=4096
    )
    own_split: bool | None = setting(
        None,
        "Use its own test set",
        "Test on the test part that the data brings, not on a random one. Automatic: if it has "
        "one.",
    )
    group_copies: bool | None = setting(
        None,
        "Group near copies",
        "Keep near copies on one side of the split. A given test set loses its copies of "
        "training samples. Automatic: if they lower the test error.",
    )
    without: tuple[str, ...] = setting(
        (), "Corrections", "Corrections to switch off.", choices=CORRECTIONS
    )
    # The same as `path` means the features that the folder, zip file or table holds.
    features: str | None = setting(
        None,
        "Features",
        "A table, .npy or .npz file with a row of numbers for each image. These are learned on, "
        f"and the images are only shown. '{NO_FEATURES}' learns on the pixels.",
    )
    features_order: str = _choice(
        "Row order",
        "The order of the features' rows. Automatic: by their file names, if they have any.",
        **ORDERS,
    )
    eye_fingerprints: tuple[tuple[str, str], ...] = setting(
        (), "Eye fingerprints", "The hash of each photo with corrected eyes.", flag="none"
    )

    ids: tuple[str, ...] | None = setting(
        None,
        "Ids",
        "The columns that are ignored as ids. Automatic: those that look so.",
        flag="none",
    )
    guessed: tuple[str, ...] = setting(
        (), "Guessed", "In a study file, the settings that the user left automatic.", flag="none"
    )

    @property
    def label_file(self) -> Path | None:
        """The label table's place, unless it is inside a zip file."""
        if self.label_table is None or "\0" in self.label_table:
            return None
        return Path(os.path.normpath(self._folder / self.label_table.replace("\\", "/")))

    @property
    def _folder(self) -> Path:
        path = resolve(self)
        return path.parent if path.is_file() and not holds_files(self) else path

    def table_name(self, file: Path) -> str:
        """The `label_table` that means this file."""
        file, folder = file.resolve(), self._folder.resolve()
        return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()

    @property
    def features_file(self) -> "FeaturesFile | None":
        """The features, if they are in a file of their own."""
        own = self.features is None or self.features in (NO_FEATURES, self.path)
        return None if own else FeaturesFile(str(self.features))

    def at(self, path: str) -> "Source":
        """The same data in another place."""
        return self.replace(
            path=path, features=path if self.features == self.path else self.features
        )

    def as_asked(self) -> "Source":
        """With the settings that were guessed automatic again."""
        automatic = vars(Source())
        return self.replace(
            **{n: automatic[n] for n in automatic if n in (*self.guessed, "guessed")}
        )

    def corrects(self, correction: str) -> bool:
        return correction not in self.without

    def without_corrected_eyes(self) -> "Source":
        return self.replace(corrected_eyes=(), eye_fingerprints=())


@dataclass(frozen=True)
class FeaturesFile(Source):
    """A Source's file of features. A study stamps, finds and embeds it as it does any data."""


def _eye(default: tuple[float, float], side: str) -> tuple[float, float]:
    return setting(
        default,
        f"{side.title()} eye",
        f"Where the eye on the picture's {side} goes: x, y of a 32×32 picture.",
        low=0,
        high=PAPER_SIZE - 1,
    )


@dataclass(frozen=True)
class Alignment(Spec):
    """How images become features. The size and the eyes are the paper's by default."""

    size: int = setting(
        PAPER_SIZE, "Image size", "The side that images are resized to, in pixels.", low=4, high=128
    )
    # (x, y) in 0-based pixels of a 32×32 picture, scaled with `size`; left as seen in the picture.
    left_eye: tuple[float, float] = _eye((7.0, 9.0), "left")
    right_eye: tuple[float, float] = _eye((26.0, 9.0), "right")
    resize_arrays: bool = setting(
        False,
        "Resize arrays",
        f"Without it, arrays of images keep their own size when the image size is {PAPER_SIZE}.",
    )
    colour: bool = setting(
        True, "Colour", "Learn on colour images in colour. Without it, they are made grey."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.left_eye[0] >= self.right_eye[0] or math.dist(self.left_eye, self.right_eye) < 2:
            raise UserError("The left eye must lie at least 2 pixels to the left of the right eye.")


# Ends the name of a file of samples from inside a study file.
PACKED_SUFFIX = ".samples.zip"


@dataclass(frozen=True)
class SampleData:
    title: str
    kind: Literal["faces", "images", "table"]
    # A path relative to the folder of sample data.
    location: str
    label: str
    alignment: Alignment = field(default_factory=Alignment)


FACE_SAMPLES: Mapping[str, SampleData] = {
    "sample:orl": SampleData("ORL", "faces", "orl", "glasses"),
    "sample:scrapshots": SampleData(
        "ScrapShots", "faces", "scrapshots", "gender", Alignment(32, (10.0, 13.0), (21.0, 13.0))
    ),
}
TABLE_SAMPLES: Mapping[str, SampleData] = {
    SAMPLE_PREFIX + name: SampleData(title, "table", f"tables/{name}.csv", "class")
    for name, title in {
        "voting": "Voting",
        "ionosphere": "Ionosphere",
        "sonar": "Sonar",
        "heart_statlog": "Heart",
        "breast_cancer_wisconsin": "Breast cancer",
        "wdbc": "WDBC",
    }.items()
}
SAMPLES: Mapping[str, SampleData] = {
    **FACE_SAMPLES,
    "sample:fashion": SampleData("Fashion-MNIST", "images", "fashion/fashion.npz", "garment"),
    **TABLE_SAMPLES,
}


def title_of(source: Source) -> str:
    """A short name for menus and captions."""
    if source.path in SAMPLES:
        return SAMPLES[source.path].title
    path = Path(source.path)
    name = path.name if path.name not in ("", "..") else path.resolve().name
    return name.removesuffix(PACKED_SUFFIX) or source.path


def alignment_of(source: Source, otherwise: Alignment) -> Alignment:
    """The alignment to use. Sample data sets have their own."""
    return SAMPLES[source.path].alignment if source.path in SAMPLES else otherwise


def resolve(source: Source) -> Path:
    """The file or folder that a Source names. It need not exist."""
    if source.path in SAMPLES:
        return SAMPLE_DATA / SAMPLES[source.path].location
    if source.path.startswith(SAMPLE_PREFIX):
        raise UserError(f"There is no {source.path}. Choose from: {', '.join(SAMPLES)}.")
    if not source.path.strip() or "\0" in source.path:
        raise UserError("Name a file or a folder to open.")
    path = Path(source.path)
    # Test the string, because Path does not distinguish ./~ from ~.
    at_home = source.path == "~" or source.path.startswith(("~/", f"~{os.sep}"))
    return path.expanduser() if at_home else path


def holds_files(source: Source) -> bool:
    """Whether it is a folder or a zip file."""
    try:
        path = resolve(source)
        return path.is_dir() or path.suffix.lower() == ".zip"
    except (UserError, OSError):
        return False
