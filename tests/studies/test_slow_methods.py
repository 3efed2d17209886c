"""Waiting for an added method that is slow."""

import sys
import threading

from rnca_gui.engine.study import Monitor
from rnca_gui.learners import isolation
from rnca_gui.learners.registry import allow
from rnca_gui.methods.steps import result_of
from rnca_gui.studies.benchmarks.splits import Split
from rnca_gui.studies.benchmarks.study import BenchmarksStudy
from tests.own_methods import module_mine
from tests.study_files import small_specs


def test_abandoned_fits_do_not_pile_up_and_the_newest_still_runs(monkeypatch):
    monkeypatch.setattr(isolation, "_TURN_SECONDS", 0)
    released, started = threading.Event(), []

    def request(number):
        def work():
            started.append(number)
            released.wait(60)
            return number

        # A Restart, or other data, gives a study new IsolatedWork.
        return isolation.IsolatedWork().run("mine:Stuck", number, work)

    for number in range(8):
        next(waiting := request(number))
    released.set()
    assert result_of(waiting) == 7
    assert sorted(started) == [*range(isolation.MOST_THREADS), 7]


def test_benchmarks_keeps_its_folds_and_shows_other_methods_while_it_waits(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "_TURN_SECONDS", 0)
    made, waits, folds = [], [], Split.folds
    monkeypatch.setattr(Split, "folds", lambda split: made.append(split) or folds(split))

    class Watcher(Monitor):
        def step(self, make_snapshot, **_):
            snapshot = make_snapshot()
            if snapshot.overall("mine:Centroid", "test").complete:
                waits.append(snapshot)
            if len(waits) == 5:
                sys.modules["mine"].released.set()

    with module_mine(tmp_path, monkeypatch):
        spec = small_specs(tmp_path)["benchmarks"]
        spec = spec.replace(tables=spec.tables[:1], splits=1, method=("mine:Slow", "mine:Centroid"))
        allow(spec.method)
        final = BenchmarksStudy().compute(spec, Watcher())
    assert not waits[4].overall("mine:Slow", "test").values
    assert final.overall("mine:Slow", "test").complete
    # Once for the built-in methods, and once for each added one.
    assert len(made) == 3
