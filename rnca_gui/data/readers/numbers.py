"""Numbers as people write them: 1.5, 1,5, 1 234,5, −3, (3), 12 %, $4."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

from rnca_gui.data.labels import GAPS, fold

_NUMBER_GAPS = GAPS | {"-", "--", "–", "—", ".", "none", "missing", "n.a.", "\\n"}
# Such as #DIV/0!, #NAME? and #WERT!.
_SPREADSHEET_ERROR = re.compile(r"#\S+[!?]")

MARKS = ("point", "comma")


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = (
        rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d*"
    )
    return re.compile(rf"([-+]?)({whole})(?:[{mark}](\d*))?(e[-+]?\d+)?")


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_INFINITY = re.compile(r"[-+]?inf(inity)?")
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.+)-")
_SIGNS = str.maketrans({"−": "-", "–": "-", **dict.fromkeys("$€£¥₹")})


def parse_number(text: str, mark: str) -> float | None:
    """None for text that is no number with that decimal mark."""
    text = fold(unicodedata.normalize("NFKC", text).translate(_SIGNS))
    if _INFINITY.fullmatch(text):
        return float(text)
    negative = _ACCOUNTANTS_MINUS.fullmatch(text)
    if negative:
        text = "-" + (negative[1] or negative[2]).strip()
    divisor = 100 if text.endswith("%") else 1
    match = _PATTERNS[mark].fullmatch(text.removesuffix("%").strip())
    if match is None or not (match[2] or match[3]):
        return None
    whole = re.sub(r"\D", "", match[2])
    return float(f"{match[1]}{whole}.{match[3] or 0}{match[4] or ''}") / divisor


def is_number(text: str) -> bool:
    return any(parse_number(text, mark) is not None for mark in MARKS)


def is_gap(text: str) -> bool:
    """Whether it means a missing value in a column of numbers."""
    text = fold(text)
    return text in _NUMBER_GAPS or bool(_SPREADSHEET_ERROR.fullmatch(text))


def marks_shown(cells: Iterable[str]) -> str | None:
    """The decimal mark that a cell requires, or "either" if all that have one are ambiguous."""
    shown = None
    for cell in islice((cell for cell in cells if "," in cell or "." in cell), 200):
        fits = [mark for mark in MARKS if parse_number(cell, mark) is not None]
        if len(fits) == 1:
            return fits[0]
        shown = "either" if fits else shown
    return shown
