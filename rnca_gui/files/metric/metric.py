"""A learned metric that places and classifies new samples."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.labels import plural
from rnca_gui.data.task import Preprocessing
from rnca_gui.data.unlabelled.input_format import InputFormat, input_format
from rnca_gui.errors import UserError

if TYPE_CHECKING:
    from rnca_gui.methods.voting import Vote
    from rnca_gui.studies.faces.snapshot import FacesSnapshot


@dataclass(frozen=True, eq=False, repr=False)
class Metric:
    """RNCA at one λ, with its preprocessing, its training samples and its vote.

    It comes from `load_metric`, or from the window that `explore` opened.

    Attributes
    ----------
    matrix : ndarray of shape (n_components, n_features)
        The learned matrix.
    classes : ndarray of shape (n_classes,)
        The names of the classes, in the order of `predict_proba`'s columns.
    train_points : ndarray of shape (n_samples, n_components)
        The coordinates of the training samples.
    train_labels : ndarray of shape (n_samples,)
        Their classes, as indices into `classes`.
    lam : float
        The strength of the penalty.
    n_neighbors : int
        How many neighbours vote, if the vote is hard.
    vote : {"hard", "soft"}
        Whether the nearest training samples vote, or all of them by their distance.
    balanced_vote : bool
        Whether a vote is weighed by how rare its class is.
    """

    matrix: Floats
    classes: Array
    train_points: Floats
    train_labels: Ints
    lam: float
    n_neighbors: int
    vote: str
    balanced_vote: bool
    prior: str
    finished: bool
    label: str
    protocol: str
    preprocessing: Preprocessing
    mean: Floats
    input: InputFormat
    # `matrix` and `train_points` before they were turned for display; see `Fit.unturned`.
    vote_matrix: Floats
    vote_points: Floats
    # What its file lacked.
    file_warnings: tuple[Finding, ...] = ()

    @classmethod
    def from_snapshot(cls, snapshot: "FacesSnapshot") -> "Metric":
        """RNCA at the snapshot's current λ."""
        fit, task, spec = snapshot.rnca, snapshot.task, snapshot.spec
        if (shown := fit.projection) is None:
            raise UserError("RNCA has not begun to train, so there is no matrix yet.")
        voted = fit.unturned or shown
        return cls(
            matrix=shown.filters,
            classes=np.array(task.training_classes, str),
            train_points=shown.train,
            train_labels=task.train.y,
            lam=float(fit.lam),
            n_neighbors=spec.n_neighbors,
            vote=spec.vote,
            balanced_vote=spec.balanced_vote,
            prior=spec.prior,
            finished=fit.done,
            label=task.label,
            protocol=spec.protocol,
            preprocessing=task.preprocessing,
            mean=snapshot.mean,
            input=input_format(task.train.dataset, spec.alignment),
            vote_matrix=voted.filters,
            vote_points=voted.train,
        )

    def transform(self, X: Any, *, eyes: Any = None) -> Floats:
        """Place samples in the learned space.

        Parameters
        ----------
        X : array-like, data frame, path, or list of paths
            Rows of features; images, as an array or a list; a data frame or a mapping of columns,
            which are matched by name; the paths of photos; or one path of anything that
            `rnca apply` reads.
        eyes : array-like of shape (n_samples, 4), default=None
            Each image's left x, left y, right x and right y, in pixels; NaN where unknown. By
            default they come from a table beside the photos, or from the eye finder.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The coordinates, as in the window's scatter.

        Raises
        ------
        ValueError
            If any sample cannot be read, or does not fit the metric.

        Warns
        -----
        UserWarning
            If a sample could not be prepared as the training samples were.
        """
        return self.coordinates(self._features(X, eyes))

    def predict(self, X: Any, *, eyes: Any = None) -> Array:
        """Classify samples by the vote of the training samples.

        Parameters
        ----------
        X, eyes
            As for `transform`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The name of each sample's class.
        """
        return self.classes[self.class_codes(self._features(X, eyes))]

    def predict_proba(self, X: Any, *, eyes: Any = None) -> Floats:
        """Each class's share of the vote.

        Parameters
        ----------
        X, eyes
            As for `transform`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes`. Each row adds up to 1.
        """
        features = self._features(X, eyes)
        if self._collapsed:
            return np.tile(self._frequencies, (len(features), 1))
        return self._vote.probabilities(*self._ballot(features))

    def coordinates(self, features: Floats) -> Floats:
        """For preprocessed samples, as are `class_codes` and `top_shares`."""
        return self._placed(features, self.matrix)

    def class_codes(self, features: Floats) -> Ints:
        if self._collapsed:
            return np.full(len(features), self._frequencies.argmax())
        return self._vote.predict(*self._ballot(features))

    def top_shares(self, features: Floats) -> Floats:
        if self._collapsed:
            return np.full(len(features), self._frequencies.max())
        return self._vote.top_share(*self._ballot(features))

    def cautions(self) -> list[Finding]:
        """What holds for every prediction of this metric."""
        found = {}
        if not self.finished:
            found["unfinished"] = "The metric was taken before its training ended."
        if self._collapsed:
            found["collapsed"] = (
                "λ is so large that the matrix is zero: every sample gets the commonest class."
            )
        if self.protocol == "unseen":
            found["unseen_classes"] = (
                "The study was tested on people never seen, but a prediction can only be one of "
                "the training classes. To match other people, compare their coordinates."
            )
        elif self.protocol != "train":
            found["protocol"] = (
                "The study scored its test samples by each other's labels. New samples have none, "
                "so the training samples vote on them, and the study's test error does not apply."
            )
        return [*self.file_warnings, *(Finding(kind, (), text) for kind, text in found.items())]

    @property
    def vote_words(self) -> str:
        vote = "soft" if self.vote == "soft" else f"{self.n_neighbors}-NN"
        return f"balanced {vote} vote" if self.balanced_vote else f"{vote} vote"

    def __repr__(self) -> str:
        components, features = self.matrix.shape
        return (
            f"<Metric: λ = {self.lam:g}, {plural(features, 'feature')} to {components}, "
            f"{len(self.classes)} classes, {self.vote_words}>"
        )

    @property
    def _collapsed(self) -> bool:
        return not self.vote_points.any()

    @property
    def _frequencies(self) -> Floats:
        return np.bincount(self.train_labels, minlength=len(self.classes)) / len(self.train_labels)

    @property
    def _vote(self) -> "Vote":
        from rnca_gui.methods.voting import Vote

        return Vote(self.n_neighbors, self.balanced_vote, self.vote == "soft")

    def _ballot(self, features: Floats) -> tuple[Floats, Ints, Floats, int]:
        queries = self._placed(features, self.vote_matrix)
        return self.vote_points, self.train_labels, queries, len(self.classes)

    def _placed(self, features: Floats, matrix: Floats) -> Floats:
        placed: Floats = features @ matrix.T - (matrix @ self.mean).astype(np.float32)
        return placed

    def _features(self, X: Any, eyes: Any) -> Floats:
        from rnca_gui.data.unlabelled.reading import read_object

        samples = read_object(X, self.input, eyes)
        if samples.unread:
            row, count = min(samples.unread), len(samples.unread)
            others = f" {plural(count, 'sample')} could not be read." if count > 1 else ""
            raise UserError(f"{samples.names[row]}: {samples.unread[row]}{others}")
        for finding in samples.all_warnings():
            warnings.warn(finding.message, stacklevel=3)
        return self.preprocessing.apply(samples.values)
