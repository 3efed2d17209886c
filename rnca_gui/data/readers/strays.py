"""Files that lie among the data and are no part of it."""

import re
from collections.abc import Collection
from contextlib import suppress

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.labels import listing, plural
from rnca_gui.data.readers.annotations import COPY, Annotations
from rnca_gui.data.readers.files import Files
from rnca_gui.data.source import Source, how_to_undo
from rnca_gui.errors import UserError

EXPORTED = "Exported by this program."
_EXPORT = re.compile(r"((?:.*/)?(?:faces|boundaries|benchmarks)_)([^/]+)\.([a-z]+)")
# Pictures that are known by their names alone, as when one was exported by itself.
_FIGURE = re.compile(r"filters|scatters|maps?(_\w+)?|\w*errors|by_\w+|sweep|training")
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
    """Skip images that are marked as bad, and a second copy of the folders inside themselves."""
    bad = {name for name in found.images if name.endswith(".bad")}
    found.skip_strays(bad, "Its name marks it as bad.")
    outer = _outer_folders({name.rpartition("/")[0] for name in found.images})
    copies = set()
    for index, name in enumerate(found.images if outer else ()):
        checkpoint("Looking for copies", index, len(found.images))
        folder, _, base = name.rpartition("/")
        if any(_same(files, name, f"{other}/{base}") for other in outer.get(folder, ())):
            copies.add(name)
    found.skip_strays(copies, COPY)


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


def _same(files: Files, name: str, other: str) -> bool:
    if other in files.stamps and files.stamps[name][0] == files.stamps[other][0]:
        with suppress(UserError):
            return files.read(name) == files.read(other)
    return False
