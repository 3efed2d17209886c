"""Where data is and how to read it: every choice that the import dialog offers."""

from dataclasses import dataclass

from rnca_gui.settings import Spec, setting


@dataclass(frozen=True)
class Source(Spec):
    """A path, or `sample:NAME` for data that ships with the program, with its import choices."""

    path: str = setting("sample:orl", "Data", "A folder, a file or a sample.", flag="none")


@dataclass(frozen=True)
class Alignment(Spec):
    """Where the eyes are put. The defaults are the paper's."""

    size: int = 32
    # (x, y) in 0-based pixels of a 32×32 picture, scaled with `size`; left as seen in the picture.
    left_eye: tuple[float, float] = (7.0, 9.0)
    right_eye: tuple[float, float] = (26.0, 9.0)
