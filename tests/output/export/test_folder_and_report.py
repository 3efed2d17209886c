import errno
import html
import os
import re
from pathlib import Path

import pytest
from PIL import Image

from rnca_gui import __version__
from rnca_gui.atomic import save
from rnca_gui.checkpoint import Cancelled, watching
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.export.folder import check_folder, export_all
from rnca_gui.files.export.report import full_report, report_file
from rnca_gui.studies.boundaries.spec import BoundariesSpec


def test_a_folder_gets_every_kind_of_file(awkward, tmp_path):
    folder = tmp_path / "new" / "folder"
    paths = export_all("faces", awkward.snapshot, folder)
    assert sorted(folder.iterdir()) == [folder / ".rnca-faces.json", *sorted(paths)]
    assert {path.suffix for path in paths} == {
        ".png", ".svg", ".pdf", ".csv", ".md", ".tex", ".xlsx", ".npz", ".html",
    }  # fmt: skip
    assert Image.open(folder / "faces_scatters.png").width > 2000


def test_a_taken_name_stops_the_export_before_it_writes(benchmarks, tmp_path):
    taken, other = tmp_path / "benchmarks_splits.tex", tmp_path / "benchmarks_notes.md"
    for path in (taken, other):
        path.write_text("mine")
    with pytest.raises(UserError, match=r"already holds benchmarks_splits\.tex\."):
        export_all("benchmarks", benchmarks.snapshot, tmp_path)
    assert sorted(tmp_path.iterdir()) == [other, taken]
    export_all("benchmarks", benchmarks.snapshot, tmp_path, overwrite=True)
    assert ("tabular" in taken.read_text("utf-8"), other.read_text("utf-8")) == (True, "mine")


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    (path := tmp_path / "a.csv").write_text("mine")
    with pytest.raises(UserError, match="exists already"):
        save(path, b"new", overwrite=False)
    assert [each.read_text("utf-8") for each in tmp_path.iterdir()] == ["mine"]


def test_a_place_that_cannot_be_written_is_refused_at_once(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="is not a folder"):
        check_folder("faces", tmp_path / "file" / "out", {}, overwrite=True)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(UserError, match="is read-only"):
        check_folder("faces", tmp_path / "out", {}, overwrite=True)


def test_a_full_disk_gives_a_message_and_no_stump(benchmarks, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space left"):
        export_all("benchmarks", benchmarks.snapshot, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_cancelling_leaves_no_file(benchmarks, tmp_path):
    def cancel(text, share, total):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled), watching(cancel):
        export_all("benchmarks", benchmarks.snapshot, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_report_completes_both_papers_on_the_users_data(awkward, circles, awkward_names):
    shown = {"faces": awkward, "boundaries": circles}
    specs = {name: result.snapshot.spec for name, result in shown.items()}
    page = full_report(specs, shown).decode()
    # Faces is on a table, so only the RkNN paper's protocols are followed.
    assert re.findall("as the paper's (.*?)<", page) == ["Figure 1", "Figure 2", "Figure 2"]
    assert re.search("not the protocol of Yang .* a second database as the test set", page)
    assert "<h3>Error by components</h3>" in page
    assert f"an SVM on {html.escape(awkward.snapshot.task.train.dataset.name)}" in page
    assert all(f"<td>{html.escape(name)}</td>" in page for name in awkward_names)
    assert "<b>" not in page
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(#|[a-z]*)', page)) == {"#", "data"}
    assert f"<td>RNCA Explorer</td><td>{__version__}</td>" in page
    assert "<td>Components</td><td>3</td>" in page
    assert str(Path(awkward.snapshot.spec.train.path).parent) not in page


def test_a_workspace_that_fails_or_is_empty_does_not_cost_the_report(awkward, benchmarks, tmp_path):
    specs = {
        "faces": awkward.snapshot.spec.replace(train=Source(str(tmp_path / "<gone>.csv"))),
        "boundaries": BoundariesSpec(task="blank"),
        "benchmarks": benchmarks.snapshot.spec,
    }
    page = full_report(specs, {"faces": awkward, "benchmarks": benchmarks}).decode()
    assert re.search("Not computed: .*&lt;gone&gt;", page)
    assert "No points yet" in page
    assert page.count("<img") == 2


def test_a_report_on_an_unfinished_result_says_so(benchmarks):
    early = type(benchmarks)("benchmarks", benchmarks.snapshot.preview(benchmarks.snapshot.spec))
    assert b'class="warning">Unfinished' in report_file([early])
