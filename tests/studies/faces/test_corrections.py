"""Corrections stay with their samples, leave the split alone, and are told in every result."""

import json
import shlex

import numpy as np
import pytest

from rnca_gui.cli.main import main
from rnca_gui.cli.specs import as_command
from rnca_gui.data import corrections as reasons
from rnca_gui.data.correcting import Corrector
from rnca_gui.data.corrections import Correction
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.export import report
from rnca_gui.files.export.items import Viewed, coordinates_of, export_items
from rnca_gui.studies.faces import notes
from rnca_gui.studies.faces.panels.narration import faces_setting
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.studies.faces.tasks import Tasks
from rnca_gui.studies.summaries import summary_of
from tests.study_files import write_photos, write_table


@pytest.fixture(autouse=True)
def no_svms(monkeypatch):
    monkeypatch.setattr(notes, "suits_svms", lambda task: False)


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "table.csv")


@pytest.fixture
def spec(table):
    return FacesSpec(Source(str(table), label="kind"), lam=1.0, lams=(1.0,))


def task_of(spec):
    return Tasks().make(spec)


def with_changes(spec, changes, role="train"):
    places = {(role, int(row)): new for row, new in changes.items()}
    return spec.replace(corrections=Corrector(task_of(spec)).changed(spec.corrections, places))


def labels_of(part, task):
    return {int(row): task.classes[code] for row, code in zip(part.rows, part.y, strict=True)}


def all_labels(task):
    return labels_of(task.train, task) | labels_of(task.test, task)


def other(name):
    return "ab"[name == "a"]


def edit(table, change):
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([header, *change(rows)]))


@pytest.mark.parametrize("settings", [{}, {"label_noise": 0.3, "train_share": 0.7}])
def test_only_the_corrected_samples_change(spec, settings):
    before = task_of(spec := spec.replace(**settings))
    expected, changes = {}, {}
    for name in ("train", "test"):
        expected[name] = labels = labels_of(getattr(before, name), before)
        first, second, third = list(labels)[:3]
        changes |= {first: other(labels[first]), second: other(labels[second]), third: None}
    after = task_of(with_changes(spec, changes))
    for name, labels in expected.items():
        wanted = [(row, changes.get(row, label)) for row, label in labels.items()]
        assert list(labels_of(getattr(after, name), after).items()) == [w for w in wanted if w[1]]


def test_an_excluded_row_does_not_decide_the_normalisation(spec):
    task = task_of(with_changes(spec, {task_of(spec).train.rows[0]: None}))
    values = task.train.dataset.values
    kept = values[task.train.rows]
    for part in (task.train, task.test):
        standard = (values[part.rows] - kept.mean(axis=0)) / kept.std(axis=0)
        np.testing.assert_allclose(part.X / task.train.X.std(axis=0), standard, atol=1e-5)


def test_the_original_label_takes_a_correction_back(spec):
    assert len((changed := with_changes(with_changes(spec, {0: None}), {0: "b"})).corrections) == 1
    assert with_changes(changed, {0: "a"}) == spec


def test_mending_the_label_noise_is_a_correction(spec):
    task = task_of(spec := spec.replace(label_noise=0.2))
    wrong = task.train.rows[task.train.flipped]
    mended = task_of(with_changes(spec, {row: "ab"[row % 2] for row in wrong}))
    assert len(wrong) > 2 and not mended.train.flipped.any()
    assert all_labels(mended) == all_labels(task_of(spec.replace(label_noise=0)))


def test_they_follow_their_samples_through_other_settings(spec):
    spec, parts = with_changes(spec, {0: "b", 1: None}), set()
    fewer_features = {"train": spec.train.replace(ignore=("u",))}
    for changes in ({"seed": 1}, {"seed": 2}, {"test_share": 0.8}, fewer_features):
        labels = all_labels(task := task_of(spec.replace(**changes)))
        assert labels == {row: "ab"[row % 2 or row == 0] for row in range(36) if row != 1}
        parts |= {task.outcomes[0].part}
    assert parts == {"train", "test"}


def test_they_wait_while_another_label_is_chosen():
    glasses = FacesSpec(Source(label="glasses"), size=8)
    spec = with_changes(glasses, {0: "yes", 1: None})
    gender = spec.replace(train=Source(label="gender"))
    assert all_labels(task := task_of(gender)) == all_labels(
        task_of(gender.replace(corrections=()))
    )
    assert {each.obstacle for each in task.outcomes} == {reasons.OTHER_LABEL}
    back = with_changes(gender, {0: None}).replace(train=spec.train, size=10)
    labels = all_labels(task_of(back))
    assert (len(back.corrections), labels[0], 1 in labels) == (3, "yes", False)


def test_rows_are_found_after_the_file_is_sorted_and_cut(spec, table):
    spec = with_changes(spec, {4: "b", 7: None})
    edit(table, lambda rows: rows[:1:-1])
    labels = all_labels(task := task_of(spec))
    assert [each.row for each in task.outcomes] == [31, 28]
    assert labels == {35 - r: "ab"[r % 2 or r == 4] for r in range(2, 36) if r != 7}


@pytest.mark.parametrize(
    ("change", "obstacle"),
    [
        (lambda rows: rows[1:], reasons.NOT_FOUND),
        (lambda rows: ["9,9,9,a", *rows[1:]], reasons.NOT_FOUND),
        (lambda rows: [rows[0][:-1] + "b", *rows[1:]], reasons.GIVEN_CHANGED),
    ],
)
def test_an_edited_row_loses_its_correction_with_a_warning(spec, table, change, obstacle):
    corrected = with_changes(spec, {0: None})
    edit(table, change)
    snapshot = FacesStudy().compute(corrected)
    assert all_labels(snapshot.task) == all_labels(task_of(spec))
    (warning,) = snapshot.warnings
    assert warning.kind == "corrections_unused" and obstacle in warning.text


def test_copies_are_told_apart(spec, table):
    edit(table, lambda rows: [*rows, rows[0], rows[0][:-1] + "b", rows[0]])
    for row in (0, 36, 37, 38):
        assert set(range(39)) - set(all_labels(task_of(with_changes(spec, {row: None})))) == {row}
    excluded = with_changes(spec, {0: None})
    edit(table, lambda rows: rows[1:])
    assert len(all_labels(task_of(excluded))) == 38


def test_images_of_an_array_are_found_at_any_size_and_place(tmp_path):
    images = np.random.default_rng(0).integers(0, 255, (20, 10, 10), np.uint8)
    np.savez(path := tmp_path / "a.npz", X=images, y=np.arange(20) % 2)
    spec = with_changes(FacesSpec(Source(str(path)), size=6), {3: None})
    np.savez(path, X=images[::-1], y=np.arange(20)[::-1] % 2)
    for size in (6, 10, 32):
        assert [each.row for each in task_of(spec.replace(size=size)).outcomes] == [16]


def test_photos_are_found_when_others_are_removed(tmp_path):
    folder = write_photos(tmp_path / "people")
    spec = with_changes(FacesSpec(Source(str(folder), label="kind"), size=6), {5: None})
    (folder / "photos" / "é0.png").unlink()
    task = task_of(spec)
    (outcome,) = task.outcomes
    assert outcome.excludes and task.train.dataset.names[outcome.row] == "photos/é5.png"


def test_a_second_data_set_has_its_own_corrections(spec, tmp_path):
    spec = spec.replace(test=Source(str(write_table(tmp_path / "other.csv", seed=1))))
    spec = with_changes(with_changes(spec, {0: "b"}, "test"), {2: None})
    task = task_of(spec)
    train, test = labels_of(task.train, task), labels_of(task.test, task)
    assert (train[0], test[0], 2 in train, 2 in test) == ("a", "b", False, True)
    assert [each.data for each in spec.without_corrections("test").corrections] == ["train"]


@pytest.mark.parametrize("new", [None, "b"])
def test_one_class_is_not_enough(spec, new):
    with pytest.raises(UserError, match="leave no training sample of 'a'"):
        with_changes(spec, dict.fromkeys(range(0, 36, 2), new))
    typed = tuple(Correction(f"row {row + 1}", "kind", new) for row in range(0, 36, 2))
    with pytest.raises(UserError, match="leave no training sample of 'a'"):
        FacesStudy().compute(spec.replace(corrections=typed))


def test_a_test_set_must_be_left(spec):
    with pytest.raises(UserError, match="every test sample"):
        with_changes(spec, dict.fromkeys(task_of(spec).test.rows))


@pytest.mark.parametrize(("part", "noun"), [("train", "training"), ("test", "test")])
def test_emptying_one_class_of_three_is_a_warning(spec, table, part, noun):
    edit(table, lambda rows: [row[:-1] + "abc"[at % 3] for at, row in enumerate(rows)])
    labels = labels_of(getattr(task := task_of(spec), part), task)
    spec = with_changes(spec, {row: None for row in labels if labels[row] == "b"})
    snapshot = FacesStudy().compute(spec.replace(validate=True, resamples=2, suspects=5))
    assert any(f"no {noun} sample of 'b'" in each.text for each in snapshot.warnings)
    json.dumps(summary_of("faces", snapshot), allow_nan=False)


def test_every_result_says_that_the_test_set_was_changed(spec, monkeypatch):
    first, second = task_of(spec).test.rows[:2]
    edited = with_changes(spec, {first: other("ab"[first % 2]), second: None})
    curves = Viewed("faces", FacesStudy().compute(edited.replace(resamples=2, learning_curve=True)))
    for key in ("bias_variance", "learning_curve"):
        assert b"Test (edited)" in export_items("faces")[key].file(curves, ".csv")
    snapshot, words = FacesStudy().compute(edited), "1 test label edited and 1 test sample excluded"
    (warning,) = summary_of("faces", snapshot)["warnings"]
    assert warning["kind"] == "test_edited" and words in warning["message"]
    assert faces_setting(snapshot).startswith(words)
    result = Viewed("faces", snapshot)
    assert b"Test (edited) %" in export_items("faces")["errors"].file(result, ".csv")
    assert words.encode() in export_items("faces")["by_lambda"].file(result, ".md")
    monkeypatch.setattr(report, "figure_address", lambda *_: "")
    assert f"The test set was changed: {words}" in report.report_file([result]).decode()
    places = coordinates_of(result)
    at = [column.title for column in places.columns].index("label_corrected")
    assert [row[1].text for row in places.rows if row[at].value] == [f"row {first + 1}"]
    (pinned,) = FacesStudy().compute(spec.replace(pins=(edited,))).warnings
    assert f"pin 1 was changed: {words}" in pinned.text


def test_other_seeds_test_on_corrected_training_samples(spec):
    spec = with_changes(spec, {task_of(spec).train.rows[0]: None})
    assert FacesStudy().compute(spec).warnings == ()
    assert [each.kind for each in FacesStudy().compute(spec.replace(repeats=2)).warnings] == [
        "test_edited"
    ]


def test_the_copied_command_and_the_study_reproduce_the_result(spec, table, tmp_path, capsys):
    # Enough training rows for the model to judge their labels.
    spec = spec.replace(test_share=0.2)
    content, task = table.read_bytes(), task_of(spec)
    changes = {row: other("ab"[row % 2]) for row in (*task.train.rows[:3], task.test.rows[0])}
    spec = with_changes(spec, changes).replace(suspects=10)
    spec = spec.replace(ranked_with=spec.corrections[:2])
    expected = summary_of("faces", FacesStudy().compute(spec))
    plain = summary_of("faces", FacesStudy().compute(spec.replace(corrections=())))
    assert expected["errors"] != plain["errors"] and expected["suspects"]
    study = str(tmp_path / "a.rnca")
    for words in (
        [*shlex.split(as_command("faces", spec)[0])[1:], "--save", study],
        ["run", study],
    ):
        assert main([*words, "--json"]) == 0
        printed = capsys.readouterr()
        assert json.loads(printed.out) == expected
        assert "warning: The test set was changed: 1 test label edited." in printed.err
    assert table.read_bytes() == content


def test_samples_that_share_a_name_are_told_apart(tmp_path):
    rng, names = np.random.default_rng(0), np.array([f"{n // 2}.png" for n in range(1, 21)])
    arrays = {"y": np.arange(20) % 2, "paths": names}
    np.save(features := tmp_path / "f.npy", rng.normal(size=(20, 3)))
    arrays["images"] = rng.integers(0, 255, (20, 8, 8), np.uint8)
    np.savez(path := tmp_path / "a.npz", **arrays)
    spec = with_changes(FacesSpec(Source(str(path), features=str(features))), {0: None, 4: None})
    assert [each.sample for each in spec.corrections] == ["0.png", "2.png"]
    np.save(features, np.load(features)[::-1])
    np.savez(path, **{name: array[::-1] for name, array in arrays.items()})
    assert [each.row for each in task_of(spec).outcomes] == [19, 15]


PEOPLE = FacesSpec(Source(label="subject"), classes=tuple(f"s{n}" for n in range(1, 7)), size=8)


def test_relabelling_a_person_does_not_change_who_may_vote():
    task = task_of(spec := PEOPLE.replace(protocol="others"))
    spec = with_changes(spec, {part.rows[0]: "s6" for part in (task.train, task.test)})
    task = task_of(spec)
    assert spec.test_groups(task) is None and task.train.groups is None


def test_unseen_classes_stay_on_their_own_side():
    task = task_of(spec := PEOPLE.replace(protocol="unseen"))
    trained, tested = ("train", int(task.train.rows[0])), ("train", int(task.test.rows[0]))
    corrector = Corrector(task)
    assert set(corrector.classes_for([tested])) == set(labels_of(task.test, task).values())
    assert corrector.classes_for([trained, tested]) == ()
    with pytest.raises(UserError, match="must stay unseen"):
        with_changes(spec, {tested[1]: corrector.classes_for([trained])[0]})


def test_a_correction_of_a_label_that_the_data_lacks_is_a_warning(spec):
    [correction] = with_changes(spec, {0: None}).corrections
    waiting = correction.replace(label=next(iter(task_of(spec).train.dataset.feature_columns)))
    corrections = (correction.replace(label="knid"), waiting)
    (warning,) = FacesStudy().compute(spec.replace(corrections=corrections)).warnings
    assert (
        warning.text == "Not applied, because the data has no label 'knid': 1 correction (row 1)."
    )
