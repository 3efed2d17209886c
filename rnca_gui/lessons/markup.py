"""A lesson's prose: paragraphs, lists, **bold**, *italics*, {values} and $formulas$."""

import re
from dataclasses import dataclass
from typing import Literal

from rnca_gui.errors import UserError

_PIECES = re.compile(
    r"""\\(?P<escaped>[$*{}\\])
    | \$(?P<formula>(?:\\.|[^$\\])+)\$
    | \{\ ?(?P<value>[^{}\s]+)\ ?\}
    | (?P<emphasis>\*\*?)
    | (?P<stray>[${}])
    | (?P<text>[^\\${}*]+|\\)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Span:
    kind: Literal["text", "value", "formula"]
    content: str
    bold: bool = False
    italic: bool = False


@dataclass(frozen=True)
class Block:
    kind: Literal["paragraph", "item", "formula"]
    spans: tuple[Span, ...]


Prose = tuple[Block, ...]


def parse_prose(text: str) -> Prose:
    blocks = []
    for chunk in re.split(r"\n\s*\n|\n(?=[ \t]*- )", text):
        line = " ".join(re.findall(r"[^ \t\r\n]+", chunk))
        if alone := re.fullmatch(r"\$\$([^$]+)\$\$", line):
            blocks.append(Block("formula", (Span("formula", alone[1].strip()),)))
        elif line.startswith("- "):
            blocks.append(Block("item", _spans(line[2:])))
        elif line:
            blocks.append(Block("paragraph", _spans(line)))
    return tuple(blocks)


def contents(prose: Prose, kind: str) -> list[str]:
    """The names of the values, or the formulas."""
    return [span.content for block in prose for span in block.spans if span.kind == kind]


def _spans(line: str) -> tuple[Span, ...]:
    spans = []
    on = {"**": False, "*": False}
    for piece in _PIECES.finditer(line):
        if piece["stray"]:
            raise UserError(_unpaired(piece[0], line[max(0, piece.start() - 20) :]))
        if piece["emphasis"]:
            on[piece[0]] = not on[piece[0]]
        elif piece["formula"]:
            spans.append(Span("formula", piece["formula"]))
        elif piece["value"]:
            spans.append(Span("value", piece["value"], *on.values()))
        else:
            spans.append(Span("text", piece["escaped"] or piece[0], *on.values()))
    if any(on.values()):
        raise UserError(_unpaired("*", line))
    return tuple(spans)


def _unpaired(sign: str, line: str) -> str:
    return (
        f"A {sign} is out of place in “{line[:50]}”. Write \\{sign} for the sign itself, {{name}} "
        "for a value, and $$…$$ as a paragraph of its own."
    )
