"""`explore`, with the window in this process, in a script and in a notebook's kernel."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel
from PyQt6.QtCore import QPoint, Qt, QTimer
from PyQt6.QtWidgets import QApplication, QDialog, QWidget
from scipy.sparse import csr_matrix
from sklearn.decomposition import PCA

import rnca_gui
from rnca_gui import explore, load_metric
from rnca_gui.data.loading import load
from rnca_gui.files.export.items import metric_file
from rnca_gui.files.study.opening import read_study
from rnca_gui.paths import state_dir
from rnca_gui.ui.app.exploration import run_until
from rnca_gui.ui.documents.documents import Documents
from rnca_gui.ui.shell.window import Window
from tests.leaky_tables import in_groups

y = np.random.default_rng(0).permutation(40) % 2
X = np.random.default_rng(1).normal(size=(40, 5)) + 3 * y[:, None]
IMAGES = np.broadcast_to(np.arange(40, dtype=np.uint8)[:, None, None], (40, 6, 6))


def windows():
    return [w for w in QApplication.topLevelWidgets() if isinstance(w, Window) and w.isVisible()]


@pytest.fixture
def opened(qtbot):
    views = []

    def open_it(*arguments, **options):
        before = windows()
        views.append(explore(*arguments, block=False, lams=[1, 9], **options))
        [window] = [each for each in windows() if each not in before]
        return views[-1], window

    yield open_it
    for view in views:
        view.close()


def test_what_it_returns_follows_the_window_and_outlasts_it(qtbot, opened, settle, tmp_path):
    view, window = opened(X, y, images=IMAGES, lam=1)
    workspace = window.current
    field = workspace.controls["lam"].field
    field.selectAll()
    qtbot.keyClicks(field, "3\r")
    assert (view.lam, view.metric.lam, view.metric.finished) == (3, 3, True)
    task = settle(workspace).task
    (tmp_path / "m.npz").write_bytes(metric_file(workspace.snapshot))
    exported = load_metric(tmp_path / "m.npz")
    assert type(exported) is type(view.metric)
    np.testing.assert_array_equal(view.metric.transform(X), exported.transform(X))
    for metric in (view.metric, exported):
        assert metric.predict(X).tolist() == y.astype(str).tolist()
    np.testing.assert_array_equal(task.train.dataset.pictures, IMAGES * 6)

    plot = workspace.scatters.columns[-1].scatters["test"]
    width, height = plot.width(), plot.height()
    corners = [QPoint(x, y) for x in (1, width // 2) for y in (1, height - 1)]
    qtbot.wait(800)
    pixels = plot.to_pixels(plot.points)
    shift = Qt.KeyboardModifier.ShiftModifier
    qtbot.mousePress(plot, Qt.MouseButton.LeftButton, shift, corners[0])
    for corner in (corners[1], corners[3], corners[2]):
        qtbot.mouseMove(plot, corner)
    qtbot.mouseRelease(plot, Qt.MouseButton.LeftButton, shift, corners[2])
    caught = task.test.X[pixels[:, 0] < width // 2]
    features = task.preprocessing.apply(X)
    expected = np.flatnonzero((features[:, None] == caught).all(axis=2).any(axis=1))
    assert 0 < len(expected) < len(task.test.y)
    np.testing.assert_array_equal(view.selection, expected)

    view.lam = 5
    assert window.close()
    assert (view.closed, view.lam, view.metric.lam, view.metric.finished) == (True, 5, 5, True)
    np.testing.assert_array_equal(view.selection, expected)


def test_two_windows_leave_the_host_and_the_preferences_alone(opened):
    before = sys.excepthook, sys.getswitchinterval()
    first, window = opened(X, y, lam=1)
    second, _ = opened(X[:, :3], y, lam=9)
    first.lam = 2
    Documents.of(window).recovery.save()
    assert [each.metric.matrix.shape for each in (first, second)] == [(2, 5), (2, 3)]
    first.close()
    assert (second.closed, second.metric.lam) == (False, 9)
    second.close()
    assert (sys.excepthook, sys.getswitchinterval()) == before
    assert not [path for path in state_dir().rglob("*") if path.is_file()]


def test_a_table_keeps_its_names_and_a_saved_study_holds_it(opened, settle, tmp_path, monkeypatch):
    table = {"a": X[:, 0], "colour": ["red", "blue", None, "NA"] * 10, "kind": y}
    table["who"] = np.arange(40) // 4
    others = {name: np.asarray(column)[:12] for name, column in table.items()}
    view, window = opened(table, "kind", groups="who", test=(others, "kind"), methods=PCA(1))
    snapshot = settle(window.current)
    data = snapshot.task.train.dataset
    assert data.feature_names == ("a", "colour=blue", "colour=NA", "colour=red")
    assert (data.default_label, data.subject_column) == ("kind", "who")
    assert sorted(snapshot.task.test.rows) == list(range(40, 52))
    assert (snapshot.failures, snapshot.spec.method[0].split(":")[1]) == ((), "PCA")
    placed = view.metric.transform({"colour": ["red"], "a": X[:1, 0]})
    position = snapshot.task.train.rows.tolist().index(0)
    np.testing.assert_allclose(placed[0], view.metric.train_points[position], atol=1e-4)
    monkeypatch.setattr(
        "rnca_gui.ui.documents.documents.where_to_save", lambda *_: tmp_path / "s.rnca"
    )
    assert Documents.of(window).save()
    shutil.rmtree(Path(data.source.path).parent)
    assert load(read_study(tmp_path / "s.rnca").spec("faces").train).checksum == data.checksum


def test_ignored_columns_a_further_label_and_a_column_of_parts(opened, settle):
    table = {"a": X[:, 0], "b": X[:, 1], "day": np.arange(40).astype("datetime64[D]")}
    table |= {"name": [f"p{n}" for n in range(40)], "part": ["train"] * 30 + ["test"] * 10}
    view, window = opened(
        table,
        y * 1.0,
        test="part",
        ignore=["day", "name", "part"],
        by=["f", "m"] * 20,
        classes=[0.0, 1.0],
    )
    snapshot = settle(window.current)
    data = snapshot.task.train.dataset
    assert (data.feature_names, data.labels[snapshot.spec.by].classes) == (("a", "b"), ("f", "m"))
    assert sorted(snapshot.task.test.rows) == list(range(30, 40))
    np.testing.assert_array_equal(
        view.metric.predict(csr_matrix(X[:, :2])), view.metric.predict(table)
    )


def test_in_a_script_it_returns_when_the_window_closes(qtbot):
    QTimer.singleShot(0, lambda: windows()[0].close())
    view = explore(X, y, test=np.arange(10), lam=2, lams=[2])
    assert view.closed
    assert len(view.metric.train_labels) == 30


def test_the_host_goes_on_if_the_wait_ends_before_qt_has_quit(qtbot):
    last = QWidget()
    last.show()
    polls = []

    def done():
        """Closes the last window in the same pass of the loop as the one that sees it closed."""
        polls.append(None)
        return len(polls) > 1 and last.close()

    run_until(done, as_main_loop=True)
    QApplication.processEvents()
    dialog = QDialog()
    QTimer.singleShot(0, dialog.accept)
    assert dialog.exec() == QDialog.DialogCode.Accepted


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"y": y[1:]}, "X has 40 samples, but y has 39"),
        ({"y": y * 0}, "two classes or more"),
        ({"y": X[:, 0]}, "is a measurement"),
        ({"y": "kind"}, "X is no data frame"),
        ({"X": {"a": X[:, 0]}, "y": "kind"}, "no column of X. It has: a"),
        ({"X": {"id": [f"s{i}" for i in range(40)]}}, "'id' has 40 different texts"),
        ({"X": X[:, 0]}, r"shape \(40,\)"),
        ({"X": [[1, 2], [3]]}, "array of numbers"),
        ({"X": X * np.inf}, "infinite"),
        ({"X": "data.csv"}, "rnca-gui"),
        ({"images": IMAGES[1:]}, "but images has 39"),
        ({"images": X}, r"shape \(5,\)"),
        ({"images": ["nowhere.png"] * 40}, "cannot be found"),
        ({"groups": [1, 2]}, "but groups has 2"),
        ({"test": 0.3}, "test_share"),
        ({"test": [0] * 40}, "choose some of the samples"),
        ({"test": ["train", "test"]}, "but test has 2"),
        ({"X": {"a": y}, "test": ({"b": y}, y)}, "X_test has no column a"),
        ({"images": IMAGES, "test": (X, y)}, "images for both sets"),
        ({"test": [40]}, "rows 0 to 39"),
        ({"test": (X[:, :2], y)}, r"X_test has \(40, 2\)"),
        ({"methods": [3]}, "scikit-learn estimators"),
        ({"methods": "svc"}, "not a method"),
        ({"normalize": "length"}, "Did you mean 'normalise'"),
        ({"random_state": 1}, "Did you mean 'seed'"),
        ({"X": {"a": X[:, 0]}, "ignore": "b"}, "ignore='b' is no column"),
        ({"by": y, "test": (X, y)}, "column of both frames"),
        ({"lam": -1}, "at least 0"),
    ],
)
def test_a_bad_argument_is_named_and_opens_no_window(qapp, changes, words):
    with pytest.raises(ValueError, match=words):
        explore(**{"X": X, "y": y, "block": False} | changes)
    assert not windows()


def test_the_example_of_the_manual_runs(qapp, monkeypatch):
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    page = (Path(__file__).parents[2] / "docs" / "reference" / "api.md").read_text("utf-8")
    exec(page.split("\n## explore\n")[1].split("```")[1].removeprefix("python"), names := {})
    assert not names["view"].closed
    names["view"].close()


def test_naming_it_loads_neither_qt_nor_numba():
    code = "import sys; from rnca_gui import explore; print({'PyQt6', 'numba'} & set(sys.modules))"
    root = Path(rnca_gui.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"set()"


def test_in_a_kernel_the_window_lives_between_cells(qtbot, tmp_path):
    kernel, client = start_new_kernel(cwd=Path(rnca_gui.__file__).parents[1])
    mark = tmp_path / "mark"
    try:
        code = (
            "import numpy, pathlib, rnca_gui\nfrom PyQt6.QtCore import QTimer\n"
            "view = rnca_gui.explore(numpy.eye(8), [0, 1] * 4)\n"
            f"QTimer.singleShot(50, lambda: pathlib.Path({str(mark)!r}).touch())"
        )
        assert client.execute_interactive(code, timeout=60)["content"]["status"] == "ok"
        qtbot.waitUntil(mark.exists, timeout=30_000)
        reply = client.execute_interactive("assert not view.closed", timeout=60)
        assert reply["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("with_id", "switch"), [(False, {"group_copies": False}), (True, {"subject": "none"})]
)
def test_a_leak_is_mended_unless_that_is_switched_off(opened, settle, with_id, switch):
    columns = in_groups(60, 4, spread=0.01) | ({"who": np.arange(240) // 4} if with_id else {})
    labels = columns.pop("label")
    mended = settle(opened(columns, labels, lam=1)[1].current)
    assert mended.warnings == () and mended.rnca.error("test") > 0.3
    assert settle(opened(columns, labels, lam=1, **switch)[1].current).warnings
