"""Faces shows a picture before it searches for leaks, and starts again if it mends one."""

import pytest

from rnca_gui.data.source import Source
from rnca_gui.engine.study import Monitor
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from tests.leaky_tables import in_groups, write_table


class Recorder(Monitor):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __call__(self, snapshot):
        self.latest = snapshot
        self.seen.append((snapshot.task.train.dataset.originals is not None, snapshot.final))

    def step(self, make_snapshot, *, optimiser=True):
        self(make_snapshot())


@pytest.fixture
def spec(tmp_path):
    path = write_table(tmp_path / "a.csv", in_groups(60, 3, spread=0.01))
    return FacesSpec(Source(str(path)), lams=(1.0,), lam=1.0)


def test_only_the_first_picture_is_of_the_data_as_read(spec):
    study, first, second = FacesStudy(), Recorder(), Recorder()
    result = study.compute(spec, first)
    assert first.seen[0] == (False, False) and all(mended for mended, _ in first.seen[1:])
    assert result.warnings == () and result.rnca.error("test") > 0.3
    study.compute(spec.replace(seed=1), second)
    assert all(mended for mended, _ in second.seen)


def test_saved_results_are_shown_on_the_mended_split_at_once(spec):
    result, study, recorder = FacesStudy().compute(spec), FacesStudy(), Recorder()
    study.restore(spec, result.results())
    assert study.compute(spec, recorder).rnca.error("test") == result.rnca.error("test")
    assert all(mended for mended, _ in recorder.seen)


@pytest.mark.parametrize("protocol", ["within", "others"])
def test_near_copies_do_not_vote_on_each_other_within_the_test_set(spec, protocol):
    assert FacesStudy().compute(spec.replace(protocol=protocol)).rnca.error("test") > 0.3
