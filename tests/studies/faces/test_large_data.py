import threading
from contextlib import nullcontext

import numpy as np
import pytest

from rnca_gui.checkpoint import Cancelled, watching
from rnca_gui.data.source import Source
from rnca_gui.engine.study import Monitor
from rnca_gui.methods.nca.coordinates import Coordinates
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps
from rnca_gui.methods.steps import last
from rnca_gui.studies.faces import first_picture, fit_cache, lambda_grid, training
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.run import Run
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.studies.faces.tasks import Tasks
from tests.methods.nca_oracle import blobs


@pytest.fixture
def spec(tmp_path):
    X, y = blobs(2400, 8, gap=3)
    np.savez(tmp_path / "blobs.npz", X=X, y=y)
    return FacesSpec(Source(str(tmp_path / "blobs.npz")), lams=(1.0, 30.0, 300.0), lam=30.0)


def cache_for(spec):
    return FitCache(Tasks().make(spec))


def test_the_fits_share_passes_and_end_as_they_would_alone(spec, monkeypatch):
    cache, rows, project = cache_for(spec), [], Coordinates.project
    monkeypatch.setattr(
        Coordinates, "project", lambda own, A: rows.append(len(A)) or project(own, A)
    )
    last(Run(cache, spec, None).train())
    assert max(rows) == 2 * 5
    alone = last(rnca_steps(cache.problem, 30.0, cache.problem.start(2)))
    assert np.array_equal(cache.rnca(spec, 30.0).components, alone.components)


def test_a_long_step_is_left_on_cancel_and_taken_up_by_the_next_run(spec, monkeypatch):
    monkeypatch.setattr(training, "SLOW_SAMPLES", 0)
    began, release, project = threading.Event(), threading.Event(), Coordinates.project

    def slowly(*arguments):
        began.set()
        release.wait(30)
        return project(*arguments)

    def check(*_):
        if began.is_set() and not release.is_set():
            raise InterruptedError

    monkeypatch.setattr(Coordinates, "project", slowly)
    cache = cache_for(spec)
    with pytest.raises(InterruptedError), watching(check):
        next(Run(cache, spec, None).train())
    fit = cache.rnca(spec, 30.0)
    assert fit.step == -1
    release.set()
    last(Run(cache, spec, None).train())
    alone = last(rnca_steps(cache.problem, 30.0, cache.problem.start(2)))
    assert cache.rnca(spec, 30.0) is fit and fit.step == alone.n_iter
    assert np.array_equal(fit.components, alone.components)


@pytest.mark.parametrize("closed", [False, True])
def test_long_preparation_outlives_a_cancel_but_not_its_cache(spec, monkeypatch, closed):
    monkeypatch.setattr(fit_cache, "SLOW_SAMPLES", 0)
    release, begun = threading.Event(), []

    def slowly(*arguments):
        begun.append(release.wait(30))
        return Problem(*arguments)

    def check(*_):
        if not release.is_set():
            raise InterruptedError

    monkeypatch.setattr("rnca_gui.learners.protocol.Problem", slowly)
    cache = cache_for(spec)
    with pytest.raises(InterruptedError), watching(check):
        Run(cache, spec, None)
    if closed:
        cache.close()
    release.set()
    with pytest.raises(Cancelled) if closed else nullcontext():
        assert cache.problem.n_samples == 1200
    assert len(begun) == 1


def test_large_data_is_pictured_at_its_start_before_it_is_prepared(spec, monkeypatch):
    cache = cache_for(spec)
    assert first_picture.first_picture(cache, spec) is None
    monkeypatch.setattr(first_picture, "SLOW_PREPARATION", 0)
    monkeypatch.setattr(first_picture, "LEAST_SAMPLES", 0)
    monkeypatch.setattr(lambda_grid, "MOST_SAMPLES", 600)
    early = first_picture.first_picture(cache, spec)
    assert not cache.data.is_prepared("problem")
    assert not early.final and not early.results() and early.rnca.scores is None

    start = cache.space.project(cache.problem.start(2))[0]
    assert abs(np.corrcoef(early.rnca.projection.test[:, 0], start.test[:, 0])[0, 1]) > 0.95
    assert early.lam_max == pytest.approx(cache.problem.lam_max(), rel=0.15)
    shown = []
    monkeypatch.setattr(Monitor, "__call__", lambda _, snapshot: shown.append(snapshot))
    FacesStudy().run(spec, Monitor())
    assert shown[0].lam_max == early.lam_max != shown[-1].lam_max == cache.problem.lam_max()
    assert first_picture.first_picture(cache, spec) is None
