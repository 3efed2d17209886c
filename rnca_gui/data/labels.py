"""Converts text to class labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from rnca_gui.arrays import Array, Ints
from rnca_gui.data.dataset import MISSING, Column, Labels
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

PLAIN_GAPS = frozenset({"", "?"})
# Excel writes its errors in the user's language.
_NOT_AVAILABLE = {"#n/a", "#nv", "#n/b", "#n/d", "#n/d!", "#i/t", "#saknas!", "#puuttuu!", "#н/д"}
GAPS = PLAIN_GAPS | _NOT_AVAILABLE | {"na", "n/a", "n.a", "nan", "null", "<na>"}
LABEL_NAMES = ("class", "label", "target", "diagnosis", "outcome", "category", "species", "labels")
_ANSWERS = ({"m", "f"}, {"m", "w"}, {"y", "n"}, {"t", "f"}, {"l", "r"})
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
    whole = _WHOLE_NUMBER.fullmatch(key)
    if whole:
        return whole[1]
    return key.removesuffix(".") or key


def bare(name: str) -> str:
    """A comparison key that is equal for `Left X`, `left_x` and `leftX`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def name_fields(name: str) -> list[str]:
    """`anna_01-b` has three fields. A name with no separator is split after each number."""
    fields = re.split(r"[-_.\s()]+", name.strip("() "))
    return fields if len(fields) > 1 else re.findall(r"\D*\d+|\D+", fields[0]) or fields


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


def path_listing(paths: Iterable[str], most: int) -> str:
    """A `listing` that keeps the end of a long path, which says more than its start."""
    return listing((path if len(path) <= 40 else f"…{path[-39:]}" for path in paths), most)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def labels_of(
    texts: Sequence[str], gaps: Collection[str] = GAPS, key: Callable[[str], str] = class_key
) -> Labels:
    """Texts with equal keys, such as `Male` and `MALE`, are one class in its commonest spelling."""
    written = as_written(texts)
    keys = {text: key(text) for text in written.classes}
    return _coded(written, {text: key for text, key in keys.items() if key not in gaps})


def as_written(texts: Iterable[str]) -> Labels:
    """Each different text is a class."""
    index: dict[str, int] = {}
    codes = np.fromiter((index.setdefault(text, len(index)) for text in texts), np.int64)
    return Labels(tuple(index), codes)


def _coded(written: Labels, keys: Mapping[str, str]) -> Labels:
    """A text that has no key is a missing value."""
    counts, spelling = written.counts(), dict[str, str]()
    for text in sorted(keys, key=lambda text: (counts[text], text), reverse=True):
        spelling.setdefault(keys[text], tidy(text))
    order = sorted(spelling, key=lambda key: (natural_key(key), key))
    index = {key: code for code, key in enumerate(order)}
    codes = [index[keys[text]] if text in keys else MISSING for text in written.classes]
    return Labels(tuple(spelling[key] for key in order), np.array([*codes, MISSING])[written.codes])


def read_labels(name: str, written: Labels, source: Source, notes: list[str]) -> Labels:
    """A column's texts as labels. Adds a note on merged spellings and on words taken as missing."""
    counts = written.counts()
    keys = {text: class_key(text) for text in counts}
    words = [text for text, key in keys.items() if key in GAPS and key not in PLAIN_GAPS]
    if not source.corrects("missing-words") or _is_sodium(words, counts):
        words = []
    if words:
        notes.append(missing_words_note([name], words))
    keys = {text: key for text, key in keys.items() if key not in PLAIN_GAPS and text not in words}
    groups = _spellings(keys, counts)
    shown = listing(" / ".join(sorted(group)) for group in groups)
    if groups and not source.corrects("spellings"):
        keys = {text: tidy(text) for text in keys}
    elif groups and _case_matters(groups, set(keys.values())):
        keys = {text: tidy(text) for text in keys}
        notes.append(f"In {name!r}, codes that differ only in case were kept apart: {shown}.")
    elif groups:
        notes.append(f"In {name!r}, spellings were merged: {shown}. {how_to_undo('spellings')}")
    return _coded(written, keys)


def missing_words_note(columns: Iterable[str], words: Iterable[str]) -> str:
    return (
        f"In {listing(map(repr, columns))}, these were taken for missing values: "
        f"{listing(sorted(set(map(tidy, words))))}. {how_to_undo('missing-words')}"
    )


def _is_sodium(words: list[str], texts: Collection[str]) -> bool:
    """Whether `Na` stands among other chemical symbols, such as Ca and K."""
    others = set(texts) - PLAIN_GAPS - {"Na"}
    symbols = words == ["Na"] and all(re.fullmatch("[A-Z][a-z]?", text) for text in others)
    return symbols and any(len(text) == 2 and text != "No" for text in others)


def _spellings(keys: Mapping[str, str], counts: Mapping[str, int]) -> list[Counter[str]]:
    """For each key that is spelled in visibly different ways, how often each occurs."""
    shared = {key for key, count in Counter(keys.values()).items() if count > 1}
    groups = {key: Counter[str]() for key in sorted(shared)}
    for text, key in keys.items():
        if key in shared:
            groups[key][tidy(text)] += counts[text]
    return [group for group in groups.values() if len(group) > 1]


def _case_matters(groups: list[Counter[str]], keys: set[str]) -> bool:
    """Whether these are short codes, like the genotypes AA, Aa and aa, and none is a rare slip."""
    if keys in _ANSWERS or max(map(len, keys)) > 2:
        return False
    return all(
        len(set(map(fold, group))) == 1 and min(group.values()) >= max(2, group.total() / 10)
        for group in groups
    )


def match_names(theirs: Sequence[str], ours: Sequence[str]) -> Ints:
    """For each of their classes, the index of ours with that name or another spelling of it."""
    exact, taken = {name: code for code, name in enumerate(ours)}, set(theirs)
    loose: dict[str, int] = {}
    for code, name in enumerate(ours):
        key = class_key(name)
        # Where either side keeps two spellings apart, only the very same name matches.
        loose[key] = MISSING if key in loose or name in taken else code
    codes = (exact[n] if n in exact else loose.get(class_key(n), MISSING) for n in theirs)
    return np.fromiter(codes, np.int64, len(theirs))


def number_text(value: float, digits: int = 15) -> str:
    return "" if value != value else f"{value + 0.0:.{digits}g}"


def as_labels(column: Column) -> Labels:
    if isinstance(column, Labels):
        return column
    known = ~np.isnan(column)
    values = np.unique(column[known])
    codes = np.where(known, np.searchsorted(values, column), MISSING)
    return Labels(tuple(map(number_text, values.tolist())), codes)


def as_numbers(column: Column) -> Array:
    """Its numbers, or the codes of its labels."""
    return column.codes if isinstance(column, Labels) else column


def unnamed(index: int) -> str:
    return f"column {index + 1}"


def distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    repeats = Counter[str]()
    for index, cell in enumerate(header):
        name = base = tidy(cell) or unnamed(index)
        while name in names:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        names[name] = None
    return list(names)


def class_text(value: object) -> str:
    """The name of a class or a category. Empty for a missing value."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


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
