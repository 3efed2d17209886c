"""The method on the slider, trained again at other values and on other training sets.

Each result is a generator of ever more complete versions. Every fit is kept as it is made, so a run
that a move of the slider cancels is taken up where it stopped.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnca_gui.arrays import Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.engine.memo import Memo
from rnca_gui.learners.protocol import TrainingSet
from rnca_gui.methods.steps import last
from rnca_gui.methods.threads import one_blas_thread
from rnca_gui.studies.bias_variance import UNKNOWN, BiasVariance, LearningCurve, decompose
from rnca_gui.studies.boundaries.resampling import Resampler
from rnca_gui.studies.boundaries.scene import Points, Scene
from rnca_gui.studies.boundaries.snapshot import ErrorCurve, Fan, Lines
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.boundaries.tracing import Detail, Predict, predict_all, trace
from rnca_gui.studies.boundaries.training import classifier_of, params_of, train
from rnca_gui.studies.comparing import MOST_RESAMPLES

LEARNING_DRAWS = 8
# How often bias and variance are shown on the way to the last resample.
MOST_UPDATES = 20
FAN_DETAIL = Detail(cells=24, halvings=2, chases=2, bisections=2)
# RkNN's duality gap on a resample. The map's 0.001 takes two or three times as long.
RESAMPLE_GAP = 0.01
# Prepared training sets are kept while they have no more pairs of points than this in all.
KEPT_PAIRS = 2_000_000
# A training set: the index of a resample and its size, or None for the scene's own points.
Draw = tuple[int, int] | None


class Refits:
    """For one scene and one choice of all that the method depends on, except the slider's value."""

    def __init__(self, scene: Scene, spec: BoundariesSpec) -> None:
        self._scene, self._spec = scene, spec.replace(step=None)
        self.resampler = Resampler(scene, spec.seed, edited=bool(spec.edits))
        self.values = spec.slider_scale(len(scene.train)).marks
        self._sets: Memo[TrainingSet] = Memo(max(1, KEPT_PAIRS // self.resampler.size**2))
        # The training error, and the classes predicted for the test points.
        self._scored: dict[tuple[Draw, float], tuple[float, Ints]] = {}
        # By the slider's value and the resample's index.
        self.boundaries: Memo[Lines] = Memo(3 * MOST_RESAMPLES)

    def error_curve(self, earlier: ErrorCurve | None) -> Iterator[ErrorCurve]:
        """Missing values come from an earlier curve, to avoid flicker."""
        values = np.array(self.values)
        errors = np.full((2, len(values)), np.nan)
        if earlier is not None and np.array_equal(earlier.lams, values):
            errors[:] = earlier.train, earlier.test
        for at, value in enumerate(self.values):
            errors[:, at] = self._errors(None, value)
            yield ErrorCurve(values, *errors.copy())

    def fan(self, value: float, count: int, earlier: Fan | None) -> Fan:
        """The boundaries that are known. The others are those of an earlier fan, as stale."""
        known = [self.boundaries.peek((value, index)) for index in range(count)]
        old = dict(enumerate(earlier.boundaries if earlier else ()))
        missing = [index for index, lines in enumerate(known) if lines is None]
        # Those that have waited longest come first, so that a drag renews all of them in turn.
        waited = [index for index in (earlier.stale if earlier else ()) if index in missing]
        return Fan(
            tuple(old.get(at, ()) if lines is None else lines for at, lines in enumerate(known)),
            (*waited, *(index for index in missing if index not in waited)),
            self.resampler.words(count, self.resampler.size),
        )

    def renew(self, fan: Fan, value: float) -> Fan:
        """The fan with one stale boundary fewer."""
        scene, index = self._scene, fan.stale[0]
        predict, _ = self._fit((index, self.resampler.size), value)
        with one_blas_thread():
            lines = trace(scene.on_slice(predict), scene.home, FAN_DETAIL).lines
        self.boundaries.put((value, index), lines)
        return self.fan(value, len(fan.boundaries), fan)

    def no_bias_variance(self, count: int) -> BiasVariance:
        words = self.resampler.words(count, self.resampler.size)
        return BiasVariance(self.values, (UNKNOWN,) * len(self.values), words)

    def bias_variance(self, count: int) -> Iterator[BiasVariance]:
        scene, size = self._scene, self.resampler.size
        if not len(scene.test):
            yield self.no_bias_variance(count)
            return
        truth = scene.test.y if scene.test_posterior is None else scene.test_posterior
        # The scene's test error takes the Bayes error from an integral, not from the test points.
        # The small difference is noise, and so goes to the bias.
        shift = 0.0
        if scene.bayes_error is not None:
            shift = scene.bayes_error - float(1 - truth.max(axis=1).mean())
        for done in range(1, count + 1):
            known = ((done - 1, size), self.values[-1]) in self._scored
            for value in self.values:
                self._score((done - 1, size), value)
            if done < count and (known or done % math.ceil(count / MOST_UPDATES)):
                continue
            parts = []
            for value in self.values:
                checkpoint()
                found = decompose([self._scored[(at, size), value][1] for at in range(done)], truth)
                parts.append(replace(found, bias=found.bias + shift, noise=found.noise + shift))
            yield BiasVariance(self.values, tuple(parts), self.resampler.words(done, size))

    def no_learning_curve(self) -> LearningCurve:
        values, sizes = self._spec.slid.compared, self.resampler.learning_sizes
        unknown = np.full((len(values), len(sizes)), np.nan)
        return LearningCurve(values, sizes, unknown, unknown, self.resampler.words(LEARNING_DRAWS))

    def learning_curve(self) -> Iterator[LearningCurve]:
        curve = self.no_learning_curve()
        errors = np.stack([curve.train, curve.test])
        for column, size in enumerate(curve.sizes):
            # A vote of more neighbours than there are points has no error to plot.
            rows = [at for at, value in enumerate(curve.values) if self._can_vote(value, size)]
            found = [
                [self._errors((index, size), curve.values[at]) for at in rows]
                for index in range(LEARNING_DRAWS if self.resampler.varies(size) else 1)
            ]
            errors[:, rows, column] = np.mean(found, axis=0).reshape(-1, 2).T
            yield replace(curve, train=errors[0].copy(), test=errors[1].copy())

    def _can_vote(self, value: float, size: int) -> bool:
        spec = self._spec.at(value)
        return not spec.votes(spec.regulariser) or spec.neighbours <= size

    def _errors(self, draw: Draw, value: float) -> tuple[float, float]:
        wrong, predicted = self._score(draw, value)
        return wrong, self._scene.test_error(predicted)

    def _score(self, draw: Draw, value: float) -> tuple[float, Ints]:
        if (draw, value) not in self._scored:
            predict, data = self._fit(draw, value)
            with one_blas_thread():
                predicted = predict_all(predict, np.vstack([data.X, self._scene.test.X]))
            own, tested = np.split(predicted.astype(np.int8), [len(data.y)])
            self._scored[draw, value] = float(np.mean(own != data.y)), tested
        return self._scored[draw, value]

    def _fit(self, draw: Draw, value: float) -> tuple[Predict, TrainingSet]:
        """The kernel's γ is that of the scene's own points, so that only the points differ."""
        scene, spec, key = self._scene, self._spec.at(value), self._spec.regulariser

        def make() -> TrainingSet:
            points = scene.train if draw is None else self.resampler.draw(*draw)
            return TrainingSet(points.X, points.y)

        checkpoint()
        data = self._sets.get(draw, make)
        if len(np.unique(data.y)) == 1:
            return lambda X: np.full(len(X), data.y[0]), data
        params = {**params_of(key, scene, spec), **({"tol": RESAMPLE_GAP} if key == "rknn" else {})}
        model = last(train(key, data, params, False))
        drawn = replace(scene, train=Points(data.X, data.y))
        return classifier_of(key, model, drawn, spec).predict, data
