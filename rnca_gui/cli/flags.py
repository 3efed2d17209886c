"""Command-line flags, generated from the declared settings of a Spec."""

import argparse
from collections.abc import Collection, Iterator
from typing import Any

from rnca_gui.errors import UserError
from rnca_gui.settings import Setting, Spec, SpecT, settings_of, types_of
from rnca_gui.settings.text import format_value, parse_value, without_none


def flag_name(name: str, prefix: str = "") -> str:
    """`foo_bar` is `--foo-bar`, or `--test-foo-bar` with the prefix `test`."""
    return "--" + _destination(name, prefix).replace("_", "-")


def add_flags(
    parser: "argparse._ActionsContainer",
    spec_type: type[Spec],
    prefix: str = "",
    only: Collection[str] | None = None,
) -> None:
    """Add a flag for each setting. Flags that are not given are absent from the namespace."""
    defaults = spec_type()
    for name, declared in settings_of(spec_type).items():
        if declared.flag == "none" or (only is not None and name not in only):
            continue
        kind, _ = without_none(types_of(spec_type)[name])
        text = _help(declared, getattr(defaults, name), prefix and flag_name(name))
        options: dict[str, Any] = {"default": argparse.SUPPRESS, "help": text}
        if declared.flag == "positional":
            parser.add_argument(name, nargs="?", metavar=name.upper(), **options)
        elif declared.flag == "repeated":
            parser.add_argument(flag_name(name), action="append", metavar="MODULE:NAME", **options)
        elif kind is bool:
            action = argparse.BooleanOptionalAction
            parser.add_argument(flag_name(name, prefix), action=action, **options)
        else:
            metavar = {int: "N", float: "X", str: "NAME"}.get(kind, "A,B")
            metavar = "FILE" if name == "features" else metavar
            parser.add_argument(flag_name(name, prefix), metavar=metavar, **options)


def values_from_flags(
    spec_type: type[Spec], arguments: argparse.Namespace, prefix: str = ""
) -> dict[str, Any]:
    """The settings that were given."""
    values = {}
    for name, declared in settings_of(spec_type).items():
        given = getattr(arguments, _destination(name, prefix), None)
        if declared.flag == "none" or given is None:
            continue
        if isinstance(given, list):
            given = ",".join(given)
        try:
            values[name] = (
                parse_value(given, types_of(spec_type)[name], declared.none)
                if isinstance(given, str)
                else given
            )
        except UserError as error:
            raise UserError(f"{flag_name(name, prefix)}: {error}") from error
    return values


def spec_from_flags(
    spec_type: type[SpecT], arguments: argparse.Namespace, prefix: str = "", **fixed: Any
) -> SpecT:
    return spec_type(**values_from_flags(spec_type, arguments, prefix), **fixed)


def flags_for(spec: Spec, defaults: Spec, prefix: str = "") -> Iterator[str]:
    """The flags that turn `defaults` into `spec`, as far as flags can."""
    for name, declared in settings_of(type(spec)).items():
        value, flag = getattr(spec, name), flag_name(name, prefix)
        if declared.flag not in ("option", "repeated") or value == getattr(defaults, name):
            continue
        if isinstance(value, bool):
            yield flag if value else flag.replace("--", "--no-", 1)
            continue
        text = format_value(value, declared.none)
        text = text.replace(", ", ",") if isinstance(value, tuple) else text
        exact = parse_value(text, types_of(type(spec))[name], declared.none) == value
        if exact and text.isprintable() and text not in ("", "--"):
            yield from option(flag, text)


def option(flag: str, text: str) -> list[str]:
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _destination(name: str, prefix: str) -> str:
    return f"{prefix.strip('-_')}_{name}" if prefix else name


def _help(declared: Setting, default: object, same_as: str) -> str:
    if same_as:
        return f"As {same_as}."
    choices = f" One of: {', '.join(declared.choices)}." if declared.choices else ""
    shown = format_value(default, declared.none) or "none"
    return f"{declared.help}{choices} Default: {shown}.".replace("%", "%%")
