"""Tables whose file gives the types of their columns: Parquet, Arrow, JSON and JSON Lines."""

import io
import json
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from rnca_gui.data.labels import distinct_names
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.annotations import named_as_image
from rnca_gui.data.readers.files import reading
from rnca_gui.data.readers.grid import Grid
from rnca_gui.errors import UserError


def read_parquet(content: bytes) -> Grid:
    with reading("a Parquet file"):
        table = pl.scan_parquet(io.BytesIO(content))
        limits.check_table(table.select(pl.len()).collect().item(), len(table.collect_schema()))
        grid = _grid(table.collect(), "Parquet")
        metadata = pl.read_parquet_metadata(io.BytesIO(content))
    # Hugging Face stores a class as a number, and the names of the classes apart.
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        for name, feature in json.loads(metadata["huggingface"])["info"]["features"].items():
            if "names" in feature and grid.cells[name].dtype.is_integer():
                classes = dict(enumerate(map(str, feature["names"])))
                grid.cells[name] = grid.cells[name].replace_strict(classes, default=None)
                grid.exact.add(name)
    return grid


def read_arrow(content: bytes) -> Grid:
    with reading("a Feather file"):
        return _grid(pl.read_ipc(io.BytesIO(content)), "Feather")


def read_json(content: bytes) -> Grid:
    """One document, or one on each line."""
    with reading("JSON"):
        try:
            document = json.loads(content)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return _grid(pl.read_ndjson(content, infer_schema_length=None), "JSON Lines")
        return _grid(_frame(document), "JSON")


def _frame(document: Any) -> pl.DataFrame:
    """From a list of rows, from columns by name, or from something about each image by its name."""
    names = None
    if isinstance(document, dict):
        lists = [each for each in document.values() if isinstance(each, list) and each]
        records = [each for each in lists if isinstance(each[0], dict)]
        if {"columns", "data"} <= set(document):
            document, names = document["data"], list(map(str, document["columns"]))
        elif len(records) == 1:
            [document] = records
        elif all(map(named_as_image, document)):
            document = [{"file": name, **_record(value)} for name, value in document.items()]
        elif all(map(str.isdigit, document)) and not lists:
            document = list(document.values())
        else:
            columns = {
                k: list(v.values()) if isinstance(v, dict) else v for k, v in document.items()
            }
            return pl.DataFrame(columns, strict=False)
    if names is None and isinstance(document[0], list):
        names = distinct_names([""] * len(document[0]))
    return pl.DataFrame(document, names, orient="row", strict=False, infer_schema_length=None)


def _record(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    return {"feature" if isinstance(value, list) else "label": value}


def _grid(frame: pl.DataFrame, format: str) -> Grid:
    if frame.is_empty():
        raise UserError("The table has no rows of data.")
    limits.check_table(*frame.shape)
    grid = Grid({}, np.arange(frame.height) + 1, {"format": format})
    columns = [part for column in frame for part in _plain(column)]
    for name, cells in zip(distinct_names([each.name for each in columns]), columns, strict=True):
        if cells.dtype.is_temporal():
            grid.ignored.add(name)
        if not (cells.dtype.is_numeric() or cells.dtype in (pl.List, pl.Binary)):
            cells = cells.cast(pl.String, strict=False).str.strip_chars().replace("", None)
        grid.cells[name] = cells.cast(pl.Float64) if cells.dtype.is_decimal() else cells
    return grid


def _plain(column: pl.Series) -> list[pl.Series]:
    """Columns without structs, or lists of lists. Hugging Face's image is `bytes` and a `path`."""
    if column.dtype == pl.Struct:
        parts = {part.name: part for part in column.struct.unnest()}
        if set(parts) == {"bytes", "path"}:
            return [parts["bytes" if parts["bytes"].count() else "path"].alias(column.name)]
        named = (part.alias(f"{column.name}.{name}") for name, part in parts.items())
        return [each for part in named for each in _plain(part)]
    if column.dtype == pl.Array:
        return _plain(column.arr.to_list())
    if isinstance(column.dtype, pl.List) and column.dtype.inner in (pl.List, pl.Array):
        return _plain(column.list.eval(pl.element().explode()))
    if isinstance(column.dtype, pl.List) and column.dtype.inner in (pl.Struct, pl.Binary):
        return [column.list.len().alias(f"{column.name} count")]
    return [column.cast(pl.Int64)] if column.dtype == pl.Duration else [column]
