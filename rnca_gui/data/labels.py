"""Converts text to class labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from rnca_gui.data.dataset import MISSING, Column, Labels
from rnca_gui.errors import UserError

GAPS = frozenset({"", "?", "na", "n/a", "n.a", "#n/a", "nan", "null", "<na>"})
LABEL_NAMES = ("class", "label", "target", "diagnosis", "outcome", "category", "species", "labels")
_DIGITS = re.compile(r"([0-9]{1,18})")
# Programs that store classes as floats write 1 as 1.0.
_WHOLE_NUMBER = re.compile(r"\+?(-?[0-9]+)(?:[.,]00?)?")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def tidy(text: str) -> str:
    """Normalise away invisible differences in the text."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
        # A file name may not be valid Unicode, but displayed and saved text must be.
        text = text.encode(errors="replace").decode()
    return " ".join(text.split())


def fold(text: str) -> str:
    """A comparison key that ignores spacing and letter case."""
    return tidy(text).casefold()


def class_key(text: str) -> str:
    """A key that is equal for all spellings of a class, such as UCI's trailing full stop."""
    key = fold(text).translate(_FULL_WIDTH)
    if whole := _WHOLE_NUMBER.fullmatch(key):
        return whole[1]
    return key.removesuffix(".") or key


def bare(name: str) -> str:
    """A comparison key that is equal for `Left X`, `left_x` and `leftX`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def natural_key(text: str) -> list[str | int]:
    """A sort key that puts s2 before s10, and treats composed and decomposed accents alike."""
    parts = _DIGITS.split(unicodedata.normalize("NFC", text).casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts


def listing(names: Iterable[str], most: int = 8) -> str:
    """Format a list of names for a message."""
    shown = [name if len(name) <= 40 else name[:39] + "…" for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def labels_of(texts: Sequence[str], gaps: Collection[str] = GAPS) -> Labels:
    """`Male`, `male ` and `MALE` are one class, which takes the commonest spelling."""
    counts = Counter(texts)
    keys = {text: class_key(text) for text in counts}
    spelling: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (counts[text], text), reverse=True):
        if keys[text] not in gaps:
            spelling.setdefault(keys[text], tidy(text))
    order = sorted(spelling, key=lambda key: (natural_key(key), key))
    index = {key: code for code, key in enumerate(order)}
    code_of = {text: index.get(key, MISSING) for text, key in keys.items()}
    codes = np.fromiter(map(code_of.__getitem__, texts), np.int64, len(texts))
    return Labels(tuple(spelling[key] for key in order), codes)


def number_text(value: float) -> str:
    return "" if value != value else f"{value + 0.0:.15g}"


def as_labels(column: Column) -> Labels:
    if isinstance(column, Labels):
        return column
    known = ~np.isnan(column)
    values = np.unique(column[known])
    codes = np.where(known, np.searchsorted(values, column), MISSING)
    return Labels(tuple(map(number_text, values.tolist())), codes)


def find_name(wanted: str, names: Collection[str]) -> str | None:
    """The name itself or, failing that, the one that differs only in case."""
    if wanted in names:
        return wanted
    return next((name for name in names if fold(name) == fold(wanted)), None)


def require_name(wanted: str, names: Collection[str], what: str) -> str:
    found = find_name(wanted, names)
    if found is None:
        raise UserError(f"There is no {what} {wanted!r}. Choose from: {listing(names, 20)}.")
    return found


def first_named(candidates: Iterable[str], names: Iterable[str]) -> str | None:
    by_key = {bare(name): name for name in reversed(list(names))}
    return next((by_key[key] for key in candidates if key in by_key), None)
