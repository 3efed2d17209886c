"""Data that is deleted while the program is using it."""

import shutil

import pytest

from rnca_gui.data import photos
from rnca_gui.data.loading import load
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from tests.study_files import small_specs, write_photos


@pytest.mark.parametrize("name", ["faces", "boundaries", "benchmarks"])
def test_a_run_ends_from_memory_and_a_restart_says_what_is_gone(
    name, window, qtbot, settle, tmp_path
):
    workspace = window.workspace(name)
    workspace.runner.set_paused(True)
    workspace.load(small_specs(tmp_path / "data")[name])
    window.show_workspace(name)
    qtbot.waitUntil(lambda: workspace.runner.status.snapshot is not None, timeout=120_000)
    assert workspace.runner.status.busy
    shutil.rmtree(tmp_path / "data")
    workspace.runner.set_paused(False)
    shown = settle(workspace)
    assert shown.final and workspace.runner.status.error is None

    workspace.run(restart=True)
    assert settle(workspace) is not None
    assert workspace.banner.isVisible()
    assert "no such file or folder" in workspace.banner.message.text()


def test_a_folder_that_goes_while_it_is_read_gives_a_message(tmp_path, monkeypatch):
    folder, align_all = write_photos(tmp_path / "people"), photos.align_all

    def delete_then_align(*arguments):
        shutil.rmtree(folder)
        return align_all(*arguments)

    monkeypatch.setattr("rnca_gui.data.encoding.images.align_all", delete_then_align)
    with pytest.raises(UserError, match=r"No such file|cannot find"):
        load(Source(str(folder), label="kind"))
