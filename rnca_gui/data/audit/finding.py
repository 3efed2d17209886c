"""What the audit reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rnca_gui.data.source import Source
from rnca_gui.settings import SpecT


@dataclass(frozen=True)
class Mend:
    """A change of settings that removes a finding."""

    # What a button says, and the same change as flags.
    title: str
    flags: str
    # New values for settings of `source`, or of the workspace if that is None.
    changes: Mapping[str, Any]
    source: Source | None = None
    # Whether the audit has measured a leak that this ends. If not, only the user can judge.
    is_certain: bool = False

    def applied(self, spec: SpecT) -> SpecT:
        """A workspace's settings with this change. Pins stay as they were."""
        source = self.source
        if source is None:
            return spec.replace(**self.changes)

        def mended(value: object) -> object:
            if isinstance(value, tuple):
                return tuple(map(mended, value))
            if isinstance(value, Source) and _can_become(value, source):
                return value.replace(**self.changes)
            return value

        return spec.replace(**{name: mended(value) for name, value in vars(spec).items()})


def _can_become(asked: Source, read: Source) -> bool:
    """Whether they differ only in what `asked` leaves to be guessed."""
    choices = vars(asked).items()
    return all(value in (None, "auto", (), getattr(read, name)) for name, value in choices)


@dataclass(frozen=True)
class Finding:
    # The name of the check.
    kind: str
    columns: tuple[str, ...]
    # What was found, and what it does to the errors.
    text: str
    mend: Mend | None = None

    @property
    def message(self) -> str:
        """The text and its mend, for where there is no button."""
        mend = self.mend
        return self.text if mend is None else f"{self.text} {mend.title}: {mend.flags}"

    def to_plain(self) -> dict[str, Any]:
        return {"kind": self.kind, "columns": list(self.columns), "message": self.message}
