"""Labels and eyes from tables that lie beside the images."""

import math
import re
from collections.abc import Sequence

from rnca_gui.data.dataset import Labels, Progress, Skipped
from rnca_gui.data.labels import GAPS, bare, class_key, find_name, first_named, listing
from rnca_gui.data.readers import celeba, limits
from rnca_gui.data.readers.annotations import Annotations, base_name
from rnca_gui.data.readers.columns import type_columns
from rnca_gui.data.readers.files import Files, read_file
from rnca_gui.data.readers.formats import TABLE_SUFFIXES, read_grid
from rnca_gui.data.readers.grid import Grid
from rnca_gui.data.readers.image_names import Finder
from rnca_gui.data.readers.images import named_as_image
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.memory import NotEnoughMemory

_MOST_TABLES, _MOST_COLUMNS = 20, 1000
# These come with text files of partitions and pairs, which name images but do not label them.
_WITH_LISTS = ("Color FERET", "LFW")
_EYE_COLUMNS = [
    [form.format(side, axis) for side in sides for axis in "xy"]
    for form in ("{}{}", "{}eye{}", "eye{}{}", "{}eyecenter{}", "{1}{0}")
    for sides in (("left", "right"), ("l", "r"))
] + [["eye1x", "eye1y", "eye2x", "eye2y"]]
_FILE_HEADERS = ("file", "filename", "image", "imageid", "path", "name", "id")
_LANDMARK = re.compile(r"(?=.*(eye|nose|mouth)).*[xy]")


def label_by_tables(found: Annotations, files: Files, source: Source, progress: Progress) -> bool:
    """Returns whether any table names the images. Those that no table labels are left out."""
    names, required = _choose_tables(found, files, source)
    finder, listed, used = Finder(found.images), set[str](), []
    for name in names:
        try:
            content = files.read(name) if name in files.stamps else read_file(files.path / name)
            listed |= _read_table(found, name, content, finder, source, progress)
            used.append(name)
        except UserError as error:
            if required or isinstance(error, NotEnoughMemory):
                raise UserError(f"{name}: {error}") from error
            if not name.lower().endswith(".txt"):
                found.skipped.append(Skipped(name, str(error)))
    if used:
        found.understood["label_table"] = ", ".join(used)
    if found.labels:
        found.leave_out(set(found.images) - listed, f"No usable row in {listing(used)}.")
    if found.understood.get("format") == "CelebA":
        celeba.spell_out(found)
    return bool(used)


def _choose_tables(found: Annotations, files: Files, source: Source) -> tuple[list[str], bool]:
    """The tables to read, and whether the user clearly means them."""
    if source.label_table is not None:
        name = find_name(source.label_table.replace("\\", "/"), files.stamps) or source.label_table
        if name not in files.stamps and ("\0" in name or not (files.path / name).is_file()):
            raise UserError(f"There is no table {name}.")
        return [name], True
    tables = [name for name in files.stamps if name.lower().endswith(TABLE_SUFFIXES)]
    tables = sorted((name for name in tables if name.count("/") <= 2), key=lambda n: (len(n), n))
    stems = {name: base_name(name).lower().rpartition(".")[0] for name in tables}
    own = [name for name in tables if stems[name] == "labels" and not name.endswith(".txt")]
    if own:
        top = [name for name in own if "/" not in name]
        if len(top) > 1:
            found.notes.append(f"{top[0]} was read, and not {listing(top[1:])}.")
        return top[:1] or own, True
    if official := celeba.choose_tables(found, files, stems):
        return official, True
    if found.understood.get("format") in _WITH_LISTS:
        tables = [name for name in tables if not name.lower().endswith(".txt")]
    return tables[:_MOST_TABLES], False


def _read_table(
    found: Annotations,
    name: str,
    content: bytes,
    finder: Finder,
    source: Source,
    progress: Progress,
) -> set[str]:
    folder = name.removesuffix(base_name(name))

    def is_data(cells: Sequence[str]) -> bool:
        if any(map(named_as_image, cells)):
            return True
        # Recognising a common header avoids a search through every image's name.
        return bare(cells[0]) not in _FILE_HEADERS and bool(finder.find(cells[0], folder))

    grid = read_grid(content, source, progress, is_data)
    limits.check(len(grid.cells), _MOST_COLUMNS, "columns in a table of labels")
    file_column = _file_column(grid, finder, folder)
    rows = _rows_of_images(found, grid, name, file_column, finder, progress)
    _check_agreement(found, grid, rows)
    eye_columns = _read_eyes(found, grid, rows, source, progress)
    for column, cells in grid.cells.items():
        if column not in (file_column, *eye_columns) and not _LANDMARK.fullmatch(bare(column)):
            title = "subject" if "identity_celeba" in name.lower() else column
            known = found.labels.setdefault(find_name(title, found.labels) or title, {})
            known.update(
                {image: cells[row] for image, row in rows.items() if not _says(known.get(image))}
            )
    found.understood = (
        grid.understood | found.understood | {"format": found.understood.get("format", "Images")}
    )
    if found.understood["format"] != "CelebA":
        found.notes += [f"{name}: {note}" for note in grid.notes]
    found.skipped += [Skipped(f"{name}, {entry.name}", entry.reason) for entry in grid.skipped]
    return set(rows)


def _says(cell: str | None) -> bool:
    return cell is not None and class_key(cell) not in GAPS


def _check_agreement(found: Annotations, grid: Grid, rows: dict[str, int]) -> None:
    """An old copy of a table must not overwrite the labels of the one that was read first."""
    for column, cells in grid.cells.items():
        known = found.labels.get(find_name(column, found.labels) or column, {})
        for image in filter(rows.__contains__, known):
            old, new = known[image], cells[rows[image]]
            if _says(old) and _says(new) and class_key(old) != class_key(new):
                raise UserError(
                    f"Line {grid.lines[rows[image]]} gives {image} the {column} {new!r}, but "
                    f"another table gives {old!r}. Choose one as the label table."
                )


def _file_column(grid: Grid, finder: Finder, folder: str) -> str:
    if len(grid.cells) < 2:
        raise UserError("Only one column was found. Check the separator.")
    # Quick when the names are exact; a table may also list far more images than are here.
    for probe in (50, len(grid.lines)):
        scores = {}
        for column, cells in grid.cells.items():
            if any(map(named_as_image, cells[:probe])) or probe <= 50:
                fits = (finder.find(cell, folder) for cell in set(cells[:probe]))
                hits = len({images[0] for images in fits if len(images) == 1})
                # A column of counts or classes may happen to name 1.png and 2.png.
                if hits and (2 * len(set(cells)) > len(cells) or named_as_image(cells[0])):
                    scores[column] = (named_as_image(cells[0]), hits)
                    if scores[column] == (True, len(cells[:probe])):
                        break
        if scores:
            return max(scores, key=scores.__getitem__)
    first = listing(cells[0] for cells in grid.cells.values())
    raise UserError(f"No column names the images, one to a row. The first row is: {first}.")


def _rows_of_images(
    found: Annotations, grid: Grid, name: str, file_column: str, finder: Finder, progress: Progress
) -> dict[str, int]:
    rows: dict[str, int] = {}
    disputed = set()
    others = [cells for column, cells in grid.cells.items() if column != file_column]
    folder = name.removesuffix(base_name(name))
    for row, cell in enumerate(grid.cells[file_column]):
        if row % 1024 == 0:
            progress("Matching labels", row, len(grid.lines))
        images, reason = finder.find(cell, folder), ""
        if len(images) != 1:
            reason = f"could be {listing(images, 3)}" if images else "is not among the images"
        elif (first := rows.setdefault(images[0], row)) != row and any(
            class_key(cells[first]) != class_key(cells[row]) for cells in others
        ):
            disputed.add(images[0])
            reason = f"is also on line {grid.lines[first]}, with other values"
        if reason:
            where = f"Line {grid.lines[row]} of {name}"
            found.skipped.append(Skipped(cell or where, f"{where} names a file that {reason}."))
    return {image: row for image, row in rows.items() if image not in disputed}


def _read_eyes(
    found: Annotations, grid: Grid, rows: dict[str, int], source: Source, progress: Progress
) -> list[str]:
    """Returns the columns that hold the eyes."""
    named = ([first_named([key], grid.cells) for key in keys] for keys in _EYE_COLUMNS)
    columns = max(([name for name in names if name] for names in named), key=len)
    if len(columns) == 3:
        raise UserError(f"The eyes need four columns, but it has only {listing(columns)}.")
    if len(columns) < 3:
        return []
    part = Grid({column: grid.cells[column] for column in columns}, grid.lines, grid.understood)
    points = []
    for column, typed in type_columns(part, source.decimal, progress).items():
        if isinstance(typed.column, Labels):
            fault = typed.fault.replace(", or ignore the column", "")
            raise UserError(fault or f"Column {column!r} should hold numbers.")
        points.append(typed.column.tolist())
    for image, row in rows.items():
        eyes = (points[0][row], points[1][row], points[2][row], points[3][row])
        if not math.isnan(sum(eyes)):
            found.eyes[image] = eyes
    return columns
