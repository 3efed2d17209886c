"""Parquet, Feather and JSON give what the same table gives as CSV."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rnca_gui.data.loading import load
from rnca_gui.data.reading import original
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.faces.spec import FacesSpec
from tests.data.downloads import pictures, smooth, texts, write
from tests.pictures import encoded

COLUMNS = {
    "size": [1.5, None, 0.25, 4.0, 2.5, 3.0],
    "count": [3, 1, 4, 1, 5, 3],
    "city": ["Oslo", "Zürich", None, "Oslo", "Bern", "Bern"],
    "tall": [True, False, True, True, False, False],
    "class": ["b", "a", "b", "a", "b", "a"],
}
FRAME, PANDAS = pl.DataFrame(COLUMNS), pd.DataFrame(COLUMNS)
SAVED = {
    "parquet": FRAME.write_parquet,
    "categorical": FRAME.cast({"city": pl.Categorical, "size": pl.Float32}).write_parquet,
    "feather": FRAME.write_ipc,
    "lines": FRAME.write_ndjson,
    "records": FRAME.write_json,
    "lists": lambda path: path.write_text(json.dumps(COLUMNS, indent=2)),
    "wrapped": lambda path: path.write_text(json.dumps({"name": "x", "rows": FRAME.to_dicts()})),
    "utf-16": lambda path: path.write_text(FRAME.write_json(), "utf-16"),
    "pandas": PANDAS.to_json,
    "pandas split": lambda path: PANDAS.to_json(path, orient="split"),
    "pandas table": lambda path: PANDAS.to_json(path, orient="table"),
    "pandas index": lambda path: PANDAS.to_json(path, orient="index"),
}
IMAGES = smooth(12, 32, 32)
VECTORS = np.random.default_rng(0).normal(size=(12, 100)).astype(np.float32)


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_samples(tmp_path, form):
    FRAME.write_csv(tmp_path / "a.csv")
    SAVED[form](tmp_path / "a.data")
    clean, data = (load(Source(str(tmp_path / name))) for name in ("a.csv", "a.data"))
    assert (data.feature_names, data.checksum) == (clean.feature_names, clean.checksum)


@pytest.mark.parametrize("kind", [pl.List(pl.Float32), pl.Array(pl.Float32, 100)])
def test_a_vector_in_each_cell_is_the_features_and_the_others_describe(tmp_path, kind):
    columns = {"label": [0, 1] * 6, "site": ["x", "x", "y"] * 4}
    pl.DataFrame(columns | {"e": pl.Series(VECTORS).cast(kind)}).write_parquet(tmp_path / "a")
    data = load(Source(str(tmp_path / "a")))
    np.testing.assert_array_equal(data.values, VECTORS)
    assert list(data.labels) == ["label", "site"]
    assert load(Source(str(tmp_path / "a"), keep=("site",))).values.shape == (12, 101)


def test_a_vector_of_another_length_is_located(tmp_path):
    vectors = [row[: 99 if index == 7 else 100] for index, row in enumerate(VECTORS.tolist())]
    pl.DataFrame({"label": [0, 1] * 6, "e": vectors}).write_parquet(tmp_path / "a")
    with pytest.raises(UserError, match="Line 8, column 'e': the vector has 99 numbers"):
        load(Source(str(tmp_path / "a")))


@pytest.fixture
def hub(tmp_path):
    """As Hugging Face publishes images: in shards for each part, with numbers for the classes."""
    info = {"info": {"features": {"label": {"names": ["calm", "glad"], "_type": "ClassLabel"}}}}
    cells = [{"bytes": encoded(image), "path": None} for image in IMAGES]
    frame = pl.DataFrame({"image": cells, "label": [0, 1] * 6})
    (data := tmp_path / "hub" / "data").mkdir(parents=True)
    shards = {"train-00000-of-00002": 0, "train-00001-of-00002": 4, "test-00000-of-00001": 8}
    for name, start in shards.items():
        metadata = {"huggingface": json.dumps(info)}
        frame.slice(start, 4).write_parquet(data / f"{name}.parquet", metadata=metadata)
    (tmp_path / "hub" / "README.md").write_text("Faces.")
    return Source(str(tmp_path / "hub"))


def test_images_in_cells_with_their_classes_and_their_split(hub):
    data = load(hub)
    np.testing.assert_array_equal(data.pictures, IMAGES)
    assert texts(data, "label") == ["calm", "glad"] * 6
    assert data.tested.tolist() == [False] * 8 + [True] * 4
    assert [each.name for each in data.skipped] == ["README.md"]
    np.testing.assert_array_equal(original(hub, data.names[5]), IMAGES[5])


def test_images_in_cells_are_embedded(hub, tmp_path):
    write_study(tmp_path / "a.rnca", StudyFile(specs={"faces": FacesSpec(hub)}, embedded=True))
    assert load(read_study(tmp_path / "a.rnca").spec("faces").train).checksum == load(hub).checksum


@pytest.mark.parametrize(
    "content",
    [
        '{"file_name": "a.png", "label": "calm"}\n{"file_name": "b.png", "label": "glad"}\n',
        '{"a.png": "calm", "b.png": "glad"}',
        '[{"file": "b.png", "is": {"mood": "glad"}}, {"file": "a.png", "is": {"mood": "calm"}}]',
    ],
)
def test_json_labels_the_images_beside_it(tmp_path, content):
    write(tmp_path, pictures(["a.png", "b.png"]) | {"metadata.jsonl": content.encode()})
    data = load(Source(str(tmp_path)))
    assert texts(data, data.default_label) == ["calm", "glad"]
