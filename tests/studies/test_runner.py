import threading
import time
from dataclasses import dataclass

import pytest

from rnca_gui.engine.memo import Memo
from rnca_gui.engine.runner import Runner
from rnca_gui.engine.study import Snapshot, Study
from rnca_gui.errors import UserError
from rnca_gui.settings import Spec


@dataclass(frozen=True)
class Count(Spec):
    to: int = 3


class Counting(Study):
    """Counts to `to`, for ever if it is negative; 13 is refused."""

    def __init__(self):
        self.forgotten = 0
        self.restored = []
        self.gate = threading.Event()
        self.gate.set()
        self.entered = threading.Event()

    def run(self, spec, report):
        self.entered.set()
        self.gate.wait()
        if spec.to == 13:
            raise UserError("unlucky")
        step = 0
        while step != spec.to:
            step += 1
            report.step(lambda step=step: Snapshot(spec=spec, step=step))
        report(Snapshot(spec=spec, step=step, final=True))

    def forget(self):
        self.forgotten += 1

    def restore(self, spec, results):
        self.restored.append(results)


@pytest.fixture
def study():
    return Counting()


@pytest.fixture
def runner(study):
    made = Runner(lambda: study)
    yield made
    study.gate.set()
    made.close()
    assert not made._thread.is_alive()


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_the_newest_spec_wins(runner):
    runner.submit(Count(-1))
    until(lambda: runner.status.snapshot is not None)
    runner.submit(Count(5))
    assert runner.wait(20)
    assert (runner.status.snapshot.spec, runner.status.snapshot.final) == (Count(5), True)


@pytest.mark.parametrize("late", [Count(2), Count(13)])
def test_nothing_of_a_cancelled_run_reaches_the_slot(runner, study, late):
    study.gate.clear()
    runner.submit(late)
    study.entered.wait(20)
    runner.cancel()
    study.gate.set()
    runner.close()
    assert (runner.status.snapshot, runner.status.error) == (None, None)


def test_a_failure_keeps_the_last_result_and_the_thread(runner):
    runner.submit(Count(2))
    runner.wait(20)
    runner.submit(Count(13))
    runner.wait(20)
    assert str(runner.status.error) == "unlucky"
    assert runner.status.snapshot.step == 2
    runner.submit(Count(4))
    runner.wait(20)
    assert (runner.status.error, runner.status.snapshot.step) == (None, 4)


def test_a_paused_run_takes_exactly_the_steps_it_is_given(runner):
    runner.set_paused(True)
    runner.submit(Count(-1))
    until(lambda: runner.status.snapshot is not None)
    runner.step()
    runner.step()
    until(lambda: runner.status.snapshot.step == 3)
    assert not runner.wait(0.1)
    assert runner.status.snapshot.step == 3


def test_a_restart_is_not_lost_to_the_next_spec(runner, study):
    study.gate.clear()
    runner.submit(Count(1))
    study.entered.wait(20)
    runner.submit(Count(2), restart=True)
    runner.submit(Count(3), results={"saved": 1})
    study.gate.set()
    runner.wait(20)
    assert (study.forgotten, study.restored) == (1, [{"saved": 1}])


def test_a_memo_drops_what_was_used_longest_ago():
    memo = Memo(2)
    for key in "abac":
        memo.get(key, key.upper)
    assert [memo.peek(key) for key in "abc"] == ["A", None, "C"]
