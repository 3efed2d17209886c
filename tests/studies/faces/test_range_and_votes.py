import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles

from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.learners import rnca
from rnca_gui.methods import RNCA, SoftNeighborsClassifier
from rnca_gui.studies.faces import fits
from rnca_gui.studies.faces.inspection.samples import Sample, account
from rnca_gui.studies.faces.shapes import view_bounds
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from tests.methods.nca_oracle import blobs
from tests.study_files import forbid_training

SMALL = FacesSpec(size=16)
FASHION = FacesSpec(train=Source("sample:fashion"), train_share=0.1, lams=(9.0,))


@pytest.fixture(scope="module")
def study():
    return FacesStudy()


def saved(folder, X, y, name="data"):
    np.savez(folder / f"{name}.npz", X=X, y=y)
    return Source(str(folder / f"{name}.npz"))


def check_ends(study, spec):
    run = study.compute(spec)
    lams = [fit.lam for fit in run.grid]
    assert len(lams) >= 6 and run.scale.low < lams[0] and (np.diff(lams) > 0).all()
    assert not run.grid[-1].collapsed
    assert study.compute(spec.replace(lam=run.scale.high)).rnca.collapsed
    weakest = study.compute(spec.replace(lam=run.scale.low)).rnca
    assert weakest.history[-1, 0] == pytest.approx(run.nca.history[-1, 0], rel=0.03)
    return run, weakest


@pytest.mark.parametrize("start", ["same", "random"])
def test_the_range_runs_from_ncas_fit_to_the_collapse(study, start):
    run, weakest = check_ends(study, SMALL.replace(start=start))
    distances = [cdist(*[fit.projection.test] * 2).ravel() for fit in (run.nca, weakest)]
    assert np.corrcoef(distances)[0, 1] > 0.99


@pytest.mark.parametrize("kind", ["large units", "small units", "rings", "laplacian", "subsampled"])
def test_it_does_so_on_any_data(study, tmp_path, monkeypatch, kind):
    X, y = make_circles(160, noise=0.05, random_state=0) if kind == "rings" else blobs(240, gap=3)
    if kind == "subsampled":
        monkeypatch.setattr(fits, "SMALL_SAMPLES", 60)
    source = saved(tmp_path, X * {"large units": 1e3, "small units": 0.1}.get(kind, 1), y)
    prior = "laplacian" if kind == "laplacian" else "gaussian"
    check_ends(study, FacesSpec(train=source, normalise="none", prior=prior))


def test_two_samples_of_each_class_still_have_columns_that_are_not_collapsed(study, tmp_path):
    source = saved(tmp_path, *blobs(8, 3, 2, seed=2))
    assert not any(fit.collapsed for fit in study.compute(FacesSpec(train=source)).grid)


def test_the_range_does_not_depend_on_the_test_set(study, tmp_path):
    spec = FacesSpec(train=saved(tmp_path, *blobs()))
    tests = [saved(tmp_path, *blobs(seed=seed), f"test{seed}") for seed in (1, 2)]
    first, second = (study.compute(spec.replace(test=test)).scale for test in tests)
    assert first == second


def test_a_saved_range_is_not_found_again_and_a_damaged_one_is(study, monkeypatch):
    run, reopened = study.compute(SMALL), FacesStudy()
    reopened.restore(SMALL, {**run.results(), "lam_range/lams": np.array([3.0, -1.0])})
    assert reopened.compute(SMALL).scale == run.scale
    forbid_training(monkeypatch)
    reopened.restore(SMALL, run.results())
    assert reopened.compute(SMALL).scale == run.scale


def test_the_random_start_and_the_soft_vote_are_the_estimators(study):
    spec = SMALL.replace(start="random", vote="soft", balanced_vote=True, lam=2.0, seed=4)
    run = study.compute(spec)
    train, test = run.task.train, run.task.test
    for fit in (run.nca, run.rnca):
        model = RNCA(lam=fit.lam, init="random", random_state=4).fit(train.X, train.y)
        vote = SoftNeighborsClassifier(True).fit(model.transform(train.X), train.y)
        assert fit.scores.test.predicted.tolist() == vote.predict(model.transform(test.X)).tolist()
    places = run.rca.projection
    vote = SoftNeighborsClassifier(True).fit(run.rca.scale * places.train, train.y)
    assert (run.rca.scores.test.predicted == vote.predict(run.rca.scale * places.test)).all()
    for position in range(0, len(test.y), 5):
        why = account(spec, run.task, run.rnca, Sample(run.task, "test", position), 1)
        assert why.shares.argmax() == why.predicted
    hard = study.compute(spec.replace(vote="hard"))
    for own, other in zip(run.baselines, hard.baselines, strict=True):
        assert (own.scores.test.predicted == other.scores.test.predicted).all()


def test_other_people_only_never_lets_a_person_vote_on_their_own_photo(study):
    run = study.compute(SMALL.replace(protocol="others"))
    test, places = run.task.test, run.rnca.projection.test
    distances = np.where(test.subjects[:, None] == test.subjects, np.inf, cdist(places, places))
    assert run.rnca.scores.test.predicted.tolist() == test.y[distances.argmin(axis=1)].tolist()
    why = account(run.spec, run.task, run.rnca, Sample(run.task, "test", 3), 5)
    assert [each.position for each in why.neighbours] == distances[3].argsort()[:5].tolist()
    unnamed = study.compute(run.spec.replace(train=Source(subject="none")))
    assert any("names no people" in note for note in unnamed.notes)


def test_only_the_chosen_classes_take_part(study):
    task = study.compute(FASHION.replace(classes=("sneaker", "Bag"))).task
    assert task.classes == ("Bag", "Sneaker")
    assert np.bincount(task.test.y).tolist() == [350, 350]
    for classes, cause in ((("Bag", "Hat"), "no class 'Hat'"), (("Bag", "bag"), "two classes")):
        with pytest.raises(UserError, match=cause):
            study.compute(FASHION.replace(classes=classes))


def test_every_fit_that_stops_at_its_limit_is_named(monkeypatch):
    whole = rnca.rnca_steps
    monkeypatch.setattr(rnca, "rnca_steps", lambda *a, **k: whole(*a, **{**k, "max_iter": 3}))
    notes = FacesStudy().compute(SMALL.replace(lams=(1.0, 9.0))).notes
    assert [note for note in notes if note.endswith(": NCA, RNCA λ = 1, RNCA λ = 9.")]


def test_a_far_outlier_is_left_out_of_view_and_an_ordinary_tail_is_not():
    points = np.random.default_rng(0).normal(size=(400, 2))
    whole = [points.min(axis=0), points.max(axis=0)]
    for extra, left_out in (([0, 0], 0), ([90, 0], 1)):
        bounds, outliers = view_bounds([points, np.array([extra])])
        assert outliers == [False, left_out]
        np.testing.assert_array_equal(bounds, whole)
