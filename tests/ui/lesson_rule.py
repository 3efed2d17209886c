"""A rule that the random driver checks: nothing in a lesson reaches the user's study."""

from rnca_gui.files.study import revision_of
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.places import absolute
from rnca_gui.ui.documents.documents import Documents


class LessonRule:
    """It follows the document that was on screen when a lesson began, until that is closed."""

    def __init__(self, window):
        self._documents = Documents.of(window)
        self._session = self._documents.session
        self.lessons, self.returns = 0, 0
        self._before = self._now()
        self._waiting = []

    def check(self):
        """Call it before each action."""
        session, (document, _, _) = self._session, self._before
        if self._documents.lesson is not None:
            assert session.document.path is None, "a lesson has a file to be saved to"
        if document is not session.document and document in session.documents:
            self._waiting.append(self._before)
            self.lessons += 1
        for waiting, specs, revision in self._waiting:
            if waiting is session.document:
                assert session.specs == specs, "a study came back from a lesson changed"
                self.returns += 1
            if waiting.path is not None and revision_of(waiting.path) != revision:
                own = session.settings(waiting).with_data(absolute)
                saved = read_study(waiting.path)
                assert waiting.study.specs == specs, "a study changed behind a lesson"
                assert without_data(saved) == without_data(own), "a lesson reached a user's file"
        behind = session.documents[:-1]
        self._waiting = [each for each in self._waiting if each[0] in behind]
        self._before = self._now()

    def _now(self):
        document = self._session.document
        return document, self._session.specs, document.path and revision_of(document.path)


def without_data(study):
    """Embedding changes the user's own Sources, so only whether one is a sample is compared."""
    return study.with_sources(
        lambda each: each if each.path.startswith("sample:") else type(each)("own")
    ).specs
