"""A pinned setting in words, the same in every workspace."""

from typing import Any

from rnca_gui.settings import Setting
from rnca_gui.settings.text import format_value


def setting_words(declared: Setting, value: Any) -> str:
    first = declared.label.split()[0]
    name = declared.label.replace(first, first.lower(), 1) if first.istitle() else declared.label
    if isinstance(value, bool):
        return f"{name} {'on' if value else 'off'}"
    if declared.percent:
        return f"{name} {100 * value:.3g} %"
    if declared.choices is not None:
        choice = declared.choices[value]
        return choice.lower() if choice.endswith(name) else f"{name} “{choice}”"
    return f"{name} {format_value(value, declared.none) or 'all'}"
