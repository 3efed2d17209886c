"""What the import dialog shows: the data as it was read, and how it fits the training set."""

from dataclasses import dataclass, field

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.features import values_like
from rnca_gui.data.labels import find_name
from rnca_gui.data.pairing import matching_labels, overlap_notes
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError, message_for
from rnca_gui.settings import Spec
from rnca_gui.studies.memo import Memo
from rnca_gui.studies.study import Monitor


@dataclass(frozen=True)
class PreviewSpec(Spec):
    source: Source = field(default_factory=Source)
    alignment: Alignment = field(default_factory=Alignment)
    # Given when `source` is to be the test set.
    training: Source | None = None
    # The sample whose original photo is wanted.
    photo: str | None = None


@dataclass(frozen=True)
class Comparison:
    """The classes of one label in both sets, and what the user should know about the pair."""

    test_classes: tuple[str, ...] = ()
    training_classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class PreviewSnapshot:
    spec: PreviewSpec
    notes: tuple[str, ...]
    dataset: Dataset
    comparison: Comparison
    # (height, width), or the reason why it cannot be shown.
    photo: Array | str = ""


class PreviewReader:
    """Keeps the data that it has read, so that another photo needs no second reading."""

    def __init__(self) -> None:
        self._read = Memo[tuple[Dataset, Comparison]]()
        self._training = Memo[Dataset]()

    def run(self, spec: PreviewSpec, monitor: Monitor[PreviewSnapshot]) -> None:
        from rnca_gui.data.photos import original

        key = spec.replace(photo=None)
        dataset, comparison = self._read.get(key, lambda: self._load(spec, monitor))
        photo: Array | str = ""
        if spec.photo is not None and dataset.eyes is not None:
            try:
                photo = original(spec.source, spec.photo, lambda *_: monitor.check())
            except (UserError, OSError) as error:
                photo = str(message_for(error))
        monitor(PreviewSnapshot(spec, dataset.notes + comparison.notes, dataset, comparison, photo))

    def _load(
        self, spec: PreviewSpec, monitor: Monitor[PreviewSnapshot]
    ) -> tuple[Dataset, Comparison]:
        from rnca_gui.data.loading import load

        dataset = load(spec.source, spec.alignment, monitor.progress)
        if (training := spec.training) is None:
            return dataset, Comparison()
        try:
            train = self._training.get(
                (training, spec.alignment), lambda: load(training, spec.alignment, monitor.progress)
            )
            return dataset, _compare(train, dataset, spec.source.label)
        except UserError as error:
            # The user may be about to change the training set or the task too.
            return dataset, Comparison(notes=(str(error),))


def _compare(train: Dataset, test: Dataset, chosen: str | None) -> Comparison:
    values, notes = values_like(train, test)
    notes += overlap_notes(train, test, values)
    label = (chosen and find_name(chosen, train.labels)) or train.default_label
    try:
        _, theirs = matching_labels(train, test, label)
    except UserError as error:
        return Comparison(notes=(*notes, str(error)))
    return Comparison(theirs.classes, train.labels[label].classes, tuple(notes))
