"""`explore` and `Metric.predict` on real pandas and Polars frames."""

import json
import shlex
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QFileDialog

from rnca_gui.data.loading import load
from rnca_gui.files.study.opening import read_study
from rnca_gui.studies.summaries import summary_of
from rnca_gui.ui.importing.dialog import ImportDialog
from tests.study_files import numbers
from tests.ui.test_explore import opened  # noqa: F401

COUNT = 60
y = np.arange(COUNT) % 2
NOISE = np.random.default_rng(0).normal(size=(COUNT, 384))
COLUMNS = {
    "height": (NOISE[:, 0] + 9 * y).tolist(),
    "rooms": [None, *np.random.default_rng(1).integers(1, 6, COUNT - 1).tolist()],
    "owner": [True, False, None] * 20,
    "colour": ["red", "blue", None, "red", "green"] * 12,
    "size": ["S", "M", "L"] * 20,
    "listed": NOISE[:, 1:4].tolist(),
    "fixed": list(NOISE[:, 4:6]),
    "day": [date(2020, 1, 1) + timedelta(row) for row in range(COUNT)],
    "kind": [None, *np.array(["cat", "dog"])[y[1:]].tolist()],
}


def in_pandas():
    kinds = {"height": "Float64", "rooms": "Int64", "owner": "boolean", "colour": "category"}
    kinds |= {"size": "string", "day": "datetime64[ns]", "kind": "category"}
    return pd.DataFrame(COLUMNS, index=[f"pet {row}" for row in range(COUNT)]).astype(kinds)


def in_polars():
    kinds = {"colour": pl.Categorical, "size": pl.Enum(["S", "M", "L"]), "kind": pl.Categorical}
    frame = pl.DataFrame(COLUMNS | {"fixed": NOISE[:, 4:6]})
    return frame.cast(kinds | {"rooms": pl.Int8})


def choose(menu, text):
    next(each for each in menu.actions() if each.text().replace("&", "") == text).trigger()


@pytest.mark.parametrize("make", [in_pandas, in_polars])
def test_typed_columns_are_learned_saved_and_predicted(
    opened,  # noqa: F811
    settle,
    make,
    tmp_path,
    monkeypatch,
):
    frame = make()
    with pytest.raises(ValueError, match=r"ignore=\['day'\]"):
        opened(frame, "kind")
    view, window = opened(frame, "kind", ignore="day", lam=1)
    snapshot = settle(window.current)
    data = snapshot.task.train.dataset
    features = dict(zip(data.feature_names, data.values.T, strict=True))
    assert set(features) == {
        *("height", "rooms", "owner", "colour=blue", "colour=green", "colour=red"),
        *("size=L", "size=M", "size=S", "listed 1", "listed 2", "listed 3", "fixed 1", "fixed 2"),
    }
    np.testing.assert_array_equal(features["rooms"], np.array(COLUMNS["rooms"], float))
    np.testing.assert_array_equal(features["owner"], np.array(COLUMNS["owner"], float))
    assert data.labels["kind"].counts() == {"cat": 29, "dog": 30}
    assert data.names[3] == ("pet 3" if make is in_pandas else "X[3]")

    rows = snapshot.task.train.rows
    for other in (in_pandas(), in_polars(), frame[list(frame.columns)[::-1]]):
        assert view.metric.predict(other)[rows].tolist() == [COLUMNS["kind"][row] for row in rows]
        np.testing.assert_array_equal(view.metric.transform(other), view.metric.transform(frame))
    assert view.metric.predict(frame[2:3]) == view.metric.predict(frame)[2]

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "a.rnca"), ""))
    choose(window.menus["File"], "Save")
    saved = load(read_study(tmp_path / "a.rnca").spec("faces").train)
    # The first sample has no label, so the study does not use it.
    np.testing.assert_array_equal(saved.values, data.values[1:])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_an_embedding_with_side_columns(qtbot, opened, settle, mean_curve, kind):  # noqa: F811
    columns = {f"e{index}": values for index, values in enumerate(NOISE.T)}
    frame = kind(columns | {"glasses": y == 1, "gender": ["f", "f", "m"] * 20})
    view, window = opened(frame, "glasses", by="gender", lam=1)
    snapshot = settle(window.current)
    assert snapshot.task.train.dataset.feature_names == tuple(columns)
    assert len(view.metric.predict(frame)) == COUNT

    choose(window.menus["Edit"], "Copy as command")
    words = shlex.split(QApplication.clipboard().text(), posix=sys.platform != "win32")[1:]
    command = [sys.executable, "-m", "rnca_gui.cli.main", *(w.strip('"') for w in words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert numbers(json.loads(done.stdout)) == pytest.approx(numbers(summary_of("faces", snapshot)))

    qtbot.keyClicks(window.current.data.train.field, "Import")
    qtbot.waitUntil(lambda: window.findChild(ImportDialog) is not None)
    dialog = window.findChild(ImportDialog)
    qtbot.waitUntil(dialog.open_button.isEnabled, timeout=30_000)
    shown = {name for name, control in dialog.options.controls.items() if control.isVisible()}
    assert shown == {"label", "subject"}
    dialog.options.features.setCurrentRow(0)
    qtbot.keyClick(dialog.options.features, Qt.Key.Key_Space)
    qtbot.waitUntil(dialog.open_button.isEnabled, timeout=30_000)
    qtbot.mouseClick(dialog.open_button, Qt.MouseButton.LeftButton)
    after = settle(window.current)
    assert (after.task.train.dataset.values.shape[1], after.spec.by) == (383, "gender")
