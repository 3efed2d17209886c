"""From a Spec to its task, loading each data set only when it changes."""

from rnca_gui.checkpoint import quietly
from rnca_gui.data.audit.checks import audit
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.correcting import corrected
from rnca_gui.data.dataset import Dataset
from rnca_gui.data.loading import load
from rnca_gui.data.source import Alignment, Source
from rnca_gui.data.splits import make_task
from rnca_gui.data.task import Task
from rnca_gui.engine.memo import Memo
from rnca_gui.memory import require_memory
from rnca_gui.methods.decomposition import peak_bytes
from rnca_gui.methods.nca.kernel_map import N_LANDMARKS
from rnca_gui.methods.rknn import MAX_SAMPLES, check_size
from rnca_gui.studies.faces.spec import FacesSpec

KEPT_DATASETS = 3


class Tasks:
    def __init__(self) -> None:
        self._loaded: Memo[Dataset] = Memo(KEPT_DATASETS)
        self._last_train: tuple[Source, Alignment, Dataset] | None = None
        self._audits: Memo[tuple[Finding, ...]] = Memo(KEPT_DATASETS)
        self._latest_audit: tuple[object, tuple[Finding, ...]] = None, ()

    def make(self, spec: FacesSpec) -> Task:
        train = self._relabelled(spec) or self._load(spec.train, spec.alignment)
        self._last_train = (spec.train.replace(label=None), spec.alignment, train)
        test = None if spec.test is None else self._load(spec.test, spec.alignment)
        task = make_task(
            train,
            test,
            label=spec.train.label,
            classes=spec.classes,
            positive=spec.positive,
            test_share=spec.test_share,
            train_share=spec.train_share,
            label_noise=spec.label_noise,
            normalise=spec.normalise,
            class_map=spec.class_map,
            seed=spec.seed,
            unseen=spec.unseen,
        )
        task = corrected(task, spec.corrections, spec.normalise)
        _check_comparisons(task, spec)
        return task

    def warnings(self, spec: FacesSpec) -> tuple[Finding, ...]:
        """The latest audit of this data, which stands until that of a new split is done."""
        sources, found = self._latest_audit
        return found if sources == (spec.train, spec.test, spec.classes) else ()

    def audit(self, spec: FacesSpec, task: Task) -> None:
        key = (spec.train, spec.test, spec.classes)
        split = (key, spec.class_map, spec.alignment, spec.test_share, spec.seed, spec.unseen)
        with quietly():
            found = self._audits.get(split, lambda: audit(task.partition, balanced=True))
        self._latest_audit = key, found

    def _load(self, source: Source, alignment: Alignment) -> Dataset:
        return self._loaded.get((source, alignment), lambda: load(source, alignment))

    def _relabelled(self, spec: FacesSpec) -> Dataset | None:
        """Change the label. Images can be reused, but a table's features depend on the label."""
        if self._last_train is None:
            return None
        source, alignment, dataset = self._last_train
        same = (source, alignment) == (spec.train.replace(label=None), spec.alignment)
        usable = same and spec.train.label in dataset.labels and not dataset.feature_names
        return dataset if usable else None


def _check_comparisons(task: Task, spec: FacesSpec) -> None:
    """Check the comparisons' memory needs now, and not only after the other methods train."""
    n = len(task.train.y)
    if spec.rknn:
        check_size(min(n, MAX_SAMPLES))
    if spec.kernel_rnca:
        width = min(n, N_LANDMARKS)
        needed = 8 * width * (n + len(task.test.y)) + peak_bytes(n, width)
        require_memory(needed, f"Kernel RNCA on {n:,} samples", "Lower the training size.")
