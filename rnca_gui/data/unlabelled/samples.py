"""What reading new samples gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rnca_gui.arrays import Array
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import listing, plural


@dataclass(eq=False)
class NewSamples:
    """In the input's order."""

    names: list[str]
    # (n, m), as in the training set's `Dataset.values`.
    values: Array
    # By position, why a sample could not be read. Its row of `values` means nothing.
    unread: dict[int, str] = field(default_factory=dict)
    # By position, the kinds of the warnings about a sample.
    flags: dict[int, list[str]] = field(default_factory=dict)
    warnings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Files, lines and arrays that are no samples.
    skipped: list[Skipped] = field(default_factory=list)

    def flag(
        self, kind: str, rows: Sequence[int], noun: str, text: str, columns: Sequence[str] = ()
    ) -> None:
        """Warn about some samples, if there are any."""
        for row in rows:
            self.flags.setdefault(row, []).append(kind)
        if rows:
            names = _listed([self.names[row] for row in rows], 3)
            self.warnings.append(
                Finding(kind, tuple(columns), f"{plural(len(rows), noun)} ({names}): {text}")
            )

    @property
    def unreadable(self) -> list[Skipped]:
        return [Skipped(self.names[row], self.unread[row]) for row in sorted(self.unread)]

    def all_warnings(self) -> list[Finding]:
        """With one for the samples that could not be read, and one for what was skipped."""
        unread, found = self.unreadable, list(self.warnings)
        for kind, entries, words in (
            ("unreadable", unread, f"No result for {plural(len(unread), 'sample')}"),
            ("skipped", self.skipped, f"Skipped {plural(len(self.skipped), 'item')}"),
        ):
            if entries:
                names = _listed([entry.name for entry in entries], 5)
                first = f"{entries[0].name}: " if len(entries) > 1 else ""
                found.append(Finding(kind, (), f"{words} ({names}). {first}{entries[0].reason}"))
        return found


def _listed(names: Sequence[str], most: int) -> str:
    """Of a long path, the end says most."""
    return listing((name if len(name) <= 40 else f"…{name[-39:]}" for name in names), most)
