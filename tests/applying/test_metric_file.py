"""The release_*.npz files were exported by version 1.0: ORL at 8×8 pixels, and Voting."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rnca_gui import load_metric
from rnca_gui.data.loading import load
from rnca_gui.data.source import Alignment, Source
from tests.applying.results import kinds, predicted

HERE = Path(__file__).parent


def classify_as_released(path, values):
    """The lines of version 1.0's manual."""
    metric = dict(np.load(path))
    x = np.asarray(values, float).reshape(-1, len(metric["mean"]))
    x = np.where(np.isnan(x), metric["fill"], x)
    if metric["image_std"]:
        x = x - x.mean(axis=1, keepdims=True)
        x = x * metric["image_std"] / np.maximum(x.std(axis=1, keepdims=True), 1e-9)
    x = ((x - metric["offset"]) * metric["scale"] - metric["mean"]) @ metric["matrix"].T
    distances = np.linalg.norm(x[:, None] - metric["train_points"], axis=2)
    return metric["classes"][metric["train_labels"][distances.argmin(axis=1)]].tolist()


@pytest.mark.filterwarnings("ignore:.*every value is missing")
@pytest.mark.parametrize("name", ["orl", "voting"])
def test_a_released_file_does_what_its_manual_did_and_says_what_it_lacks(apply, name):
    path, values = HERE / f"release_{name}.npz", load(Source(f"sample:{name}"), Alignment(8)).values
    expected = classify_as_released(path, values)
    with pytest.warns(UserWarning, match="version 1.0, and does not say"):
        assert load_metric(path).predict(values).tolist() == expected
    found = apply(path, name)
    assert kinds(found) == ["old_metric", "other_shape" if name == "orl" else "empty_row"]
    assert predicted(found) == expected
    assert ("aligned by the eyes" in found["warnings"][1]["message"]) == (name == "orl")


def test_the_released_lines_work_on_a_new_file(export):
    snapshot, path = export(Source("sample:sonar"))
    values = snapshot.task.test.dataset.values
    assert classify_as_released(path, values) == load_metric(path).predict(values).tolist()
    new, old = np.load(path), np.load(HERE / "release_voting.npz")
    assert {n: (new[n].dtype.kind, new[n].ndim) for n in old} == {
        n: (old[n].dtype.kind, old[n].ndim) for n in old
    }
    assert new["format_version"] == 2


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_damaged_and_foreign_files_are_refused_and_nothing_is_unpickled(export, refusal, tmp_path):
    path, bad = export(Source("sample:voting"))[1], tmp_path / "bad.npz"
    arrays, trap = dict(np.load(path)), Touches(tmp_path / "ran")
    for content in (b"", b"a,b\n1,2", pickle.dumps(trap)):
        bad.write_bytes(content)
        assert "Not a metric" in refusal(bad, "voting")
    bad.write_bytes(path.read_bytes()[:3000])
    assert "Not readable as an .npz file" in refusal(bad, "voting")
    assert "no such file" in refusal(tmp_path / "none.npz", "voting")
    np.savez(bad, X=np.ones((3, 3)))
    assert "Not a metric" in refusal(bad, "voting")
    changes = [{name: np.ones((2, 1, 1))} for name in {*arrays} - {"image_shape", "feature_names"}]
    changes += [
        {"matrix": np.array([trap])},
        {"mean": arrays["mean"] * np.nan},
        {"train_labels": arrays["train_labels"] + 1},
        {"n_neighbors": 0},
        {"input": "{"},
        {"input": '{"table": {"columns": [{"name": "a"}]}, "images": null}'},
    ]
    for change in changes:
        np.savez(bad, **arrays | change)
        with pytest.raises(ValueError, match=r"bad\.npz: Not a whole metric"):
            load_metric(bad)
    np.savez(bad, **arrays | {"format_version": 3})
    assert "later RNCA Explorer" in refusal(bad, "voting")
    assert not (tmp_path / "ran").exists()


def test_placing_samples_loads_neither_qt_nor_numba():
    code = (
        "import sys, rnca_gui\n"
        "assert 'numpy' not in sys.modules\n"
        "rnca_gui.load_metric(sys.argv[1]).transform([0.0] * 16)\n"
        "assert not {'PyQt6', 'numba'} & set(sys.modules)"
    )
    command = [sys.executable, "-W", "ignore", "-c", code, HERE / "release_voting.npz"]
    subprocess.run(command, check=True, cwd=HERE.parents[1])
