"""Orange's two headers: rows of types and flags below the names, or prefixes as in `cD#tree`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rnca_gui.data.readers.numbers import is_number

_PREFIXED = re.compile(r"([cmi]?[CDTS]|[CDTS]?[cmi])#(.+)")
_TYPES = {"", "c", "continuous", "d", "discrete", "s", "string", "text", "t", "time", "basket"}
_FLAG_WORDS = {"class", "meta", "ignore", "weight"}
_FLAGS = _FLAG_WORDS | {word[0] for word in _FLAG_WORDS}


@dataclass(frozen=True)
class Declared:
    name: str
    # The first letter of Orange's word for each, or "" for none. "v" is a list of values.
    type: str
    flag: str


def declarations(
    names: list[str], second: list[str], third: list[str], below: Sequence[list[str]]
) -> tuple[list[Declared], int]:
    """The columns, and how many lines below the names describe them. No columns if not Orange's."""
    types, flags = (row + [""] * (len(names) - len(row)) for row in (second, third))
    marks = [[word for word in cell.split() if "=" not in word] for cell in flags]
    has_flags = all(word in _FLAGS for words in marks for word in words)
    if len(types) == len(flags) == len(names) and all(t in _TYPES or " " in t for t in types):
        numeric = [i for i, kind in enumerate(types) if kind in ("c", "continuous")]
        over_numbers = any(is_number(row[i]) for row in below[:9] for i in numeric if i < len(row))
        # Data may consist of such letters too, so something more must show that it is a header.
        flagged = any(word in _FLAG_WORDS for words in marks for word in words)
        if over_numbers or (has_flags and (flagged or "discrete" in types)):
            return [
                Declared(name, "v" if " " in kind else kind[:1], "".join(words[:1])[:1] * has_flags)
                for name, kind, words in zip(names, types, marks, strict=True)
            ], 1 + has_flags
    found = [_PREFIXED.fullmatch(name) for name in names]
    return [
        Declared(m[2].strip(), re.sub("[a-z]", "", m[1]).lower(), re.sub("[A-Z]", "", m[1]))
        if m
        else Declared(name, "", "")
        for name, m in zip(names, found, strict=True)
        if any(found)
    ], 0
