import re

import numpy as np
import pytest

from rnca_gui.checkpoint import Cancelled, watching
from rnca_gui.data.corrections import Correction
from rnca_gui.data.source import Source
from rnca_gui.files.export.items import Viewed, export_items
from rnca_gui.learners.protocol import TrainingSet
from rnca_gui.learners.rnca import Rnca
from rnca_gui.methods.nca.validation import grouped_folds
from rnca_gui.methods.steps import last
from rnca_gui.studies.faces import notes, suspects
from rnca_gui.studies.faces.panels.labels import labels_json, suspects_table
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.studies.faces.tasks import Tasks


@pytest.fixture(autouse=True)
def no_svms(monkeypatch):
    monkeypatch.setattr(notes, "suits_svms", lambda task: False)


def spec_of(path, X, y, people=None, **settings):
    columns = {f"x{n}": column for n, column in enumerate(X.T)} | {"class": y}
    columns |= {} if people is None else {"subject": people}
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    path.write_text("\n".join([",".join(columns), *rows]))
    return FacesSpec(
        Source(str(path), label="class"), lams=(1.0,), lam=1.0, suspects=50, **settings
    )


@pytest.fixture
def spec(tmp_path):
    y = np.arange(120) % 3
    X = np.random.default_rng(0).normal(size=(120, 4)) + 6 * np.eye(4)[y]
    return spec_of(tmp_path / "a.csv", X, np.array(list("abc"))[y], label_noise=0.1)


def rank(spec):
    task = Tasks().make(spec)
    return task, last(suspects.rank(spec, task))


def test_flipped_labels_are_the_suspects_and_the_true_ones_are_suggested(spec):
    task, found = rank(spec)
    assert sorted(found.rows) == sorted(task.train.rows[task.train.flipped]) != []
    assert list(found.suggested) == list(found.rows % 3)
    assert (np.diff(found.probability) >= 0).all()


def test_the_probability_is_the_soft_vote_of_the_other_folds(spec):
    task, found = rank(spec)
    X, y, expected = task.train.X, task.train.y, np.zeros(len(task.train.y))
    for shuffle in range(suspects.SHUFFLES):
        for fit, held in grouped_folds(y, None, suspects.FOLDS, shuffle):
            data = TrainingSet(X[fit], y[fit], len(fit) / len(y))
            *_, last = Rnca().steps(data, {"lam": found.lam})
            Y = X @ last.weights.T
            for row in held:
                weights = np.exp(-((Y[fit] - Y[row]) ** 2).sum(axis=1))
                expected[row] += weights[y[fit] == y[row]].sum() / weights.sum() / suspects.SHUFFLES
    np.testing.assert_allclose(found.arrays["probability"], expected, atol=1e-4)


def test_a_subject_s_samples_do_not_vouch_for_each_other(tmp_path):
    """All eight samples of one person are mislabelled, and lie apart from the others."""
    rng, people = np.random.default_rng(0), np.arange(96) // 8
    X = rng.normal(size=(96, 3)) / 4 + np.c_[4 * (people % 2), 4 * (people == 0), 0 * people]
    y = np.where(people == 0, "b", np.array(list("ab"))[people % 2])
    spec = spec_of(tmp_path / "a.csv", X, y, [f"p{n}" for n in people])
    spec = spec.replace(test=spec.train)
    assert sorted(rank(spec)[1].rows) == list(range(8))
    unaware = spec.train.replace(subject="none", ignore=("subject",))
    assert len(rank(spec.replace(train=unaware, test=unaware))[1].rows) == 0


def test_wrong_names_are_found_when_each_class_is_a_subject():
    people = tuple(f"s{n}" for n in range(1, 5))
    spec = FacesSpec(Source(label="subject"), classes=people, size=8, test_share=0.2)
    task, found = rank(spec.replace(label_noise=0.07))
    assert found.judged == found.total
    assert set(found.rows[:2]) == set(task.train.rows[task.train.flipped])


def test_the_test_set_decides_nothing(spec, tmp_path):
    rng, ranked = np.random.default_rng(1), []
    for name in ("b.csv", "c.csv"):
        test = spec_of(tmp_path / name, rng.normal(size=(30, 4)), rng.choice(list("abc"), 30)).train
        ranked.append(rank(spec.replace(test=test))[1].arrays)
    np.testing.assert_equal(*ranked)


def test_a_class_of_one_is_not_accused(tmp_path):
    X = np.random.default_rng(0).normal(size=(41, 2)) + 9 * (np.arange(41) % 2)[:, None]
    snapshot = FacesStudy().compute(spec_of(tmp_path / "a.csv", X, [*"ab" * 20, "c"]))
    table = suspects_table(snapshot)
    assert table.rows == () and "Cannot judge 1 sample:" in table.caption


@pytest.mark.parametrize(
    ("y", "signal", "reason"),
    [
        (np.arange(300) % 30, 1.5, "agrees with only"),
        (np.arange(300) % 2, 0, "agrees with only|no better than a guess"),
        (np.arange(300) % 8 == 0, 0, "no better than a guess"),
    ],
)
def test_a_model_that_is_seldom_right_or_only_guesses_cannot_judge(tmp_path, y, signal, reason):
    rng, y = np.random.default_rng(0), y.astype(int)
    X = rng.normal(size=(300, 3)) + signal * rng.normal(size=(30, 3))[y] / 2
    snapshot = FacesStudy().compute(spec_of(tmp_path / "a.csv", X, [f"c{n}" for n in y]))
    assert (snapshot.suspects.arrays["suggested"] != snapshot.task.train.y).sum() > 15
    found = labels_json(snapshot)
    assert found["suspects"] == [] and found["cannot_judge"].startswith("Cannot judge. ")
    assert re.search(reason, found["cannot_judge"])
    for suffix in (".csv", ".md", ".svg"):
        text = export_items("faces")["suspects"].file(Viewed("faces", snapshot), suffix).decode()
        assert "Cannot judge" in text and re.search(reason, text)


def test_large_classes_are_judged_though_many_small_ones_are_not():
    y = np.r_[np.arange(100) % 2, np.repeat([2, 3, 4], 3)]
    suggested = np.r_[1, y[1:100], [0] * 9]
    judged, reason = suspects.judgeable(y, np.where(suggested == y, 0.9, 0.1), suggested)
    assert (judged.tolist(), reason) == ([True] * 100 + [False] * 9, "")


@pytest.mark.parametrize(("count", "scale"), [(4, 1), (6, 1), (20, 0)])
def test_tiny_and_featureless_data(tmp_path, count, scale):
    X = np.random.default_rng(0).normal(size=(count, 2)) * scale
    X[:2] += 1
    for seed in range(4):
        _, found = rank(spec_of(tmp_path / "a.csv", X, [*"ab" * (count // 2)], seed=seed))
        assert np.isfinite(found.probability).all() and found.judged <= found.total


def test_the_list_keeps_its_order_until_it_is_ranked_again(spec):
    study = FacesStudy()
    before = suspects_table(study.compute(spec)).rows
    name, suggested = before[0][1].text, before[0][3].text
    spec = spec.replace(corrections=(Correction(name, "class", suggested),), lam=3.0)
    for each in (study, FacesStudy()):
        after = suspects_table(each.compute(spec)).rows
        assert [row[:-1] for row in after] == [row[:-1] for row in before]
        assert [row[-1].text for row in after] == [suggested] + [""] * (len(before) - 1)
    again = suspects_table(study.compute(spec.replace(ranked_with=spec.corrections))).rows
    assert {row[1].text for row in again} == {row[1].text for row in before[1:]}


@pytest.mark.parametrize("where", ["Checking the labels", ""])
def test_a_cancelled_ranking_ends_as_an_undisturbed_one(spec, where):
    texts, cancelled = [], []

    def cancel(text, done, total):
        texts.append(text)
        if cancelled or (text == where and texts.count("Checking the labels") > 20):
            cancelled.append(text)
            raise Cancelled

    study = FacesStudy()
    with pytest.raises(Cancelled), watching(cancel):
        study.compute(spec)
    np.testing.assert_equal(study.compute(spec).suspects.arrays, rank(spec)[1].arrays)


def test_a_saved_ranking_is_not_computed_again_unless_it_is_damaged(spec, monkeypatch):
    snapshot, study = FacesStudy().compute(spec), FacesStudy()
    study.restore(spec, {**snapshot.results(), "suspects/suggested": np.full(60, 7)})
    assert suspects_table(study.compute(spec)) == suspects_table(snapshot)
    monkeypatch.setattr(suspects, "rank_labels", None)
    study.restore(spec, snapshot.results())
    assert suspects_table(study.compute(spec)) == suspects_table(snapshot)


def test_the_exported_sheet_names_each_suspect(spec):
    snapshot = FacesStudy().compute(spec)
    drawing = export_items("faces")["suspects"].file(Viewed("faces", snapshot), ".svg").decode()
    for _, name, given, suggested, *_ in suspects_table(snapshot).rows:
        assert f">{name.text}<" in drawing and f"{given.text} → {suggested.text}" in drawing


def test_undoing_rank_again_ranks_nothing_beside_three_pins(spec, monkeypatch):
    study, plain = FacesStudy(), spec.replace(suspects=0)
    row = suspects_table(study.compute(spec)).rows[0]
    spec = spec.replace(
        corrections=(Correction(row[1].text, "class", row[3].text),),
        pins=tuple(plain.replace(lam=lam) for lam in (2.0, 3.0, 4.0)),
    )
    before = suspects_table(study.compute(spec))
    study.compute(spec.replace(ranked_with=spec.corrections))
    monkeypatch.setattr(suspects, "rank_labels", None)
    assert suspects_table(study.compute(spec)) == before
