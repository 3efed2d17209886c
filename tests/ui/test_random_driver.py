import pytest

from tests.ui.random_driver import drive


@pytest.mark.qt_no_exception_capture
def test_random_use_breaks_nothing(qapp, tmp_path):
    driver = drive(seed=0, folder=tmp_path, actions=240, per_check=60, checks_per_window=4)
    assert driver.faults == []
    assert driver.counts["closings"] == 1 and driver.counts["drag"] > 0
