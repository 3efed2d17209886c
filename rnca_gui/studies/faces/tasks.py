"""From a Spec to its task, loading each data set only when it changes."""

import psutil

from rnca_gui.data.dataset import Dataset, Progress
from rnca_gui.data.loading import load
from rnca_gui.data.source import Alignment, Source
from rnca_gui.data.splits import make_task
from rnca_gui.data.task import Task
from rnca_gui.errors import UserError
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.memo import Memo

KEPT_DATASETS = 3


class Tasks:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._loaded: Memo[Dataset] = Memo(KEPT_DATASETS)
        self._last_train: tuple[Source, Alignment, Dataset] | None = None

    def make(self, spec: FacesSpec) -> Task:
        train = self._relabelled(spec) or self._load(spec.train, spec.alignment)
        self._last_train = (spec.train.replace(label=None), spec.alignment, train)
        test = None if spec.test is None else self._load(spec.test, spec.alignment)
        _check_memory(train, test, spec.train_share)
        return make_task(
            train,
            test,
            label=spec.train.label,
            positive=spec.positive,
            test_share=spec.test_share,
            train_share=spec.train_share,
            label_noise=spec.label_noise,
            normalise=spec.normalise,
            class_map=spec.class_map,
            seed=spec.seed,
        )

    def _load(self, source: Source, alignment: Alignment) -> Dataset:
        return self._loaded.get(
            (source, alignment), lambda: load(source, alignment, self._progress)
        )

    def _relabelled(self, spec: FacesSpec) -> Dataset | None:
        """Images stay the same under another label; a table's features do not."""
        if self._last_train is None:
            return None
        source, alignment, dataset = self._last_train
        same = (source, alignment) == (spec.train.replace(label=None), spec.alignment)
        usable = same and spec.train.label in dataset.labels and not dataset.feature_names
        return dataset if usable else None


def _check_memory(train: Dataset, test: Dataset | None, train_share: float) -> None:
    features = train.values.shape[1]
    trained = len(train) * train_share
    samples = len(train) + (0 if test is None else len(test))
    # The features, the training part again in its principal axes, and the eigenproblem.
    needed = 4 * features * (samples + 2 * trained) + 32 * min(trained, features) ** 2
    free = psutil.virtual_memory().available
    if needed > free:
        raise UserError(
            f"{samples:,} samples of {features:,} features need about {needed / 1e9:.1f} GB, and "
            f"{free / 1e9:.1f} GB are free. Lower the image size or the training size."
        )
