"""The data that ships with the program."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError
from rnca_gui.paths import SAMPLE_DATA, SAMPLE_PREFIX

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
