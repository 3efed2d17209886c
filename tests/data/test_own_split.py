"""A data set's own split, and class folders beside a table."""

import pytest

from rnca_gui.data.dataset import MISSING, Question
from rnca_gui.data.loading import NO_LABELS, load
from rnca_gui.data.source import Source
from tests.data.downloads import pictures, table, texts, write

MOODS = ("calm", "glad", "sad")
PHOTOS = [f"{MOODS[n % 3]}/p{n:02}.png" for n in range(12)]
PARTS = ["train"] * 9 + ["test"] * 3


def photos_with(folder, names=PHOTOS, **columns):
    rows = table(",".join(["file", *columns]), zip(names, *columns.values(), strict=True))
    return Source(str(write(folder, pictures(names) | {"metadata.csv": rows})))


def rows_with(folder, name, values, labels=None):
    labels = labels or [MOODS[n % 3] for n in range(len(values))]
    rows = [(n * 7 % 11 + 0.5, n * n / 7, values[n], labels[n]) for n in range(len(values))]
    write(folder, {"rows.csv": table(f"a,b,{name},label", rows)})
    return Source(str(folder / "rows.csv"))


def names_tested(data):
    return {name for name, tested in zip(data.names, data.tested, strict=True) if tested}


def test_class_folders_are_a_candidate_beside_a_table(tmp_path):
    source = photos_with(tmp_path, camera="AB" * 6, split=PARTS)
    with pytest.raises(Question, match="camera, folder"):
        load(source)
    assert load(source, ask=False).candidates == ("camera", "folder")
    data = load(source.replace(label="folder"))
    assert data.labels["folder"].classes == MOODS
    assert names_tested(data) == set(PHOTOS[9:])
    assert load(data.explicit_source).checksum == data.checksum
    assert load(source.replace(label_table="metadata.csv")).default_label == "camera"


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"label": "AB" * 6}, "label"),
        ({"mood": MOODS * 4}, "mood"),
        ({"serial": range(12)}, "folder"),
        ({"split": [0] * 9 + [1] * 3}, "folder"),
    ],
)
def test_the_one_rule_chooses_between_folders_and_columns(tmp_path, columns, label):
    data = load(photos_with(tmp_path, **columns))
    assert data.default_label == label
    assert data.labels["folder"].classes == MOODS


@pytest.mark.parametrize(("mark", "label"), [("/", "folder"), ("_", "field 1")])
def test_a_table_of_the_split_leaves_the_labels_to_folders_or_names(tmp_path, mark, label):
    names = [name.replace("/", mark) for name in PHOTOS]
    data = load(photos_with(tmp_path, names, split=PARTS))
    assert data.default_label == label
    assert names_tested(data) == names_tested(load(data.explicit_source)) == set(names[9:])


def test_a_split_is_never_guessed_to_be_the_label(tmp_path):
    data = load(photos_with(tmp_path, [f"{n}.png" for n in range(12)], split=PARTS))
    assert (data.default_label, data.labels) == ("", {})
    assert NO_LABELS in data.notes


def test_file_names_give_the_split(tmp_path):
    names = [f"{part}_{n:04}_aligned.png" for n, part in enumerate(PARTS)]
    data = load(photos_with(tmp_path, names, label=MOODS * 4))
    assert names_tested(data) == set(names[9:])


def test_a_class_named_train_is_no_split(tmp_path):
    names = [f"{kind}_{n}.png" for n, kind in enumerate(("train", "test", "car") * 4)]
    assert load(photos_with(tmp_path, names, label="AB" * 6)).tested is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("train", "TTTF"),
        ("train", "1110"),
        ("is_training_image", "1110"),
        ("split", ["train", "restval", "val", "test"]),
    ],
)
def test_a_column_gives_the_split(tmp_path, name, values):
    data = load(rows_with(tmp_path, name, values * 6))
    assert data.feature_columns == ("a", "b")
    assert data.tested.tolist() == [False, False, False, True] * 6


@pytest.mark.parametrize("name", ["train", "test"])
def test_a_means_of_transport_or_a_test_result_stays_a_feature(tmp_path, name):
    data = load(rows_with(tmp_path, name, "0001" * 6))
    assert name in data.feature_columns
    assert data.tested is None


def test_a_split_that_names_no_test_part_is_reported(tmp_path):
    data = load(rows_with(tmp_path, "split", "0001" * 6))
    assert data.feature_columns == ("a", "b")
    assert data.tested is None
    assert any("does not say which samples are the test set" in note for note in data.notes)


@pytest.mark.parametrize("placeholder", ["", "-1", "hidden"])
def test_validation_is_tested_on_if_the_test_part_has_no_labels(tmp_path, placeholder):
    parts = ["train"] * 12 + ["val"] * 6 + ["test"] * 6
    source = rows_with(tmp_path, "split", parts, [*"012" * 6, *[placeholder] * 6])
    data = load(source)
    assert {texts(data, "split")[row] for row in data.tested.nonzero()[0]} == {"val"}
    label = load(source.replace(own_split=False)).labels["label"]
    assert label.classes == ("0", "1", "2")
    assert (label.codes[18:] == MISSING).all()


def test_the_placeholder_can_be_kept_as_a_class(tmp_path):
    source = rows_with(tmp_path, "split", ["train"] * 18 + ["test"] * 6, [*"012" * 6, *[-1] * 6])
    data = load(source)
    assert data.tested is None
    assert any("--without missing-words" in note for note in data.notes)
    assert "-1" in load(source.replace(without=("missing-words",))).labels["label"].classes


def test_a_competition_whose_test_photos_have_no_labels_gets_no_advice_on_its_split(folder):
    names = [
        f"{part}/im{n + start}.png" for part, start in (("train", 0), ("test", 8)) for n in range(8)
    ]
    rows = table("id,label", [(f"im{n}", n % 2) for n in range(8)])
    data = folder(pictures(names) | {"train.csv": rows})
    assert len(data) == 8 and not [note for note in data.notes if "'split'" in note]
