"""The import choices with which today's readers may give the samples that a release read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rnca_gui.data.dataset import Labels
from rnca_gui.data.joining import Finder
from rnca_gui.data.labels import fold
from rnca_gui.data.readers.annotations import TABLE_SUFFIXES, base_name, without_suffix
from rnca_gui.data.readers.files import open_files
from rnca_gui.data.readers.layout import MASK
from rnca_gui.data.samples import Samples
from rnca_gui.data.source import NO_FEATURES, Source, how_to_undo
from rnca_gui.errors import UserError
from rnca_gui.files.migrate.rules import LATER_TABLES

_CORRECTIONS_AFTER_FIRST = ("merged-cells", "vectors", "strays")
# These find more than they did, such as the -1 of a test part without labels, or a row of "Summe".
_WIDENED_CORRECTIONS = ("missing-words", "extra-rows")
# The first release too skipped their copies.
_WITH_COPIES = ("CMU", "LFW")
_ALTERNATIVES = {
    "header": ("no", "yes"),
    "labels_from": ("folders", "names"),
    "features_order": ("table", "sorted", "natural"),
    "separator": ("tab", "semicolon", "bar", "comma", "space"),
    "decimal": ("point", "comma"),
}
_MOST_TABLES = 20


def import_choices(source: Source, samples: Samples | None, reading: int) -> Iterator[Source]:
    """The likeliest first. `samples` are what today's readers give, unless they refuse."""
    if samples and samples.understood.get("format") in _WITH_COPIES:
        yield source
    likeliest = _without_later_corrections(source, samples, reading)
    if samples and reading == 1:
        has_features = samples.vectors or samples.with_role("feature")
        if samples.has_pictures and has_features and source.features is None:
            likeliest = likeliest.replace(features=NO_FEATURES)
    if samples and (samples.question or samples.understood.get("features_order") == "beside"):
        likeliest = likeliest.replace(features_order="table" if samples.listed else "sorted")
    if samples:
        yield from _with_old_label_tables(likeliest, samples)
    yield likeliest
    yield source
    for name, values in _ALTERNATIVES.items():
        applies = not samples or name in samples.understood or samples.question
        if applies and getattr(source, name) == "auto":
            yield from (likeliest.replace(**{name: value}) for value in values)
    if source.pixels == "auto" and not (samples and samples.has_pictures):
        yield likeliest.replace(pixels="no")
    yield likeliest.replace(label_table=None)
    for name in _WIDENED_CORRECTIONS:
        yield likeliest.replace(without=tuple(dict.fromkeys((*likeliest.without, name))))
    for name in _old_tables(source):
        if samples and samples.photos:
            yield likeliest.replace(label_table=source.label_table or name)
        else:
            # A file of a later format has become a second table in its folder.
            yield likeliest.at(str(Path(source.path, name)))


def _without_later_corrections(source: Source, samples: Samples | None, reading: int) -> Source:
    if reading == 1:
        notes = "".join(samples.notes) if samples else ""
        later = [n for n in _CORRECTIONS_AFTER_FIRST if not samples or how_to_undo(n) in notes]
    else:
        has_masks = samples and any(each.reason == MASK for each in samples.skipped)
        later = ["strays"] if has_masks else []
    return source.replace(without=tuple(dict.fromkeys((*source.without, *later))))


def _with_old_label_tables(source: Source, samples: Samples) -> Iterator[Source]:
    """If a release would have taken the photos' labels from other tables than today's."""
    from rnca_gui.data.readers.label_tables import ONLY_MEASUREMENTS

    is_plain = samples.photos and samples.understood["format"] == "Images"
    if not is_plain or source.label_table is not None or source.labels_from != "auto":
        return
    today = list(filter(None, samples.understood.get("label_table", "").split(", ")))
    then = [name for name in today if _was_read(name, source, samples)]
    then += [each.name for each in samples.skipped if each.reason == ONLY_MEASUREMENTS]
    if len(then) == 1 and then != today:
        yield source.replace(label_table=then[0])
    elif today and not then:
        yield source.replace(labels_from="folders")
        yield source.replace(labels_from="names")


def _was_read(table: str, source: Source, samples: Samples) -> bool:
    """A table had to name the photos in full."""
    from rnca_gui.data.readers.label_tables import read_side_table

    def stem(name: str) -> str:
        return without_suffix(base_name(fold(name).replace("\\", "/")))

    if table.lower().endswith(LATER_TABLES):
        return False
    assert samples.photos is not None
    with suppress(UserError, KeyError), open_files(samples.photos.files.path) as files:
        side = read_side_table(files.read(table), source, Finder(samples.names).find)
        named = (c for c in side.columns.values() if isinstance(c.values, Labels) or c.cells)
        cells = (text for column in named for text in column.written().classes)
        return not set(map(stem, samples.names)).isdisjoint(map(stem, cells))
    return True


def _old_tables(source: Source) -> list[str]:
    """Those in a folder that also holds files of a later format."""
    if not Path(source.path).is_dir():
        return []
    with suppress(UserError, OSError), open_files(Path(source.path)) as files:
        tables = [name for name in files.names() if name.lower().endswith(TABLE_SUFFIXES)]
        old = [name for name in tables if not name.lower().endswith(LATER_TABLES)]
        # Text files were read only if there was no other table.
        old.sort(key=lambda name: name.lower().endswith(".txt"))
        return old[:_MOST_TABLES] if len(old) < len(tables) else []
    return []
