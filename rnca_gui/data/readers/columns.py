"""Decides for each column of a grid whether it holds numbers, text, vectors or images."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from rnca_gui.arrays import Floats
from rnca_gui.checkpoint import counted
from rnca_gui.data.dataset import MISSING, Labels
from rnca_gui.data.labels import LABEL_NAMES, PLAIN_GAPS, bare, fold, labels_of, tidy
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.numbers import MARKS, is_gap, is_number, marks_shown, parse_number
from rnca_gui.data.readers.vectors import read_vectors, vector_size, written_as_text
from rnca_gui.data.samples import LARGEST_NUMBER, Field, Samples
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError

_FEW_VALUES, _PROBED = 10, 1000


def grid_samples(grid: Grid, source: Source, shortest_vector: int = 2) -> Samples:
    samples = Samples(
        len(grid.lines),
        label=grid.label,
        lines=grid.lines,
        short_lines=grid.short_lines,
        advice=grid.advice,
        sheets=grid.sheets,
        understood=grid.understood,
        notes=grid.notes,
        skipped=grid.skipped,
    )
    marks = _decimal_marks(grid, source)
    # The user's own roles for a column rule out that it is a vector.
    aside = {fold(name) for name in (source.label, source.subject, *(source.ignore or ())) if name}
    binary = [name for name, cells in grid.cells.items() if cells.dtype == pl.Binary]
    for name, cells in counted("Reading columns", grid.cells.items()):
        if name in binary or name.removesuffix(".path") in binary:
            continue
        size = vector_size(cells) if source.corrects("vectors") or cells.dtype.is_nested() else 0
        declared = name in grid.exact or name in grid.ignored or bare(name) in LABEL_NAMES
        if size < shortest_vector or declared or fold(name) in aside:
            column = _field(grid, name, marks.get(name, "point"), source)
        else:
            try:
                samples.vectors[name] = read_vectors(grid, name, size, source)
                continue
            except UserError as error:
                column = replace(_text(name, cells, source), role="feature", fault=str(error))
        samples.columns[name] = replace(column, role="ignored") if name in grid.ignored else column
    if binary:
        from rnca_gui.data.readers.cell_images import add_photos

        add_photos(samples, grid, binary, source)
    return samples


def written(cells: pl.Series) -> Labels:
    """Each different text is a class. A stored number is written as briefly as it can be."""
    cells = written_as_text(cells)
    distinct = cells.drop_nulls().unique().sort()
    texts = distinct.to_list()
    if cells.dtype != pl.String:
        texts = [repr(value).removesuffix(".0") for value in texts]
    codes = distinct.search_sorted(cells).cast(pl.Int64)
    return Labels(tuple(texts), np.where(cells.is_null(), MISSING, codes))


def _decimal_marks(grid: Grid, source: Source) -> dict[str, str]:
    """For each column of text, its decimal mark or "either". The others' marks settle a doubt."""
    texts = {n: _typed_in(grid, n) for n, cells in grid.cells.items() if cells.dtype == pl.String}
    decimal, separator = source.decimal, grid.understood.get("separator")
    marks = dict.fromkeys(texts, "point" if decimal == "auto" else decimal)
    has_commas = (cells.str.contains(",").any() for cells in texts.values())
    if decimal == "auto" and (separator == "semicolon" or any(has_commas)):
        shown = {n: marks_shown(c.filter(c.str.contains("[.,]"))) for n, c in texts.items()}
        in_table = set(MARKS).intersection(shown.values())
        if separator and any(cells.dtype == pl.Float64 for cells in grid.cells.values()):
            in_table.add("point")
        for name, mark in shown.items():
            marks[name] = min(in_table) if len(in_table) == 1 else mark or "point"
    used = set(marks.values()) or {"point"}
    if separator or (decimal != "auto" and texts):
        grid.understood["decimal"] = used.pop() if used in ({"point"}, {"comma"}) else decimal
    return marks


def _typed_in(grid: Grid, name: str) -> pl.Series:
    """The cells, with null for those that a workbook stores as numbers."""
    cells = grid.cells[name]
    return cells.set(grid.stored[name], None) if name in grid.stored else cells


def _text(name: str, cells: pl.Series, source: Source) -> Field:
    texts = written(cells)
    # So many names, all different, are no classes with several spellings.
    if len(texts.classes) == len(cells) > _PROBED:
        return Field(texts)
    return Field.of_text(name, texts, source)


def _field(grid: Grid, name: str, mark: str, source: Source) -> Field:
    cells = grid.cells[name]
    if name in grid.exact:
        return Field(labels_of(written(cells).texts(), {""}, tidy))
    if name in grid.categories or cells.dtype.is_nested():
        return _text(name, cells, source)

    def faulty(row: int, problem: str) -> Field:
        cell = written(cells).text(row)[:40]
        fault = f"Line {grid.lines[row]}, column {name!r}: {cell!r} {problem}"
        return replace(_text(name, cells, source), fault=fault)

    if mark == "either":
        row = next(i for i, cell in enumerate(_typed_in(grid, name)) if marks_shown([cell or ""]))
        return faulty(row, "may be a fraction or thousands. Set the decimal mark")
    if cells.dtype == pl.String:
        numbers, words, strangers = _parsed(cells, mark, grid.stored.get(name))
        if not source.corrects("missing-words"):
            strangers |= words
    else:
        blocks = [block.to_numpy() for block in cells.get_chunks()]
        numbers, words, strangers = np.concatenate(blocks, dtype=np.float64), set(), set()

    if not strangers:
        huge = np.flatnonzero(np.abs(numbers) > LARGEST_NUMBER)
        if len(huge):
            return faulty(int(huge[0]), "is too large to compute with. Correct it")
        # Fractions that the file stores are no classes, so their cells need not be kept.
        is_measured = cells.dtype.is_float() and (numbers[:_PROBED] % 1 > 0).any()
        return Field(
            numbers,
            cells=None if is_measured else partial(written, cells),
            missing_words=frozenset(words),
        )
    if np.isnan(numbers).all() and not any(map(is_number, islice(strangers, _PROBED))):
        return _text(name, cells, source)
    rows = cells.is_in(list(strangers)).arg_true().to_list()
    if is_number(cells[rows[0]]):
        return faulty(rows[0], f"is no number with a decimal {mark}. Correct it")
    known = numbers[~np.isnan(numbers)]
    distinct = len(np.unique(known))
    # Such as a number of doors: 2, 3, 4, 5more.
    grades = distinct <= _FEW_VALUES and len(rows) >= max(3, 0.1 * len(cells))
    # Such as lifeboats: 1 to 16, and A to D.
    many = len(strangers) >= 3 and len(rows) >= 0.1 * len(known) and not (known % 1).any()
    grades |= many and 5 * distinct <= len(known)
    if len(known) <= len(rows) / 4 or (grades and 2 * len(strangers) <= len(rows)):
        return _text(name, cells, source)
    return faulty(rows[0], "is not a number, as others there are. Correct or empty it")


def _parsed(
    cells: pl.Series, mark: str, stored: pl.Series | None
) -> tuple[Floats, set[str], set[str]]:
    """The numbers, with NaN for the rest; the words for a missing value; and any other text."""
    plain = cells if mark == "point" else cells.str.replace_many([".", ","], ["x", "."])
    plain = plain if stored is None else cells.zip_with(stored, plain)
    numbers = plain.cast(pl.Float64, strict=False).fill_nan(None)
    odd = cells.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True).to_list()
    if len(odd) > _PROBED and not any(map(is_number, odd[:_PROBED])):
        return numbers.to_numpy(), set(), set(odd)
    gaps = set(filter(is_gap, odd))
    values = {cell: parse_number(cell, mark) for cell in odd if cell not in gaps}
    if values:
        others = cells.replace_strict(values, default=None, return_dtype=pl.Float64)
        numbers = numbers.fill_null(others)
    return numbers.to_numpy(), gaps - PLAIN_GAPS, {c for c, x in values.items() if x is None}
