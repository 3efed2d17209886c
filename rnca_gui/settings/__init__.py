"""Declares each setting once. Controls, flags, validation and saved files derive from it."""

import dataclasses
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, Self, TypeVar, get_type_hints

import msgspec

from rnca_gui.errors import UserError

T = TypeVar("T")
SpecT = TypeVar("SpecT", bound="Spec")


class UnknownSetting(UserError):
    """A mistyped name, or one from a later version of the program."""


@dataclass(frozen=True)
class Setting:
    """The label, limits and presentation of one field of a Spec."""

    label: str
    help: str
    # The side panel's section. None: the workspace places the control itself, or has none.
    group: str | None = None
    folded: bool = False
    # The limits hold for a number, or for each number of a tuple.
    low: float | None = None
    high: float | None = None
    log: bool = False
    slider: bool = False
    percent: bool = False
    # Value → the words shown for it.
    choices: Mapping[str, str] | None = None
    # What the value None stands for, such as "auto".
    none: str = "auto"
    flag: Literal["option", "repeated", "positional", "none"] = "option"

    def check(self, value: object) -> None:
        """Raise UserError unless the value lies within this setting's limits."""
        if isinstance(value, tuple):
            for item in value:
                self.check(item)
        elif isinstance(value, str):
            if self.choices is not None and value not in self.choices:
                raise UserError(
                    f"{self.label} cannot be {value!r}. Choose from: {', '.join(self.choices)}."
                )
        elif isinstance(value, int | float) and not isinstance(value, bool):
            if isinstance(value, float) and not math.isfinite(value):
                raise UserError(f"{self.label} must be a finite number, not {value}.")
            if self.low is not None and value < self.low:
                raise UserError(f"{self.label} must be at least {self.low:,.10g}, not {value}.")
            if self.high is not None and value > self.high:
                raise UserError(f"{self.label} must be at most {self.high:,.10g}, not {value}.")


class Titles(Mapping[str, str]):
    """A live view of a registry's titles, for use as a setting's choices."""

    def __init__(self, registry: Mapping[str, Any]) -> None:
        self._registry = registry

    def __getitem__(self, key: str) -> str:
        return str(self._registry[key].title)

    def __iter__(self) -> Iterator[str]:
        return iter(self._registry)

    def __len__(self) -> int:
        return len(self._registry)


def setting(default: T, label: str, help: str, **options: Any) -> T:
    """Declare a field of a Spec. The options are the fields of `Setting`."""
    return field(default=default, metadata={"setting": Setting(label, help, **options)})


def setting_from(owner: "type[Spec]", name: str, **options: Any) -> Any:
    """Declare a field that another Spec has declared, with some options changed."""
    declared = dataclasses.replace(settings_of(owner)[name], **options)
    return field(default=getattr(owner, name), metadata={"setting": declared})


@dataclass(frozen=True)
class Spec:
    """Frozen, hashable settings: numbers, text, tuples and other Specs."""

    def __post_init__(self) -> None:
        for name, declared in settings_of(type(self)).items():
            declared.check(getattr(self, name))

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def to_plain(self) -> dict[str, Any]:
        """The settings as JSON values."""
        plain: dict[str, Any] = json.loads(json.dumps(dataclasses.asdict(self)))
        return plain

    @classmethod
    def from_plain(cls, plain: object) -> Self:
        """Read JSON values. An absent setting takes its default; an unknown one is refused."""
        try:
            spec = msgspec.convert(plain, cls)
        except (msgspec.ValidationError, RecursionError, UnicodeError) as error:
            raise UserError(f"A setting has a wrong value: {error}") from error
        if unknown := sorted(set(_unread(plain, spec))):
            raise UnknownSetting(f"Unknown setting: {', '.join(unknown)}.")
        return spec


def _unread(plain: object, made: object) -> Iterator[str]:
    """The keys, at any depth, that were not used in building the Spec."""
    if isinstance(plain, dict):
        for name, value in plain.items():
            yield from _unread(value, vars(made)[name]) if name in vars(made) else [str(name)]
    elif isinstance(plain, list | tuple) and isinstance(made, tuple):
        for value, item in zip(plain, made, strict=True):
            yield from _unread(value, item)


def settings_of(spec_type: type) -> Mapping[str, Setting]:
    """The declared settings of a Spec class, in order. Keyword-only ones come last."""
    entries = sorted(dataclasses.fields(spec_type), key=lambda entry: bool(entry.kw_only))
    return {entry.name: entry.metadata["setting"] for entry in entries if entry.metadata}


def types_of(spec_type: type) -> Mapping[str, Any]:
    """The annotation of each field of a Spec class."""
    return _type_hints(spec_type)


_type_hints = cache(get_type_hints)
