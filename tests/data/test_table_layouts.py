"""Images in cells, the layouts of JSON, and folders of several tables."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rnca_gui.data.loading import load
from rnca_gui.data.reading import original
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from tests.data.downloads import pictures, smooth, texts, write
from tests.pictures import encoded

IMAGES = smooth(24, 32, 32)
PATHS = [f"S{n // 2:03}_00{n % 2}_11.png" for n in range(12)]
MOODS = ["calm", "calm", "glad", "glad"] * 3
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)).round(3), columns=[*"abc"])
TABLE["label"] = MOODS
CSV = TABLE.to_csv(index=False)


def cells(images, paths=(None,) * 12):
    return [{"bytes": encoded(each), "path": p} for each, p in zip(images, paths, strict=True)]


def parquet(folder, **columns):
    pl.DataFrame(columns).write_parquet(folder / "t.parquet")
    return Source(str(folder / "t.parquet"))


def opened(folder, files, name="", **choices):
    write(folder, {key: text.encode() for key, text in files.items()})
    return load(Source(str(folder / name), **choices))


def assert_is_the_table(data):
    np.testing.assert_allclose(data.values, TABLE[[*"abc"]], atol=1e-6)
    assert texts(data, "label") == MOODS


def test_the_first_column_of_images_is_used_unless_it_is_ignored(tmp_path):
    source = parquet(
        tmp_path, hash=[b"x"] * 12, image=cells(IMAGES[:12]), mask=cells(IMAGES[12:]), label=MOODS
    )
    data = load(source)
    np.testing.assert_array_equal(data.pictures, IMAGES[:12])
    assert any("not those in mask" in note for note in data.notes)
    np.testing.assert_array_equal(load(source.replace(ignore=("mask",))).pictures, IMAGES[:12])
    np.testing.assert_array_equal(load(source.replace(ignore=("image",))).pictures, IMAGES[12:])


def test_paths_in_cells_give_what_the_names_in_a_folder_do(tmp_path):
    data = load(parquet(tmp_path, image=cells(IMAGES[:12], PATHS), label=MOODS))
    write(tmp_path / "f", pictures(f"{m}/{p}" for m, p in zip(MOODS, PATHS, strict=True)))
    folder = load(Source(str(tmp_path / "f")))
    assert list(data.names) == PATHS
    assert set(data.labels) - {"label"} == set(folder.labels) - {"folder"} == {"field 1"}
    assert texts(data, "field 1") == [path[:4] for path in PATHS]


def test_images_with_one_path_stay_apart(tmp_path):
    source = parquet(tmp_path, image=cells(IMAGES[:12], ["1.png", None] * 6), label=MOODS)
    data = load(source)
    np.testing.assert_array_equal(data.pictures, IMAGES[:12])
    np.testing.assert_array_equal(original(source, data.names[4]), IMAGES[4])


@pytest.mark.parametrize("orient", ["index", "columns"])
def test_json_with_text_keys(tmp_path, orient):
    text = TABLE.rename(index="s{}".format).to_json(orient=orient)
    assert_is_the_table(opened(tmp_path, {"t.json": text}, "t.json"))


def test_json_columns_are_matched_by_their_keys(tmp_path):
    columns = json.loads(TABLE.to_json())
    columns["label"] = dict(reversed(columns["label"].items()))
    assert_is_the_table(opened(tmp_path, {"t.json": json.dumps(columns)}, "t.json"))


def test_json_lines_with_nan_read_as_a_list_does(tmp_path):
    rows = TABLE.to_dict("records")
    rows[4]["b"] = np.nan
    files = {"t.json": json.dumps(rows), "t.jsonl": "\n".join(map(json.dumps, rows))}
    assert len({opened(tmp_path, files, name).checksum for name in files}) == 1


def test_json_parts_are_a_split(tmp_path):
    rows = TABLE.to_dict("records")
    data = opened(tmp_path, {"t.json": json.dumps({"train": rows[:8], "test": rows[8:]})}, "t.json")
    assert_is_the_table(data)
    assert data.tested.tolist() == [False] * 8 + [True] * 4


def test_coco_labels_its_images(tmp_path):
    write(tmp_path, pictures(["a.png", "b.png"]))
    coco = {
        "images": [{"id": 5, "file_name": "b.png"}, {"id": 7, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "calm"}, {"id": 2, "name": "glad"}],
        "annotations": [{"image_id": i, "category_id": c} for i, c in [(5, 2), (7, 1), (7, 1)]],
    }
    assert texts(opened(tmp_path, {"coco.json": json.dumps(coco)}), "label") == ["calm", "glad"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('```json\n[{"a": 1}]\n```', "Markdown fence"),
        ('// Moods\n[{"a": 1}]', "comment"),
        ('[\n/* Moods */\n{"a": 1}]', "comment"),
        ('[{"a": 1},\n// More\n{"a": 2}]', "Line 2 has a comment"),
        ('{"a": 1}\n{"a": 2}\n# End', "Line 3 has a comment"),
        ('{"a": [1, 2], "b": [3]}', "a has 2, b has 1"),
    ],
)
def test_json_that_is_refused_has_its_cause_named(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        opened(tmp_path, {"t.json": text}, "t.json")


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("train_scaled.csv", TABLE.assign(a=TABLE.a * 100)),
        ("test.csv", TABLE.drop(columns="label")),
    ],
)
def test_a_table_that_is_no_part_is_listed_without_advice(tmp_path, name, other):
    data = opened(tmp_path, {"train.csv": CSV, name: other.to_csv(index=False)})
    assert_is_the_table(data)
    assert [(each.columns, each.mend) for each in data.warnings] == [((name,), None)]


def test_configurations_are_not_stacked(tmp_path):
    with pytest.raises(UserError, match=r"0\.25/train\.csv, 1\.25/train\.csv"):
        opened(tmp_path, {"0.25/train.csv": CSV, "1.25/train.csv": CSV})


def test_shards_are_stacked_whatever_the_order_of_their_columns(tmp_path):
    parts = {
        "train-00000-of-00002.csv": TABLE[:4],
        "train-00001-of-00002.csv": TABLE[4:8],
        "test.csv": TABLE[8:][["label", *"cab"]],
    }
    data = opened(tmp_path, {name: part.to_csv(index=False) for name, part in parts.items()})
    assert_is_the_table(data)
    assert data.tested.tolist() == [False] * 8 + [True] * 4


def test_the_advice_on_features_and_labels_apart_works(tmp_path):
    tables = {"X": TABLE[[*"abc"]], "y": TABLE[["label"]]}
    files = {
        f"{name}_{part}.csv": table.to_csv(index=False)
        for name, table in tables.items()
        for part in ("train", "test")
    }
    with pytest.raises(UserError, match=r"X_train\.csv, y_train\.csv.*--label-table"):
        opened(tmp_path, files)
    for name in ("", "X_train.csv"):
        assert_is_the_table(opened(tmp_path, files, name, label_table="y_train.csv"))
