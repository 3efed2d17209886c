"""Setting values as people type and read them, in a flag or in a box."""

import math
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from rnca_gui.errors import UserError
from rnca_gui.settings import Setting


def without_none(annotation: Any) -> tuple[Any, bool]:
    """Split `X | None` into X and whether None is allowed."""
    if get_origin(annotation) in (Union, UnionType) and NoneType in get_args(annotation):
        return next(kind for kind in get_args(annotation) if kind is not NoneType), True
    return annotation, False


def parse_number(text: str) -> float:
    """Read `0.5`, `0,5`, `1e-3`, `1/3` or `3^2`."""
    cleaned = text.strip().replace("−", "-").replace(",", ".")
    try:
        if "/" in cleaned:
            top, bottom = cleaned.split("/")
            number = float(top) / float(bottom)
        elif "^" in cleaned:
            base, power = cleaned.split("^")
            number = math.pow(float(base), float(power))
        else:
            number = float(cleaned)
    except (ValueError, ArithmeticError):
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f"{text!r} is not a number. Type one such as 9, 0.5, 1/3 or 1e-3.")
    return number


def format_number(number: float) -> str:
    """A short form for reading, such as `1/3`, `243` or `1e-5`."""
    for denominator in (3, 9, 27, 81, 243, 729):
        if number == 1 / denominator:
            return f"1/{denominator}"
    if 1e3 <= abs(number) < 1e6:
        return f"{number:.0f}"
    text = f"{number:.2e}" if 0 < abs(number) < 1e-3 else f"{number:.3g}"
    mantissa, _, exponent = text.partition("e")
    return f"{float(mantissa):g}e{int(exponent)}" if exponent else text


def parse_value(text: str, annotation: Any, none: str = "auto") -> Any:
    """Read a value of the annotated type. The items of a tuple are split by commas."""
    kind, optional = without_none(annotation)
    if optional and text.strip().lower() in ("", none.lower()):
        return None
    if get_origin(kind) is tuple:
        kinds = get_args(kind)
        separated = text if kinds[0] is str else text.replace(";", ",").replace(" ", ",")
        items = [item.strip() for item in separated.split(",") if item.strip()]
        if kinds[-1] is not Ellipsis and len(items) != len(kinds):
            raise UserError(f"{text!r} should be {len(kinds)} values, split by commas.")
        return tuple(parse_value(item, kinds[0]) for item in items)
    if kind is int:
        try:
            return int(text)
        except ValueError:
            raise UserError(f"{text!r} is not a whole number.") from None
    return parse_number(text) if kind is float else text


def format_value(value: object, none: str = "auto") -> str:
    """Text from which `parse_value` gives exactly this value again."""
    if value is None:
        return none
    if isinstance(value, tuple):
        return ", ".join(map(format_value, value))
    if isinstance(value, float):
        short = format_number(value)
        return short if "/" in short or float(short) == value else repr(value)
    return str(value)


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
