"""One rule chooses the label. Where it cannot, the user is asked; and a study saves each guess."""

import json

import numpy as np
import pytest

from rnca_gui.cli.main import main
from rnca_gui.data.dataset import Question, UnusedChoices, origins_of
from rnca_gui.data.guessing import ids
from rnca_gui.data.loading import load
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.files.study.opening import checked, read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.studies.faces.spec import FacesSpec
from tests.data.downloads import npz, pictures, smooth, table, texts, write
from tests.leaky_tables import in_groups, write_table

X = np.random.default_rng(0).normal(size=(12, 2)).round(3)
MOODS, SITES = ["calm", "glad", "sad"] * 4, ["north", "south"] * 6
PHOTOS = [f"p{n}.png" for n in range(12)]


def columns(header, *cells):
    return table(header, zip(*cells, strict=True))


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("a,Class,b,site", "Class"),
        ("a,cD#mood,b,site", "mood"),
        ("a,mood,b,site", "site"),
        ("a,mood,b,subject", "mood"),
    ],
)
def test_a_tables_label(read, header, label):
    assert read(columns(header, X[:, 0], MOODS, X[:, 1], SITES)).default_label == label


@pytest.mark.parametrize("form", ["0{}.03.2024", "3/{}/24", "2024-03-0{}", "2024-03-0{} 00:00:00"])
def test_dates_that_repeat_are_neither_features_nor_the_label(read, form):
    days = [form.format(1 + row % 4) for row in range(11)] + ["unknown"]
    text = columns("a,mood,b,day", X[:, 0], MOODS, X[:, 1], days)
    data = read(text)
    assert (data.default_label, data.feature_names) == ("mood", ("a", "b"))
    assert len(read(text, label="mood", keep=("day",)).feature_names) == 7
    assert read(text, label="day").default_label == "day"


def test_a_day_of_like_rows_is_the_subject(tmp_path):
    days = [f"{1 + row // 6}.3.2024" for row in range(120)]
    data = load(Source(str(write_table(tmp_path / "a.csv", {"day": days} | in_groups(20, 6)))))
    assert (data.subject_column, data.feature_names) == ("day", tuple("abcd"))


def test_an_unclear_label_is_asked_for_and_each_candidate_opens(tmp_path, capsys):
    write(tmp_path, {"a.csv": columns("mood,site,a,b", MOODS, SITES, *X.T)})
    path = str(tmp_path / "a.csv")
    assert main(["faces", path]) == 2
    assert "--label: mood, site." in capsys.readouterr().err
    assert main(["inspect", path, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["label"], found["candidates"], list(found["labels"])) == (
        None,
        *[["mood", "site"]] * 2,
    )
    assert [load(Source(path, label=name)).values.shape[1] for name in found["candidates"]] == [
        3,
        5,
    ]


def test_a_rater_is_no_label_and_two_candidates_are_a_question(folder):
    rows = columns("user.id,image,mood", SITES, PHOTOS, MOODS)
    assert folder(pictures(PHOTOS) | {"legend.csv": rows}).default_label == "mood"
    with pytest.raises(Question, match="site, mood"):
        folder({"legend.csv": columns("site,image,mood", SITES, PHOTOS, MOODS)})


def test_a_column_beside_features_does_not_replace_the_class_folders(folder, tmp_path):
    names = [f"{mood}/{name}" for mood, name in zip(MOODS, PHOTOS, strict=True)]
    write(tmp_path, {"e.csv": columns("file,camera,e0,e1", names, SITES, *X.T)})
    with pytest.raises(Question, match="folder, camera"):
        folder(pictures(names), features=str(tmp_path / "e.csv"))


def test_a_field_is_offered_without_its_number(folder):
    names = [
        f"{who}.{mood}{take}.png" for who in ("AB", "CD") for mood in ("HA", "SA") for take in "12"
    ]
    data = folder(pictures(names), label="field 2 without number")
    assert texts(data, data.default_label) == ["HA", "HA", "SA", "SA"] * 2


def test_last_columns_that_mark_one_class_each_are_the_label(read):
    ink, y = np.random.default_rng(0).integers(0, 2, (30, 9)), np.arange(30) % 6
    data = read(table("", np.c_[ink, np.eye(6, dtype=int)[y]]).lstrip())
    np.testing.assert_array_equal(data.values, ink)
    assert data.labels[data.default_label].codes.tolist() == y.tolist()


def test_several_findings_are_a_label_each(tmp_path):
    marks = np.random.default_rng(0).integers(0, 2, (12, 3))
    write(tmp_path, {"a.npz": npz(train_images=smooth(12, 16, 16), train_labels=marks)})
    data = load(Source(str(tmp_path / "a.npz")), ask=False)
    assert [data.labels[name].codes.tolist() for name in data.candidates] == marks.T.tolist()


def test_tabs_that_line_columns_up_are_one_separator(read):
    text = columns("a,b,class", *X.T, MOODS).replace(b",", b"\t")
    data = read(text.replace(b"\tglad", b"\t\tglad"))
    np.testing.assert_array_equal(data.values, X)


@pytest.mark.parametrize(
    "choice",
    [
        {"sheet": "a"},
        {"eyes": "given"},
        {"poses": ("hl",)},
        {"features_order": "sorted"},
        {"labels_from": "names"},
    ],
    ids=str,
)
def test_a_choice_with_nothing_to_act_on_is_refused(read, choice):
    with pytest.raises(UnusedChoices, match="--" + next(iter(choice)).replace("_", "-")):
        read(columns("a,b,class", *X.T, MOODS), **choice)


@pytest.fixture
def saved(tmp_path):
    write(tmp_path, {"a.csv": columns("no,a,b,mood", range(12), *X.T, MOODS)})
    source = Source(str(tmp_path / "a.csv"))
    origins = {"faces": origins_of([load(source)])}
    write_study(tmp_path / "a.rnca", StudyFile(specs={"faces": FacesSpec(source)}, origins=origins))
    return lambda: checked(read_study(tmp_path / "a.rnca"))[0].spec("faces").train


def test_a_study_saves_every_guess_and_opens_as_it_was_asked(saved, tmp_path):
    written = read_study(tmp_path / "a.rnca").spec("faces").train
    assert (written.label, written.subject, written.ids, written.separator) == (
        "mood",
        "none",
        ("no",),
        "comma",
    )
    assert saved() == Source(str(tmp_path / "a.csv"))


def test_other_rules_of_guessing_do_not_change_a_saved_study(saved, monkeypatch):
    before = load(saved())
    monkeypatch.setattr(ids, "_ids", lambda samples: ["a"])
    assert load(Source(before.source.path)).checksum != before.checksum == load(saved()).checksum


def test_a_table_that_is_saved_again_with_a_further_column_keeps_its_label(saved, tmp_path):
    text = columns("no,a,b,mood,site", range(12), *X.T, MOODS, SITES)
    write(tmp_path, {"a.csv": text.replace(b",", b";")})
    assert load(saved()).default_label == "mood"


@pytest.mark.parametrize(("others", "width"), [(3, 70), (40, 110)])
def test_few_columns_beside_a_long_series_are_no_features(read, others, width):
    values = np.random.default_rng(0).normal(size=(12, 70 + others)).round(3)
    names = [*(f"e{n}" for n in range(70)), *("g" * n for n in range(1, others + 1)), "class"]
    assert read(columns(",".join(names), *values.T, MOODS)).values.shape == (12, width)


def test_a_label_without_any_value_is_refused_by_name(read):
    rows = "".join(f"{n // 3},{n * 0.37},\n" for n in range(60))
    with pytest.raises(UserError, match="The label 'label' is empty"):
        read(f"site_id,x,label\n{rows}")
