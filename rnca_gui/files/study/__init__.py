"""Study files. The format is described in docs/study-files.md."""

from pathlib import Path

SUFFIX = ".rnca"


def is_study(path: str | Path) -> bool:
    return Path(path).suffix.lower() == SUFFIX
