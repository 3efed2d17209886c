"""Labels and eyes from tables that lie beside the images."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Labels, Skipped
from rnca_gui.data.labels import GAPS, LABEL_NAMES, bare, class_key, find_name, first_named, listing
from rnca_gui.data.own_split import part_named, tested_names
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.annotations import Annotations, Finder, base_name, named_as_image
from rnca_gui.data.readers.columns import type_columns
from rnca_gui.data.readers.databases import celeba_tables, spell_out_celeba
from rnca_gui.data.readers.feature_files import LANDMARK, embedding_columns, feature_columns
from rnca_gui.data.readers.files import Files, read_file
from rnca_gui.data.readers.formats import TABLE_SUFFIXES, WORKBOOK_STARTS, read_grid
from rnca_gui.data.readers.grid import Grid, unnamed
from rnca_gui.data.readers.layout import EXPORTED
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.memory import NotEnoughMemory

# The images that a cell may name.
Find = Callable[[str], list[str]]

_MOST_TABLES, _MOST_COLUMNS, _PROBED_BYTES = 20, 1000, 200_000
# These come with text files of partitions and pairs, which name images but do not label them.
_WITH_LISTS = ("Color FERET", "FERET", "LFW")
_EYE_COLUMNS = [
    [form.format(side, axis) for side in sides for axis in "xy"]
    for form in ("{}{}", "{}eye{}", "eye{}{}", "{}eyecenter{}", "{1}{0}")
    for sides in (("left", "right"), ("l", "r"))
] + [["eye1x", "eye1y", "eye2x", "eye2y"]]
_FILE_HEADERS = ("file", "filename", "image", "imageid", "path", "name", "id")
_SUBMISSION = re.compile(r"submi(ssion|t)(?![a-z])|sample.?(sub|solution|prediction)")
_PLACEHOLDERS = "It holds placeholders for a competition's answers, not labels."
_MARKS = {"1": 1, "true": 1, "0": 0, "false": 0, "": 0}


def label_by_tables(found: Annotations, files: Files, source: Source) -> bool:
    """Returns whether any table names the images. Those that no table labels are left out."""
    names, required = _choose_tables(found, files, source)
    finder, used = Finder(found.images), dict[str, set[str]]()
    for name in names:
        try:
            content = files.read(name) if name in files.stamps else read_file(files.path / name)
            images = _read_table(found, name, content, finder, source)
            if images is not None:
                used[name] = images
        except UserError as error:
            if required or isinstance(error, NotEnoughMemory):
                raise UserError(f"{name}: {error}") from error
            if not name.lower().endswith(".txt"):
                found.skipped.append(Skipped(name, str(error)))
    if source.label_table is not None and not used and found.feature_tables:
        # It holds only features, so the labels are wherever they would be without it.
        return label_by_tables(found, files, source.replace(label_table=None))
    if source.label_table is None and source.features in (None, source.path):
        others = [name for name in _tables(found, files, source) if name not in names]
        holds_features = partial(_holds_features, files, finder, source)
        found.feature_tables += filter(holds_features, others[:_MOST_TABLES])
    if used:
        found.understood["label_table"] = ", ".join(used)
    if found.labels:
        unlisted = set(found.images).difference(*used.values())
        found.leave_out(unlisted, f"No usable row in {listing(used)}.")
    if found.understood.get("format") == "CelebA":
        spell_out_celeba(found)
    else:
        _join_one_hot(found)
        if not found.split:
            _split_by_tables(found, used)
    return bool(used)


def _holds_features(files: Files, finder: Finder, source: Source, name: str) -> bool:
    """Whether it has features, and names images. Of a text table, only the start is parsed."""
    try:
        content = files.read(name)
        if len(content) > _PROBED_BYTES and not content.startswith(WORKBOOK_STARTS):
            content = content[: content.find(b"\n", _PROBED_BYTES) + 1] or content
        grid = read_grid(content, source)
    except UserError:
        return False
    return _drop_features(name, grid, source) and any(
        finder.find(cell, "") for cells in grid.cells.values() for cell in cells[:20]
    )


def _stem(name: str) -> str:
    return base_name(name).rpartition(".")[0]


def _split_by_tables(found: Annotations, tables: Mapping[str, set[str]]) -> None:
    """`train.csv` and `test.csv` may divide one folder of images between them."""
    parts = {_stem(name): images for name, images in tables.items() if part_named(_stem(name))}
    split = {image: part for part, images in parts.items() for image in images}
    if tested_names(parts) and len(split) == sum(map(len, parts.values())):
        found.split = split


def _join_one_hot(found: Annotations) -> None:
    """Successive columns of 0 and 1, with at most one 1 for an image, are one label too."""
    marked = [(column, _marked(texts)) for column, texts in found.labels.items()]
    marked = [(column, images) for column, images in marked if images]
    for start in range(len(marked)):
        classes: dict[str, str] = {}
        columns = []
        for column, images in marked[start:]:
            if not images.isdisjoint(classes):
                break
            classes |= dict.fromkeys(images, column)
            columns.append(column)
        if len(set(classes.values())) > 1 and len(classes) >= 0.9 * len(found.images):
            title = "/".join(columns) if first_named(LABEL_NAMES, found.labels) else "class"
            found.labels[title] = classes
            found.notes.append(f"The columns {listing(columns)} are also one label: {title!r}.")
            return


def _marked(texts: Mapping[str, str]) -> set[str]:
    """The images that a column of 0 and 1 marks with 1. Any other column marks none."""
    marks = {}
    for text in set(texts.values()):
        key = class_key(text)
        if key not in _MARKS:
            return set()
        marks[text] = _MARKS[key]
    return {image for image, text in texts.items() if marks[text]}


def _tables(found: Annotations, files: Files, source: Source) -> list[str]:
    """Those of the folder that may describe the images, except known tables of features."""
    tables = [name for name in files.stamps if name.lower().endswith(TABLE_SUFFIXES)]
    found.skip_strays({n for n in tables if _SUBMISSION.search(_stem(n).lower())}, _PLACEHOLDERS)
    # A split folder may lie at any depth, with its table inside.
    deepest = max(2, *(name.count("/") for name in found.split)) if found.split else 2
    known = {*found.strays, *found.feature_tables}
    tables = [name for name in tables if name.count("/") <= deepest and name not in known]
    return sorted(tables, key=lambda name: (len(name), name))


def _choose_tables(found: Annotations, files: Files, source: Source) -> tuple[list[str], bool]:
    """The tables to read, and whether the user clearly means them."""
    if source.label_table is not None:
        name = find_name(source.label_table.replace("\\", "/"), files.stamps) or source.label_table
        if name not in files.stamps and ("\0" in name or not (files.path / name).is_file()):
            raise UserError(f"There is no table {name}.")
        return [name], True
    tables = _tables(found, files, source)
    stems = {name: _stem(name).lower() for name in tables}
    own = [name for name in tables if stems[name] == "labels" and not name.endswith(".txt")]
    if own:
        top = [name for name in own if "/" not in name]
        if len(top) > 1:
            found.notes.append(f"{top[0]} was read, and not {listing(top[1:])}.")
        return top[:1] or own, True
    official = celeba_tables(found, files, stems)
    if official:
        return official, True
    if found.understood.get("format") in _WITH_LISTS:
        tables = [name for name in tables if not name.lower().endswith(".txt")]
    return tables[:_MOST_TABLES], False


def _read_table(
    found: Annotations, name: str, content: bytes, finder: Finder, source: Source
) -> set[str] | None:
    """The images that it lists, or None if it is no table of labels."""
    folder = name.removesuffix(base_name(name))

    def is_data(cells: Sequence[str]) -> bool:
        if any(map(named_as_image, cells)):
            return True
        # Recognising a common header avoids a search through every image's name.
        return bare(cells[0]) not in _FILE_HEADERS and bool(finder.find(cells[0], folder))

    grid = read_grid(content, source, is_data)
    guessed = source.label_table is None
    if guessed and "label_flipped" in grid.cells and found.skip_strays({name}, EXPORTED):
        return None
    has_features = _drop_features(name, grid, source)
    if has_features and len(grid.cells) < 2:
        found.feature_tables.append(name)
        return None
    limits.check(len(grid.cells), _MOST_COLUMNS, "columns in a table of labels")
    find = _find_in_part(found, name, partial(finder.find, folder=folder))
    file_column = _file_column(grid, find)
    rows = _rows_of_images(found, grid, name, file_column, find)
    placeholders = guessed and _holds_placeholders(found, name, grid, file_column, rows)
    if placeholders and found.skip_strays({name}, _PLACEHOLDERS):
        return None
    if has_features:
        found.feature_tables.append(name)
    found.listed[name] = [(find(cell) or [cell])[0] for cell in grid.cells[file_column]]
    _check_agreement(found, grid, rows)
    eye_columns = read_eyes(found, grid, rows, source)
    for column, cells in grid.cells.items():
        if column not in (file_column, *eye_columns) and not LANDMARK.fullmatch(bare(column)):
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


def _drop_features(name: str, grid: Grid, source: Source) -> bool:
    """Takes the columns of features, and a column of row numbers beside them, out of the grid."""
    # No choice of label may count here, since a catalogue is kept for all of them.
    plain = source.replace(label=None, subject=None)
    named = re.split(r"[\\/]", source.features or "")[-1] == base_name(name)
    named |= source.features == source.path and source.label_table is not None
    columns = (feature_columns if named else embedding_columns)(grid, plain)
    eyes = {key for keys in _EYE_COLUMNS for key in keys}
    columns = [column for column in columns if bare(column) not in eyes]
    if not columns:
        return False
    index = (unnamed(0), "Unnamed: 0", "index")
    columns += [c for c in index if c in grid.cells and all(map(str.isdigit, grid.cells[c]))]
    for column in set(columns):
        del grid.cells[column]
    return True


def _find_in_part(found: Annotations, table: str, find: Find) -> Find:
    """If both parts have a `1.png`, then `train.csv` means the one in the training folder."""
    own = {
        name for name in set(found.split.values()) if part_named(name) == part_named(_stem(table))
    }

    def find_in_part(cell: str) -> list[str]:
        images = find(cell)
        return [image for image in images if found.split.get(image) in own] or images

    return find_in_part if own else find


def _holds_placeholders(
    found: Annotations, name: str, grid: Grid, file_column: str, images: Collection[str]
) -> bool:
    """Whether it is a table of test images that says the same about each of them."""
    others = (cells for column, cells in grid.cells.items() if column != file_column)
    if len(images) < 3 or any(len(set(cells)) > 1 for cells in others):
        return False
    return all(
        part_named(part) == "test" for part in {found.split.get(i, _stem(name)) for i in images}
    )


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


def _file_column(grid: Grid, find: Find) -> str:
    if len(grid.cells) < 2:
        raise UserError("Only one column was found. Check the separator.")
    # Quick when the names are exact; a table may also list far more images than are here.
    for probe in (50, len(grid.lines)):
        scores = {}
        for column, cells in grid.cells.items():
            if any(map(named_as_image, cells[:probe])) or probe <= 50:
                fits = map(find, set(cells[:probe]))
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
    found: Annotations, grid: Grid, name: str, file_column: str, find: Find
) -> dict[str, int]:
    rows: dict[str, int] = {}
    disputed = set()
    others = [cells for column, cells in grid.cells.items() if column != file_column]
    for row, cell in enumerate(grid.cells[file_column]):
        if row % 1024 == 0:
            checkpoint("Matching labels", row, len(grid.lines))
        images, reason = find(cell), ""
        if len(images) != 1:
            reason = f"could be {listing(images, 3)}" if images else "is not among the images"
        else:
            first = rows.setdefault(images[0], row)
            if first != row and any(class_key(c[first]) != class_key(c[row]) for c in others):
                disputed.add(images[0])
                reason = f"is also on line {grid.lines[first]}, with other values"
        if reason:
            where = f"Line {grid.lines[row]} of {name}"
            found.skipped.append(Skipped(cell or where, f"{where} names a file that {reason}."))
    return {image: row for image, row in rows.items() if image not in disputed}


def read_eyes(found: Annotations, grid: Grid, rows: dict[str, int], source: Source) -> list[str]:
    """Returns the columns that hold the eyes."""
    named = ([first_named([key], grid.cells) for key in keys] for keys in _EYE_COLUMNS)
    columns = max(([name for name in names if name] for names in named), key=len)
    if len(columns) == 3:
        raise UserError(f"The eyes need four columns, but it has only {listing(columns)}.")
    if len(columns) < 3:
        return []
    part = Grid({column: grid.cells[column] for column in columns}, grid.lines, grid.understood)
    points = []
    for column, typed in type_columns(part, source.decimal).items():
        if isinstance(typed.column, Labels):
            fault = typed.fault.replace(", or ignore the column", "")
            raise UserError(fault or f"Column {column!r} should hold numbers.")
        points.append(typed.column.tolist())
    for image, row in rows.items():
        eyes = (points[0][row], points[1][row], points[2][row], points[3][row])
        if not math.isnan(sum(eyes)):
            found.eyes[image] = eyes
    return columns
