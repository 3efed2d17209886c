"""Collects the mistakes of a lesson file, so that they are reported together."""

from collections.abc import Iterator
from contextlib import contextmanager

from rnca_gui.errors import UserError

# In place of a step's number.
WHOLE_FILE = 0


class LessonError(UserError):
    """Each line names the file, the step and the cause."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__("\n".join(lines))
        self.lines = lines


class Mistakes:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._found: list[tuple[int, str]] = []

    def add(self, step: int, cause: str) -> None:
        if (step, cause) not in self._found:
            self._found.append((step, cause))

    @contextmanager
    def noted(self, step: int) -> Iterator[None]:
        """Note a UserError, and go on after the block."""
        try:
            yield
        except UserError as error:
            self.add(step, str(error))

    def raise_any(self) -> None:
        lines = [
            f"{self._file_name}{f', step {step}' if step else ''}: {cause}"
            for step, cause in sorted(self._found, key=lambda each: each[0])
        ]
        if lines:
            raise LessonError(lines)
