import csv

import numpy as np
import pytest

from rnca_gui import load_metric
from rnca_gui.data.source import Source
from tests import own_features
from tests.applying.results import (
    assert_as_in_the_window,
    kinds,
    names,
    places,
    predicted,
    shown_classes,
)

_random = np.random.default_rng(0)
_y = np.arange(60) % 2
COLUMNS = {
    "id": [f"p{n}" for n in range(60)],
    "weight": ["" if n == 4 else round(x, 2) for n, x in enumerate(_random.normal(2 * _y))],
    "colour": [["red", "green", "blue", ""][n] for n in _random.integers(0, 3, 60) + _y],
    "smokes": _random.choice(["yes", "no"], 60).tolist(),
    "doors": _random.choice(["2", "3", "5more"], 60).tolist(),
    "class": ["ab"[n] for n in _y],
}
FEATURES = ["weight", "colour", "smokes", "doors"]


def write(path, order=tuple(COLUMNS), rows=range(60), header=True, **options):
    with path.open("w", newline="") as file:
        lines = [[COLUMNS[name][row] for name in order] for row in rows]
        csv.writer(file, **options).writerows([order] * header + lines)
    return path


@pytest.fixture
def trained(export, apply, tmp_path):
    snapshot, metric = export(Source(str(write(tmp_path / "train.csv"))), n_components=3)
    assert_as_in_the_window(found := apply(metric, tmp_path / "train.csv"), snapshot, False)
    return metric, found


@pytest.mark.parametrize("name", ["voting", "breast_cancer_wisconsin"])
def test_ties_between_equal_rows_go_as_in_the_window(export, apply, name):
    for k in (1, 2, 3, 5):
        source = Source(f"sample:{name}", without=("copies",))
        snapshot, metric = export(source, lam=1.0, lams=(1.0,), n_neighbors=k, label_noise=0.3)
        assert_as_in_the_window(apply(metric, name), snapshot)


def test_columns_in_any_order_without_the_label_and_one_row_at_a_time(trained, apply, tmp_path):
    metric, whole = trained
    assert names(whole) == COLUMNS["id"]
    for rows in ([9, 4, 30], [4], [COLUMNS["doors"].index("2")], [COLUMNS["smokes"].index("no")]):
        found = apply(metric, write(tmp_path / "new.csv", FEATURES[::-1], rows, delimiter=";"))
        np.testing.assert_allclose(places(found), places(whole)[rows], atol=1e-4)
        assert names(found) == [f"row {n + 1}" for n in range(len(rows))]
        assert found["warnings"] == []


def test_a_table_without_a_header_is_taken_in_order_and_says_so(trained, apply, refusal, tmp_path):
    metric, whole = trained
    for order in (FEATURES, list(COLUMNS)):
        found = apply(metric, write(tmp_path / "new.csv", order, header=False))
        assert (predicted(found), kinds(found)) == (predicted(whole), ["columns_by_position"])
    short = write(tmp_path / "new.csv", FEATURES[1:], header=False)
    assert "It has 3 columns of values, but training had 4" in refusal(metric, short)


def test_missing_columns_are_listed_and_text_among_numbers_is_located(trained, refusal, tmp_path):
    metric, new = trained[0], tmp_path / "new.csv"
    assert "2 columns that training had: weight, doors" in refusal(
        metric, write(new, ["id", "colour", "smokes"])
    )
    new.write_text("weight,colour,smokes,doors\nheavy,red,no,2\n")
    assert "Line 2, column 'weight': 'heavy'" in refusal(metric, new)


def test_odd_rows_keep_their_place_and_are_flagged(trained, apply, tmp_path):
    lines = [
        "Weight,colour,smokes,doors",
        "1,pink,no,2",
        "1,red",
        "1,,no,2",
        "?,NA,?,?",
        "1,RED,no,2",
    ]
    (tmp_path / "new.csv").write_text("\n".join([*lines, "1,red,no,2"]))
    found = apply(trained[0], tmp_path / "new.csv")
    rows = found["predictions"]
    flags = [["unknown_category"], ["unreadable"], [], ["empty_row"], [], []]
    assert [row["flags"] for row in rows] == flags
    assert rows[0]["coordinates"] == rows[2]["coordinates"] != rows[4]["coordinates"]
    assert rows[4]["coordinates"] == pytest.approx(rows[5]["coordinates"], abs=1e-5)
    assert found["warnings"][0]["columns"] == ["colour"]
    assert "colour=pink" in found["warnings"][0]["message"]
    (tmp_path / "new.csv").write_text("weight,colour,smokes,doors\n,red,no,2\n,red,yes,3")
    [warning] = apply(trained[0], tmp_path / "new.csv")["warnings"]
    assert (warning["kind"], warning["columns"]) == ("empty_column", ["weight"])


class Frame:
    """As much of a data frame as pandas and Polars have in common."""

    def __init__(self, columns):
        self.columns, self._values = list(columns), columns

    def __getitem__(self, name):
        return np.array(self._values[name])


def test_frames_mappings_and_arrays_give_what_the_file_gives(trained, export, tmp_path):
    metric, whole = load_metric(trained[0]), trained[1]
    gaps = {"weight": [np.nan if x == "" else x for x in COLUMNS["weight"]]}
    columns = COLUMNS | gaps | {"colour": [text or None for text in COLUMNS["colour"]]}
    dataset = export(Source(str(tmp_path / "train.csv")))[0].task.train.dataset
    encoded = dict(zip(dataset.feature_names, dataset.values.T, strict=True))
    records = [{name: cells[row] for name, cells in columns.items()} for row in range(60)]
    backwards = Frame(dict(reversed(columns.items())))
    for X in (backwards, columns, records, dataset.values, Frame(encoded)):
        np.testing.assert_allclose(metric.transform(X), places(whole), atol=1e-4)
    assert (
        metric.predict({name: cells[0] for name, cells in columns.items()}) == predicted(whole)[0]
    )
    with pytest.raises(ValueError, match="rows of 8 features"):
        metric.predict(np.ones((3, 5)))
    with pytest.raises(ValueError, match="infinite"):
        metric.predict(np.full(8, np.inf))


@pytest.mark.parametrize("vote", ["hard", "soft"])
@pytest.mark.parametrize("balanced", [False, True])
def test_probabilities_equal_a_count_by_hand(export, apply, tmp_path, vote, balanced):
    source, settings = Source(str(write(tmp_path / "t.csv"))), {"label_noise": 0.2, "seed": 1}
    snapshot, path = export(source, vote=vote, balanced_vote=balanced, n_neighbors=4, **settings)
    test, fit, y = snapshot.task.test, snapshot.rnca.projection, snapshot.task.train.y
    squares = np.square(fit.test[:, None] - fit.train, dtype=float).sum(axis=2)
    weights = np.exp(squares.min(axis=1, keepdims=True) - squares)
    weights = weights if vote == "soft" else squares.argsort().argsort() < 4
    votes = weights @ np.eye(2)[y] / (np.bincount(y) if balanced else 1)
    expected = votes / votes.sum(axis=1, keepdims=True)
    assert len(set(np.bincount(y))) == 2
    shares = load_metric(path).predict_proba(test.dataset.values[test.rows])
    np.testing.assert_allclose(shares, expected, atol=1e-3)
    top = [row["probability"] for row in apply(path, source.path)["predictions"]]
    np.testing.assert_allclose(np.array(top)[test.rows], expected.max(axis=1), atol=1e-3)


def test_where_test_samples_voted_on_each_other_the_training_set_votes(export, apply, tmp_path):
    source = Source(str(write(tmp_path / "t.csv")))
    found = apply(export(source, protocol="within")[1], source.path)
    assert kinds(found) == ["protocol"]
    assert_as_in_the_window(found, export(source)[0], by_name=False)


def test_a_collapsed_metric_gives_the_commonest_class_and_says_so(export, apply):
    snapshot, metric = export(Source("sample:voting"), lam=1e9, lams=(1e9,))
    found = apply(metric, "voting")
    assert (set(predicted(found)), kinds(found)[0]) == (set(shown_classes(snapshot)), "collapsed")


@pytest.mark.parametrize("stored", ["csv", "npy"])
def test_a_metric_of_own_features_takes_features_and_no_photos(
    export, apply, refusal, tmp_path, stored
):
    photos, vectors = own_features.write_photos(tmp_path / "photos"), own_features.VECTORS
    (tmp_path / "f.csv").write_text(own_features.table())
    np.save(tmp_path / "f.npy", vectors)
    order = "natural" if stored == "npy" else "auto"
    source = Source(str(photos), features=str(tmp_path / f"f.{stored}"), features_order=order)
    snapshot, metric = export(source, normalise="length")
    assert_as_in_the_window(found := apply(metric, tmp_path / "f.csv"), snapshot)
    np.savez(tmp_path / "long.npz", embeddings=3 * vectors, paths=own_features.NAMES)
    assert_as_in_the_window(apply(metric, tmp_path / "long.npz"), snapshot)
    np.testing.assert_allclose(places(apply(metric, tmp_path / "f.npy")), places(found), atol=1e-4)
    assert "not on pixels" in refusal(metric, photos)
    assert np.load(metric)["format_version"] == 2


def test_a_folder_with_the_projectors_pair_of_files(export, apply, tmp_path):
    (folder := tmp_path / "projector").mkdir()
    vectors = np.random.default_rng(0).normal(size=(60, 4)) + _y[:, None]
    np.savetxt(folder / "vectors.tsv", vectors, delimiter="\t")
    (folder / "metadata.tsv").write_text("\n".join(COLUMNS["class"]))
    snapshot, metric = export(Source(str(folder)))
    assert_as_in_the_window(apply(metric, folder), snapshot, False)
