"""A learned metric, and its use on new samples."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rnca_gui.arrays import Array, Floats, Ints
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import MISSING
from rnca_gui.data.encoding.encoded import Encoded
from rnca_gui.data.input_format import InputFormat
from rnca_gui.data.labels import (
    as_labels,
    as_written,
    find_name,
    first_named,
    listing,
    path_listing,
    plural,
    require_name,
)
from rnca_gui.data.task import Preprocessing
from rnca_gui.data.unlike import UNLIKE, TrainingRange, by_cause
from rnca_gui.errors import UserError

if TYPE_CHECKING:
    from rnca_gui.methods.voting import Vote

# How many samples of a gallery an answer lists.
NEAREST = 3


@dataclass(frozen=True)
class HeldOut:
    """The test error of a fit that was made as the metric was, but on the training part alone."""

    kind: Literal["balanced_error"]
    error: float
    # Its 95 % interval.
    low: float
    high: float
    # Of that fit.
    lam: float
    n_train: int
    n_test: int
    # Whether each test sample was given the class of the nearest other test sample.
    unseen: bool = False
    # The metric's classes that the test set lacks.
    absent: tuple[str, ...] = ()

    @property
    def words(self) -> str:
        words = (
            f"Held-out balanced error: {100 * self.error:.1f} % (95 % interval "
            f"{100 * self.low:.1f} to {100 * self.high:.1f}), from training on {self.n_train:,} "
            f"samples and testing on {self.n_test:,}."
        )
        if self.unseen:
            words += (
                " It is that of the nearest sample among people never seen, and ignores the match "
                "threshold."
            )
        if self.absent:
            words += f" It leaves out {listing(self.absent)}, of which the test set has no sample."
        return words


@dataclass(frozen=True, eq=False, repr=False)
class Metric:
    """RNCA at one λ, with its preprocessing, its training samples and its vote.

    It comes from `load_metric`, or from the window that `explore` opened.

    Attributes
    ----------
    matrix : ndarray of shape (n_components, n_features)
        The learned matrix.
    classes : ndarray of shape (n_classes,)
        The names of the classes, as text, in the order of `predict_proba`'s columns.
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
    final : bool
        Whether it was refitted on all the labelled data, the test samples included.
    held_out : HeldOut or None
        The test `error` of the same training without the test samples, with its `kind` and its
        interval `low` to `high`.
    threshold : float or None
        For unseen classes, the distance up to which a sample matches its nearest in the gallery.
        The gallery is the training samples, unless `with_gallery` gave another, and the
        threshold suits its size.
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
    # The warnings of its study, and what its file lacked.
    file_warnings: tuple[Finding, ...] = ()
    training_range: TrainingRange | None = None
    # The column that named the training samples' subjects, and the class that counts as positive.
    subject: str = ""
    positive: str = ""
    final: bool = False
    held_out: HeldOut | None = None
    # Entry (i, j) is the threshold for a gallery with 2^i samples of each class, and 2^j in all.
    thresholds: Floats | None = None
    # Of the gallery's samples. Empty unless the metric is for unseen classes.
    train_names: tuple[str, ...] = ()
    # How many samples of a given gallery have no label.
    unlabelled: int = 0

    def transform(self, X: Any, *, eyes: Any = None, allow_unlike: bool = False) -> Floats:
        """Place samples in the learned space.

        Parameters
        ----------
        X : array-like, data frame, path, or list of paths
            Rows of features; images, as an array or a list; a data frame or a mapping of columns,
            which are matched by name; the paths of photos; or one path of anything that
            `rnca apply` reads. One row or one image counts as one sample.
        eyes : array-like of shape (n_samples, 4), default=None
            Each image's left x, left y, right x and right y, in pixels; NaN where unknown. By
            default they come from a table beside the photos, or from the eye finder.
        allow_unlike : bool, default=False
            Whether a sample that is unlike anything in training gives a warning, and not an error.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The coordinates, as in the window's scatter.

        Raises
        ------
        ValueError
            If any sample cannot be read, does not fit the metric, or is unlike anything in
            training: in other units, say, or blank.

        Warns
        -----
        UserWarning
            If a sample could not be prepared as the training samples were.
        """
        return self.coordinates(self._features(X, eyes, allow_unlike))

    def predict(self, X: Any, *, eyes: Any = None, allow_unlike: bool = False) -> Array:
        """Classify samples by the vote of the training samples.

        Parameters
        ----------
        X, eyes, allow_unlike
            As for `transform`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The name of each sample's class, as text even if the labels were numbers: compare
            integer labels with `predict(X).astype(int)`. With a `threshold`, it is that of the
            nearest sample in the gallery, or empty if that is too far to match.
        """
        codes = self.class_codes(self._features(X, eyes, allow_unlike))
        return np.where(codes == MISSING, "", self.classes[codes])

    def nearest(
        self, X: Any, *, eyes: Any = None, allow_unlike: bool = False
    ) -> tuple[Array, Floats]:
        """The nearest samples of the gallery, for a metric of unseen classes.

        Parameters
        ----------
        X, eyes, allow_unlike
            As for `transform`.

        Returns
        -------
        names, distances : ndarray of shape (n_samples, 3)
            The nearest first. A smaller gallery gives fewer.
        """
        self._require_gallery()
        rows, distances = self.nearest_rows(self._features(X, eyes, allow_unlike))
        return np.array(self.train_names)[rows], distances

    def with_gallery(
        self, X: Any, *, label: str | None = None, eyes: Any = None, allow_unlike: bool = False
    ) -> "Metric":
        """This metric of unseen classes, with other samples to match against.

        Parameters
        ----------
        X, eyes, allow_unlike
            As for `transform`. A sample without a label is a class of its own.
        label : str, default=None
            The column of the samples' classes, if it is not named as in training.

        Returns
        -------
        Metric
        """
        self._require_gallery()
        gallery = self._samples(X, eyes, allow_unlike)
        if label is not None:
            require_name(label, gallery.labels, "label")
        return self.among(gallery, {}, label)

    def predict_proba(self, X: Any, *, eyes: Any = None, allow_unlike: bool = False) -> Floats:
        """Each class's share of the vote.

        Parameters
        ----------
        X, eyes, allow_unlike
            As for `transform`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes`. Each row adds up to 1.

        Warns
        -----
        UserWarning
            If one neighbour votes, since the shares are then no probabilities.
        """
        if self.threshold is not None:
            raise UserError("A metric for unseen classes has no probabilities. Use nearest.")
        features = self._features(X, eyes, allow_unlike)
        if self._collapsed:
            return np.tile(self._frequencies, (len(features), 1))
        if self.has_one_voter:
            warnings.warn(
                "One neighbour votes, so the shares are 0 or 1, and are no probabilities. "
                "To have those, train with the soft vote (--vote soft).",
                stacklevel=2,
            )
        return self._vote.probabilities(*self._ballot(features))

    def coordinates(self, features: Floats) -> Floats:
        """For preprocessed samples, as are `class_codes` and `top_shares`."""
        return self._placed(features, self.matrix)

    def among(self, gallery: Encoded, left_out: Mapping[int, str], label: str | None) -> "Metric":
        """With these samples in place of the training samples. `left_out` has reasons by row."""
        self._require_gallery()
        rows = [row for row in range(len(gallery.names)) if row not in left_out]
        if not rows:
            raise UserError(
                f"No sample of the gallery can be used. {gallery.names[0]}: {left_out[0]}"
            )
        names, column = [gallery.names[row] for row in rows], self.label_among(gallery, label)
        texts = as_labels(gallery.labels[column]).texts() if column else [""] * len(gallery.names)
        labels = as_written(texts[row] or gallery.names[row] for row in rows)
        features = self.preprocessing.apply(gallery.values[rows])
        return replace(
            self,
            classes=np.array(labels.classes, str),
            train_labels=labels.codes,
            train_names=tuple(names),
            unlabelled=sum(not texts[row] for row in rows),
            train_points=self.coordinates(features),
            vote_points=self._placed(features, self.vote_matrix),
        )

    def label_among(self, samples: Encoded, label: str | None) -> str | None:
        """The column of the samples' classes: `label`, or else the one named as in training.

        Other people may be listed under another heading.
        """
        from rnca_gui.data.guessing.ids import SUBJECT_NAMES

        name = find_name(label or self.label, samples.labels)
        name = name or find_name(self.label, samples.labels)
        if name is None and self.threshold is not None:
            return first_named((*SUBJECT_NAMES, "class"), samples.labels)
        return name

    def nearest_rows(self, features: Floats) -> tuple[Ints, Floats]:
        from scipy.spatial import KDTree

        ranks = list(range(1, min(NEAREST, len(self.train_points)) + 1))
        distances, rows = KDTree(self.train_points).query(self.coordinates(features), ranks)
        return rows, distances

    def class_codes(self, features: Floats) -> Ints:
        """MISSING for a sample that matches nothing in the gallery."""
        if self.threshold is not None:
            rows, distances = self.nearest_rows(features)
            matches = distances[:, 0] <= self.threshold
            return np.where(matches, self.train_labels[rows[:, 0]], MISSING)
        if self._collapsed:
            return np.full(len(features), self._frequencies.argmax())
        return self._vote.predict(*self._ballot(features))

    def top_shares(self, features: Floats) -> Floats:
        if self._collapsed:
            return np.full(len(features), self._frequencies.max())
        return self._vote.top_share(*self._ballot(features))

    def unlike(self, samples: Encoded) -> dict[int, Finding]:
        """By position, why a sample that was read is unlike anything in training."""
        if self.training_range is None:
            return {}
        rows = [row for row in range(len(samples.names)) if row not in samples.unread]
        cropped = [at for at, row in enumerate(rows) if "no_eyes" in samples.flags.get(row, ())]
        reasons = self.training_range.reasons(samples.values[rows], cropped)
        return {rows[at]: reason for at, reason in reasons.items()}

    def cautions(self) -> list[Finding]:
        """What holds for every prediction of this metric."""
        found = {}
        if not self.finished:
            found["unfinished"] = "The metric was taken before its training ended."
        if self._collapsed:
            found["collapsed"] = (
                "λ is so large that the matrix is zero: every sample gets the commonest class."
            )
        if self.protocol == "unseen" and self.threshold is None:
            found["unseen_classes"] = (
                "The study was tested on people never seen, but the metric has no match threshold, "
                "so a prediction can only be one of the training classes. "
                "To match other people, compare their coordinates."
            )
        elif self.protocol not in ("train", "unseen"):
            found["protocol"] = (
                "The study scored its test samples by each other's labels. New samples have none, "
                "so the training samples vote on them, and the study's test error does not apply."
            )
        return [*self.file_warnings, *(Finding(kind, (), text) for kind, text in found.items())]

    @cached_property
    def threshold(self) -> float | None:
        if self.thresholds is None:
            return None
        size = len(self.train_labels)
        by_class_size = [np.interp(np.log2(size), range(len(row)), row) for row in self.thresholds]
        class_size = size / len(np.unique(self.train_labels))
        return float(np.interp(np.log2(class_size), range(len(by_class_size)), by_class_size))

    @property
    def has_one_voter(self) -> bool:
        return self.threshold is not None or (self.vote == "hard" and self.n_neighbors == 1)

    @property
    def vote_words(self) -> str:
        if self.threshold is not None:
            return f"match threshold of {self.threshold:.3g}"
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

    def _features(self, X: Any, eyes: Any, allow_unlike: bool) -> Floats:
        return self.preprocessing.apply(self._samples(X, eyes, allow_unlike, depth=4).values)

    def _require_gallery(self) -> None:
        if self.threshold is None:
            raise UserError(
                "The metric has no match threshold, so it has no gallery. Export one from a study "
                "with --protocol unseen and three training classes or more."
            )

    def _samples(self, X: Any, eyes: Any, allow_unlike: bool, depth: int = 3) -> Encoded:
        from rnca_gui.data.encoding.encoder import Encoder
        from rnca_gui.data.new_samples import encode_object

        samples = encode_object(Encoder(self.input), X, eyes)
        if samples.unread:
            row, count = min(samples.unread), len(samples.unread)
            others = f" {plural(count, 'sample')} could not be read." if count > 1 else ""
            raise UserError(f"{samples.names[row]}: {samples.unread[row]}{others}")
        unlike = unlike_warnings(samples, self.unlike(samples))
        if unlike and not allow_unlike:
            raise UserError(f"{unlike[0].text} To go on anyway, pass allow_unlike=True.")
        for finding in (*unlike, *samples.all_warnings()):
            warnings.warn(finding.message, stacklevel=depth)
        return samples


def unlike_warnings(samples: Encoded, reasons: dict[int, Finding]) -> list[Finding]:
    """One for each cause, the commonest first."""
    found = []
    for rows in by_cause(reasons):
        first, name = reasons[rows[0]], path_listing([samples.names[rows[0]]], 1)
        which = name if len(rows) == 1 else f"{plural(len(rows), 'sample')}, such as {name}"
        text = f"Unlike anything in training: {which}. {first.text}"
        found.append(Finding(UNLIKE, first.columns, text))
    return found
