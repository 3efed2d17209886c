"""What the import dialog shows: the data as it was read, and how it fits the training set."""

from dataclasses import dataclass, field, replace
from itertools import compress

from rnca_gui.arrays import Array
from rnca_gui.checkpoint import quietly
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import MISSING, Dataset
from rnca_gui.data.features import values_like
from rnca_gui.data.labels import listing, match_names
from rnca_gui.data.pairing import ClassMap, alignment_notes, matching_labels
from rnca_gui.data.source import Alignment, Source
from rnca_gui.engine.memo import Memo
from rnca_gui.engine.study import Monitor
from rnca_gui.errors import UserError, message_for
from rnca_gui.settings import Spec


@dataclass(frozen=True)
class PreviewSpec(Spec):
    source: Source = field(default_factory=Source)
    alignment: Alignment = field(default_factory=Alignment)
    # Given when `source` is to be the test set.
    training: Source | None = None
    class_map: ClassMap = ()
    # The sample whose original photo is wanted.
    photo: str | None = None
    # The test classes are to be others than the training classes, so none is matched.
    unseen: bool = False

    @property
    def reading_key(self) -> tuple[object, ...]:
        return self.source, self.alignment, self.training


@dataclass(frozen=True)
class Comparison:
    """The classes of one label in both sets."""

    test_classes: tuple[str, ...] = ()
    training_classes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class PreviewSnapshot:
    spec: PreviewSpec
    notes: tuple[str, ...]
    dataset: Dataset
    comparison: Comparison = field(default_factory=Comparison)
    # (height, width), or the reason why it cannot be shown.
    photo: Array | str = ""
    warnings: tuple[Finding, ...] = ()


class PreviewReader:
    """Keeps the data that it has read, so that another photo needs no second reading."""

    def __init__(self) -> None:
        self._read = Memo[PreviewSnapshot]()
        self._loaded = Memo[Dataset](2)
        self._warnings = Memo[tuple[Finding, ...]]()

    def run(self, spec: PreviewSpec, monitor: Monitor[PreviewSnapshot]) -> None:
        """Shows the data, and then its audit."""
        from rnca_gui.data.photos import original

        key = spec.reading_key
        shown = replace(self._read.get(key, lambda: self._understand(spec)), spec=spec)
        if spec.photo is not None and shown.dataset.eyes is not None:
            try:
                with quietly():
                    photo: Array | str = original(spec.source, spec.photo)
            except (UserError, OSError) as error:
                photo = str(message_for(error))
            shown = replace(shown, photo=photo)

        def audited() -> tuple[Finding, ...]:
            monitor(shown)
            return self._audit(spec)

        monitor(replace(shown, warnings=self._warnings.get((key, spec.class_map), audited)))

    def _load(self, source: Source, spec: PreviewSpec) -> Dataset:
        from rnca_gui.data.loading import load

        reading = source, spec.alignment
        return self._loaded.get(reading, lambda: load(*reading))

    def _understand(self, spec: PreviewSpec) -> PreviewSnapshot:
        dataset = self._load(spec.source, spec)
        if spec.training is None:
            return PreviewSnapshot(spec, dataset.notes, dataset)
        try:
            train = self._load(spec.training, spec)
            notes = values_like(train, dataset)[1] + alignment_notes(train, dataset)
            name, theirs = matching_labels(train, dataset, train.default_label, spec.unseen)
        except UserError as error:
            # The user may be about to change the training set or the task too.
            return PreviewSnapshot(spec, (*dataset.notes, str(error)), dataset)
        in_use = replace(dataset, default_label=name, labels={**dataset.labels, name: theirs})
        comparison = Comparison(theirs.classes, train.labels[train.default_label].classes)
        if spec.unseen:
            shared = match_names(theirs.classes, comparison.training_classes) != MISSING
            comparison = Comparison()
            if shared.any():
                names = listing(compress(theirs.classes, shared))
                notes.append(f"Classes that both sets have are kept on one side only: {names}.")
        return PreviewSnapshot(spec, (*dataset.notes, *notes), in_use, comparison)

    def _audit(self, spec: PreviewSpec) -> tuple[Finding, ...]:
        from rnca_gui.data.audit.checks import audit_unsplit

        dataset = self._load(spec.source, spec)
        if spec.training is None:
            return audit_unsplit(dataset)
        try:
            train = self._load(spec.training, spec)
        except UserError:
            return ()
        choices = {"class_map": spec.class_map, "unseen": spec.unseen}
        found = audit_unsplit(train, dataset, **choices)
        # The dialog says itself when the sets do not match, and can change only the test set.
        return tuple(each for each in found if each.kind in ("copies", "near_copies", "groups"))
