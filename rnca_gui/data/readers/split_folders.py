"""Folders such as `train` and `test`, which name parts of a split and not classes."""

import re
from collections.abc import Collection, Mapping

from rnca_gui.data.own_split import beside_part, part_named, tested_names
from rnca_gui.data.readers.annotations import Annotations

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


def _parts(names: Collection[str]) -> dict[str, str]:
    """The part that each name means, if most of them mean one and together they make a split."""
    if len(names) > _MOST_PARTS:
        return {}
    parts = {name: part for name in names if (part := part_named(name))}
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
