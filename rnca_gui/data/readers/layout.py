"""What the names of folders and files say: classes, subjects, a split, and strays."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from string import digits

import numpy as np

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.labels import find_name, fold, listing, name_fields, plural
from rnca_gui.data.own_split import beside_part, part_named, tested_names
from rnca_gui.data.readers.annotations import COPY, Annotations, base_name, without_suffix
from rnca_gui.data.readers.files import Files
from rnca_gui.data.readers.images import Photo
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
_FEWEST_GROUPS, _MOST_FIELDS = 5, 8
# Roboflow's name for an altered copy of pic.jpg is pic_jpg.rf.HASH.jpg.
_ALTERED = re.compile(r"\.rf\.\w+\.\w+$")
_PERSON = re.compile(r"(s|p|id|subj|subject|person|user)[\W_]?\d+")


def label_by_folders(found: Annotations) -> None:
    """A column for each level of folders. One that sorts each class into people is the subject."""
    paths = {name: found.folders.get(name, name.split("/")[:-1]) for name in found.images}
    levels = []
    for depth in range(max(map(len, paths.values()))):
        level = {name: parts[depth] for name, parts in paths.items() if depth < len(parts)}
        values = set(map(fold, set(level.values())))
        if len(values) > 1 and values <= _SPLITS:
            found.notes.append(
                f"The folders {listing(sorted(values))} are read together. To keep them apart, "
                "open one as the training set and another as the test set."
            )
        elif len(values) > 1 and not level.items() <= found.labels.get("subject", {}).items():
            levels.append(level)
    people = next((level for level in levels if _names_people(level)), None)
    if (
        people is None
        and "subject" not in found.labels
        and len(levels) > 1
        and _subdivides(levels[-1], levels[-2])
    ):
        people = levels[-1]
    classes = [level for level in levels if level is not people]
    for number, level in enumerate(classes, 1):
        found.labels["folder" if len(classes) == 1 else f"folder {number}"] = level
    if people is not None:
        found.labels.setdefault("subject", people)


def add_folders(found: Annotations, as_candidates: bool) -> None:
    """Beside a table's columns. Folders of people, or that repeat a column, are only offered."""
    alone = Annotations(found.images, folders=found.folders)
    label_by_folders(alone)
    known = [list(map(column.get, found.images)) for column in found.labels.values()]
    for number, (name, level) in enumerate(alone.labels.items(), 1):
        title = "folder" if len(alone.labels) == 1 else f"folder {number}"
        if find_name(title, found.labels):
            continue
        found.labels[title] = level
        texts = list(map(level.get, found.images))
        if name == "subject" or not as_candidates or any(_same_groups(texts, k) for k in known):
            found.offered.append(title)


def label_by_fields(found: Annotations) -> None:
    """`anna_smiling_01.png` has three fields. One that no two files share is no label.

    A number at the end counts the images. So may that of `HA2`, which is also offered without it.
    """
    fields = {name: _fields(name) for name in found.images}
    # The names of test images often leave the class out.
    tested = tested_names(set(found.split.values()))
    trained = (parts for name, parts in fields.items() if found.split.get(name) not in tested)
    count = Counter(map(len, trained)).most_common(1)[0][0]
    regular = {name: parts for name, parts in fields.items() if len(parts) == count}
    columns = {index: {n: parts[index] for n, parts in regular.items()} for index in range(count)}
    columns = {i: c for i, c in columns.items() if 1 < len(set(c.values())) < len(c)}
    odd = [name for name in fields if name not in regular]
    if columns and odd:
        found.notes.append(
            f"Without labels from the name, which does not have {plural(count, 'field')}: "
            f"{listing(odd, 3)}."
        )
    for index, column in columns.items():
        is_subject = _names_people(column) and "subject" not in found.labels
        title = "subject" if is_subject else f"field {index + 1}"
        found.labels[title] = column
        words = {name: text.rstrip(digits) for name, text in column.items()}
        if not any(words.values()) and index == count - 1:
            found.offered.append(title)
        elif 1 < len(set(words.values())) < len(set(column.values())) and not is_subject:
            found.labels[f"{title} without number"] = words


def offer_fields(found: Annotations) -> None:
    """Add the fields of the file names that sort the images into many groups, such as people."""
    glued = (name_fields(without_suffix(base_name(name))) for name in found.images)
    fields = [max(_fields(n), parts, key=len) for n, parts in zip(found.images, glued, strict=True)]
    columns = {
        f"field {index + 1}": [parts[index] if index < len(parts) else "" for parts in fields]
        for index in range(min(_MOST_FIELDS, max(map(len, fields), default=0)))
    }
    if any(map(_ALTERED.search, found.images)):
        columns["original"] = [_ALTERED.sub("", base_name(name)) for name in found.images]
    for title, texts in columns.items():
        groups, named = len(set(texts) - {""}), len(texts) - texts.count("")
        if title in found.labels or not _FEWEST_GROUPS <= groups <= 0.9 * named:
            continue
        known = (list(map(column.get, found.images)) for column in found.labels.values())
        if not any(_same_groups(texts, other) for other in known):
            found.labels[title] = dict(zip(found.images, texts, strict=True))
            found.offered.append(title)


def _same_groups(first: Sequence[Hashable], second: Sequence[Hashable]) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _fields(name: str) -> list[str]:
    fields = re.split(r"[-_.\s()]+", without_suffix(base_name(name)).strip("() "))
    # A lone field such as cat12 is a word and a counter.
    counted = re.fullmatch(r"(\D+)(\d+)", fields[0]) if len(fields) == 1 else None
    return list(counted.groups()) if counted else fields


def _names_people(column: dict[str, str]) -> bool:
    return all(_PERSON.fullmatch(fold(value)) for value in set(column.values()))


def _subdivides(inner: dict[str, str], outer: dict[str, str]) -> bool:
    pairs = {(value, outer.get(name)) for name, value in inner.items()}
    return len(pairs) == len(set(inner.values())) > len(set(outer.values()))


# By the path of a folder of images, the names along it.
Paths = dict[str, list[str]]
_MOST_PARTS = 20


def find_split(found: Annotations) -> None:
    """Fills in each image's part, and the folders that are left to name its classes."""
    folders = {name: name.rpartition("/")[0] for name in found.images}
    paths = {folder: folder.split("/") for folder in set(folders.values()) if folder}
    for depth in range(max(map(len, paths.values()), default=0)):
        level = {folder: path[depth] for folder, path in paths.items() if depth < len(path)}
        parts = _parts(set(level.values()))
        if parts:
            break
    else:
        return
    inner = _without_wrappers({folder: paths[folder][depth + 1 :] for folder in level}, level)
    classes = _classes_in_names(parts)
    for folder, name in level.items():
        paths[folder] = paths[folder][:depth] + classes.get(name, []) + inner[folder]
    for image, folder in folders.items():
        found.folders[image] = paths.get(folder, [])
        name = level.get(folder, "")
        if name in parts:
            found.split[image] = parts[name] if classes else name


def split_by_names(images: Sequence[str]) -> dict[str, str]:
    """Each image's part, if every file name has one, as `train_0001.jpg` does."""
    split, names_part = {}, cache(part_named)
    for name in images:
        words = re.findall("[A-Za-z]+", without_suffix(base_name(name)))
        parts = list(filter(names_part, words))
        if len(parts) != 1:
            return {}
        split[name] = parts[0]
    return split if tested_names(set(split.values())) else {}


def _parts(names: Collection[str]) -> dict[str, str]:
    """The part that each name means, if most of them mean one and together they make a split."""
    if len(names) > _MOST_PARTS:
        return {}
    named = {name: part_named(name) for name in names}
    parts = {name: part for name, part in named.items() if part}
    # Unlike weight_training and blood_test, train_cats and test_cats share the rest of their names.
    shared = len(set(map(beside_part, parts))) < len(parts)
    is_split = shared and 2 * len(parts) >= len(names) and tested_names(set(parts.values()))
    return parts if is_split else {}


def _without_wrappers(paths: Paths, part_of: Mapping[str, str]) -> Paths:
    """Drops a folder that holds all of a part, as in `test/images`, unless it is a class."""
    children: dict[tuple[str, ...], set[str]] = {}
    for folder, path in paths.items():
        for depth, name in enumerate([*path, ""]):
            children.setdefault((part_of[folder], *path[:depth]), set()).add(name)
    classes = {name.casefold() for names in children.values() if len(names) > 1 for name in names}
    inner = {}
    for folder, path in paths.items():
        first = (depth for depth, name in enumerate(path) if name.casefold() in classes)
        inner[folder] = path[next(first, len(path)) :]
    return inner


def _classes_in_names(parts: Mapping[str, str]) -> Paths:
    """For folders such as `train_cats` and `test_cats`, the class that each one names."""
    rest = {
        name: "_".join(word for word in re.split(r"[\W_]+", name) if not part_named(word))
        for name in parts
    }
    by_part = {frozenset(rest[n] for n in parts if parts[n] == part) for part in parts.values()}
    shared = len(by_part) == 1 and len(set(rest.values())) > 1
    return {name: [text] for name, text in rest.items()} if shared else {}


EXPORTED = "Exported by this program."
MASK = "It is the mask of another image."
_EXPORT = re.compile(r"((?:.*/)?(?:faces|boundaries|benchmarks)_)([^/]+)\.([a-z]+)")
# Pictures that are known by their names alone, as when one was exported by itself.
_FIGURE = re.compile(r"filters|scatters|maps?(_\w+)?|\w*errors|by_\w+|sweep|training")
_MASK_WORD = r"(masks?|seg(mentation)?s?|gt|ground.?truths?|labels?|annotations?)"
_MASK = re.compile(rf"(?<![^/]){_MASK_WORD}/|[-_. ]{_MASK_WORD}([-_ ]?\d)?$", re.IGNORECASE)
_IMAGES = re.compile(r"(?<![^/])(image|img)s?/", re.IGNORECASE)
_WITH_REPORT = ("coordinates", "tables", "metric", "report")


def strays_note(names: Collection[str]) -> str:
    shown = listing(sorted(names), 3)
    return f"Skipped {plural(len(names), 'stray file')}: {shown}. {how_to_undo('strays')}"


def exports(files: Files, source: Source) -> set[str]:
    """The files that this program exported into the folder."""
    if not source.corrects("strays"):
        return set()

    def is_ours(start: str, key: str, suffix: str) -> bool:
        if all(f"{start}{key}.{twin}" in files.stamps for twin in ("svg", "pdf")):
            return True
        if suffix in ("png", "gif"):
            return _FIGURE.fullmatch(key) is not None
        return key in _WITH_REPORT and f"{start}report.html" in files.stamps

    matches = filter(None, map(_EXPORT.fullmatch, files.stamps))
    return {match[0] for match in matches if is_ours(*match.groups())} - {source.label_table}


def skip_stray_images(found: Annotations, files: Files) -> None:
    """Skip images marked as bad, masks, and a second copy of the folders inside themselves."""
    bad = {name for name in found.images if name.endswith(".bad")}
    found.skip_strays(bad, "Its name marks it as bad.")
    found.skip_strays(_masks(found.images, files), MASK)
    outer = _outer_folders({name.rpartition("/")[0] for name in found.images})
    copies = set()
    for index, name in enumerate(found.images if outer else ()):
        checkpoint("Looking for copies", index, len(found.images))
        folder, _, base = name.rpartition("/")
        if any(_same_bytes(files, name, f"{other}/{base}") for other in outer.get(folder, ())):
            copies.add(name)
    found.skip_strays(copies, COPY)


def _masks(images: list[str], files: Files) -> set[str]:
    """`1_mask.png` beside `1.png`, or `masks/1.png` beside `images/1.png`, if they are flat."""
    marked = [name for name in images if _MASK.search(without_suffix(name))]
    others = {_IMAGES.sub("", without_suffix(n)) for n in set(images) - set(marked) if marked}
    masks = [name for name in marked if _MASK.sub("", without_suffix(name)) in others]
    with suppress(UserError):
        if masks:
            grey = Photo(files.read(masks[0])).grey()
            areas = sorted(np.add.reduceat(grey.histogram(), range(0, 256, 8)))
            return set(masks) if sum(areas[-4:]) > 0.95 * sum(areas) else set()
    return set()


def _outer_folders(folders: Collection[str]) -> dict[str, list[str]]:
    """For `flowers/flowers/rose`, the folder `flowers/rose`, if that holds images too."""
    outer: dict[str, list[str]] = {}
    for folder in folders:
        parts = folder.split("/")
        for depth in range(len(parts) - 1):
            other = "/".join(parts[:depth] + parts[depth + 1 :])
            if other in folders:
                outer.setdefault(folder, []).append(other)
    return outer


def _same_bytes(files: Files, name: str, other: str) -> bool:
    if other in files.stamps and files.stamps[name][0] == files.stamps[other][0]:
        with suppress(UserError):
            return files.read(name) == files.read(other)
    return False
