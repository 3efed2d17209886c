"""Settings as a file holds them. They are not yet validated, so any value may have any type."""

from typing import Any

from rnca_gui.paths import SAMPLE_PREFIX

Plain = dict[str, Any]
SPLIT_CHOICES = ("own_split", "group_copies")


def is_own_data(source: object) -> bool:
    path = source.get("path") if isinstance(source, dict) else source
    return isinstance(path, str) and not path.startswith(SAMPLE_PREFIX)


def upgrade_source(source: Plain, default_reading: int) -> int:
    """Write out the choices that its release had no setting for. Returns its reading."""
    for name in SPLIT_CHOICES:
        if is_own_data(source):
            source.setdefault(name, False)
        elif source.get(name) is False:
            # In the samples, automatic means off.
            del source[name]
    if source.pop("reading", default_reading) != 1:
        return 2
    without = source.get("without", [])
    if isinstance(without, list) and not source.get("group_copies"):
        source["without"] = [*without, *(n for n in ("copies", "row-order") if n not in without)]
    return 1


def keep_svm_untuned(settings: Plain, cost: object = None) -> None:
    """To set C, or to put it on the slider, left the SVM's width untuned.

    `cost` is the C that a lesson's steps share.
    """
    for each in (settings, *tables_in(settings.get("pins"))):
        if "tune_svm_width" in each:
            continue
        if each.get("svm_c") not in (None, "auto"):
            each["tune_svm_width"] = False
        elif each.get("regulariser") == "svm":
            each.update(tune_svm_width=False, svm_c=1.0 if cost in (None, "auto") else cost)


def tables_with(key: str, value: object) -> list[Plain]:
    """The dictionaries, at any depth, that have this key."""
    found, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict) and key in value and not isinstance(value[key], dict):
            found.append(value)
        else:
            waiting += value.values() if isinstance(value, dict) else listed(value)
    return found


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def tables_in(value: object) -> list[Plain]:
    """The dictionaries in a list, or the dictionary itself."""
    return [each for each in (value, *listed(value)) if isinstance(each, dict)]
