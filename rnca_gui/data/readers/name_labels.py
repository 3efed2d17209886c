"""Labels from the names of folders, and from the fields of file names."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from rnca_gui.data.labels import fold, listing, name_fields, plural
from rnca_gui.data.own_split import tested_names
from rnca_gui.data.readers.annotations import Annotations, base_name
from rnca_gui.data.readers.images import without_suffix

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


def label_by_fields(found: Annotations) -> None:
    """`anna_smiling_01.png` has three fields. One that no two files share is no label."""
    fields = {name: _fields(name) for name in found.images}
    # The names of test images often leave the class out.
    tested = tested_names(set(found.split.values()))
    trained = (parts for name, parts in fields.items() if found.split.get(name) not in tested)
    count = Counter(map(len, trained)).most_common(1)[0][0]
    regular = {name: parts for name, parts in fields.items() if len(parts) == count}
    columns = {index: {n: parts[index] for n, parts in regular.items()} for index in range(count)}
    columns = {i: c for i, c in columns.items() if 1 < len(set(c.values())) < len(c)}
    if columns and (odd := [name for name in fields if name not in regular]):
        found.notes.append(
            f"Without labels from the name, which does not have {plural(count, 'field')}: "
            f"{listing(odd, 3)}."
        )
    for index, column in columns.items():
        is_subject = _names_people(column) and "subject" not in found.labels
        found.labels["subject" if is_subject else f"field {index + 1}"] = column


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
