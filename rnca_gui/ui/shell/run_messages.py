"""What a workspace's banner says of a run: its error, its failed methods, and its questions."""

from functools import partial
from typing import TYPE_CHECKING

from rnca_gui.data.dataset import ChoiceNeeded, Question
from rnca_gui.data.source import Source, title_of
from rnca_gui.learners.registry import allow, is_allowed
from rnca_gui.ui.widgets.banner import Offers, explain

if TYPE_CHECKING:
    from rnca_gui.ui.shell.workspace import AnyWorkspace


class RunMessages:
    def __init__(self, workspace: "AnyWorkspace") -> None:
        self._workspace, self._banner = workspace, workspace.banner
        self._failures_shown: set[str] = set()

    def show_error(self, error: Exception) -> None:
        text, needed = explain(error), choice_needed(error)
        offers = self._workspace.offers_for(error)
        if needed is not None and needed.source is not None:
            offers = {"Import choices…": partial(self._choose_for, needed.source), **offers}
            if isinstance(needed, Question):
                text = f"{title_of(needed.source)}: {needed.text}"
        self._banner.say(text, offers, error=not isinstance(needed, Question))

    def show_failures(self, failures: tuple[str, ...]) -> None:
        """Say once that an added method failed, since the notes may be scrolled out of sight."""
        new = [why for why in failures if why not in self._failures_shown]
        if new and all(map(is_allowed, self._workspace.spec.method)):
            self._failures_shown.update(new)
            self._banner.say("\n".join(new))

    def ask_permission(self) -> None:
        """For added methods that came from a file. Until the user agrees, the rest runs alone."""
        workspace = self._workspace
        keys = [key for key in workspace.spec.method if not is_allowed(key)]
        if not keys:
            return

        def agree() -> None:
            allow(keys)
            # The last results say that it was not allowed, which is no longer news.
            self._failures_shown.update(workspace.snapshot.failures if workspace.snapshot else ())
            workspace.run()

        def remove() -> None:
            workspace.change(method=tuple(filter(is_allowed, workspace.spec.method)))

        question = (
            f"These settings name Python code: {', '.join(keys)}. Run it only if you trust it."
        )
        offers: Offers = {"Run it": agree, "Remove it": remove}
        self._banner.say(question, offers, error=False)

    def _choose_for(self, source: Source) -> None:
        # The message still holds if the dialog is cancelled.
        self._banner.show()
        self._workspace.import_again(source)


def choice_needed(error: BaseException | None) -> ChoiceNeeded | None:
    while error is not None and not isinstance(error, ChoiceNeeded):
        error = error.__cause__
    return error
