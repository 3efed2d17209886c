from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.neighbors import KNeighborsClassifier

from rnca_gui.data.input_format import ImageFormat, RawImages
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError
from rnca_gui.paths import SAMPLE_DATA
from rnca_gui.studies.faces import shapes
from rnca_gui.studies.faces.inspection.rewinding import rewind
from rnca_gui.studies.faces.inspection.samples import (
    Sample,
    account,
    as_values,
    parts_of,
    place_of,
    read_new_photo,
    walk,
)
from rnca_gui.studies.faces.inspection.selections import Marked, find
from rnca_gui.studies.faces.snapshot import Fit, Projection
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.studies.faces.tasks import Tasks

SPEC = FacesSpec(size=12, lams=(1.0, 9.0), lam=1.0, kernel_rnca=True, n_neighbors=3)


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RNCA_HOME", str(tmp_path_factory.mktemp("home")))
        return FacesStudy().compute(SPEC)


def task_of(spec):
    return Tasks().make(spec)


def names(task, positions):
    return {Sample(task, part, at).name for part, found in positions.items() for at in found}


@pytest.mark.parametrize("part", ["train", "test"])
def test_neighbours_and_weights_are_those_of_the_definition(snapshot, part):
    task = snapshot.task
    assert snapshot.rca.scale != 1
    for fit in snapshot.compared:
        found = account(SPEC, task, fit, Sample(task, part, 7), 5)
        squares = cdist(getattr(fit.projection, part)[[7]], fit.projection.train)[0] ** 2
        if part == "train":
            squares[7] = np.inf
        p, nearest = softmax(-(fit.scale**2) * squares), np.argsort(squares)[:5]
        assert [each.position for each in found.neighbours] == nearest.tolist()
        assert found.weights == pytest.approx(p[nearest], rel=1e-3, abs=1e-9)
        assert found.shares[1] == pytest.approx(p[task.train.y == 1].sum(), rel=1e-3, abs=1e-9)


def test_the_training_samples_own_shares_add_up_to_the_fit_term(snapshot):
    task = snapshot.task
    samples = [Sample(task, "train", at) for at in range(len(task.train.y))]
    for fit, term in ((snapshot.rca, np.log), (snapshot.rnca, np.asarray)):
        shares = [account(SPEC, task, fit, each, 1).shares[each.code] for each in samples]
        assert term(shares).sum() == pytest.approx(fit.history[-1, 0], rel=1e-2)


def test_image_times_filter_adds_up_to_the_coordinate(snapshot):
    for fit in (snapshot.rca, snapshot.nca, snapshot.rnca):
        found = account(SPEC, snapshot.task, fit, Sample(snapshot.task, "test", 3), 5)
        assert found.contributions.sum(axis=1) == pytest.approx(fit.projection.test[3], abs=1e-3)


@pytest.mark.parametrize("part", ["train", "test"])
def test_an_unscored_fit_gives_the_verdicts_that_its_scores_will(snapshot, part):
    task, fit = snapshot.task, snapshot.nca
    blended = replace(fit, state="blended", scores=None)
    said = [account(SPEC, task, blended, Sample(task, part, at), 1).predicted for at in range(200)]
    assert said == getattr(fit.scores, part).predicted.tolist()


def test_within_the_test_set_a_samples_neighbours_are_other_test_samples(snapshot):
    sample = Sample(snapshot.task, "test", 3)
    found = account(SPEC.replace(protocol="within"), snapshot.task, snapshot.nca, sample, 5)
    assert {each.part for each in found.neighbours} == {"test"}
    assert sample not in found.neighbours


def test_a_known_image_brought_in_anew_lands_on_its_own_point(snapshot):
    task = snapshot.task
    sample = Sample(task, "test", 11)
    images = task.train.dataset.format.images
    again = read_new_photo(SAMPLE_DATA / "orl" / sample.name, images)
    assert np.array_equal(again.pixels, sample.pixels) and not again.flag
    for fit in (*snapshot.compared, replace(snapshot.rnca, transform=None)):
        found = account(SPEC, task, fit, again, 5)
        assert found.place == pytest.approx(fit.projection.test[11], abs=1e-3)
        assert found.predicted == fit.scores.test.predicted[11]
    assert account(SPEC, task, replace(snapshot.kernel, transform=None), again, 5) is None


def test_a_photo_takes_the_shape_of_the_data_and_a_broken_one_is_named(tmp_path):
    from PIL import Image

    Image.linear_gradient("L").save(tmp_path / "ramp.png")
    images = ImageFormat((20, 14), RawImages((20, 14), (20, 14)), Alignment(), "arrays")
    pixels = (photo := read_new_photo(tmp_path / "ramp.png", images)).pixels
    assert pixels.shape == (20, 14) and photo.flag
    assert pixels[0].mean() < pixels[-1].mean()
    (tmp_path / "broken.png").write_text("no picture")
    with pytest.raises(UserError, match=r"broken\.png"):
        read_new_photo(tmp_path / "broken.png", images)


def test_a_walk_moves_the_component_by_its_standard_deviation(snapshot):
    task, fit = snapshot.task, snapshot.nca
    walked = walk(task, fit.projection.filters[1], np.array([-2.0, 0.0, 1.0]))
    heights = [place_of(task, fit, features)[1] for features in walked]
    assert heights == pytest.approx(
        fit.projection.train[:, 1].std() * np.array([-2, 0, 1]), abs=1e-2
    )


def test_a_tables_features_go_back_to_its_own_units():
    task = task_of(FacesSpec(Source("sample:ionosphere")))
    values = task.train.dataset.values[task.train.rows]
    assert as_values(task, task.train.X) == pytest.approx(values, abs=1e-5)
    assert names(task, find(task, "Row 12")) == {"row 12"}
    facts = dict(Sample(task, "train", 0).facts())
    assert next(iter(facts)) == "class"
    assert float(facts["V3"]) == pytest.approx(values[0, 2])


def test_a_subjects_whole_name_finds_that_subject_alone(snapshot):
    task = snapshot.task
    assert names(task, find(task, " S1 ")) == {f"s1/{n}.png" for n in range(1, 11)}
    assert names(task, find(task, "s12/1")) == {"s12/1.png", "s12/10.png"}
    assert find(task, "") == find(task, "nobody") == find(task, ".*") == {}


@pytest.mark.parametrize(
    "changes", [{"seed": 4}, {"size": 8}, {"train": Source(label="gender")}], ids=str
)
def test_marked_samples_are_found_again_in_another_task(snapshot, changes):
    chosen = {"train": np.array([0, 50]), "test": np.array([9])}
    other = task_of(SPEC.replace(**changes))
    again = Marked(snapshot.task, chosen).within(other)
    assert names(other, again) == names(snapshot.task, chosen)


def test_rows_of_other_data_are_not_mistaken_for_the_marked_ones(snapshot, tmp_path):
    sources = []
    for seed in range(2):
        (tmp_path / str(seed)).mkdir()
        X = np.random.default_rng(seed).normal(size=(20, 3))
        np.savez(tmp_path / str(seed) / "data.npz", X=X, y=np.arange(20) % 2)
        sources.append(Source(str(tmp_path / str(seed) / "data.npz")))
    marked = Marked(task_of(FacesSpec(*sources)), {"test": np.array([4])})
    assert list(marked.within(task_of(FacesSpec(*sources[::-1])))) == ["train"]
    assert marked.within(snapshot.task) == {}


def test_rewinding_shows_the_step_whose_objective_was_recorded(snapshot):
    past, y = rewind(snapshot, 2).nca, snapshot.task.train.y
    squares = cdist(past.projection.train, past.projection.train) ** 2
    np.fill_diagonal(squares, np.inf)
    fit_term = softmax(-squares, axis=1)[y[:, None] == y].sum()
    assert (past.step, past.done) == (2, False)
    assert fit_term == pytest.approx(snapshot.nca.history[2, 0], rel=1e-3)
    assert np.array_equal(past.scores.train.predicted, y[squares.argmin(axis=1)])
    assert rewind(snapshot, 10**6).compared == snapshot.compared


def test_label_noise_is_owned_up_to():
    task = task_of(SPEC.replace(label_noise=0.2))
    classes = [next(Sample(task, "train", at).facts())[1] for at in range(len(task.train.y))]
    assert ["noise" in each for each in classes] == parts_of(task)["train"].flipped.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_lasso_encloses_what_matplotlib_says(seed):
    generator = np.random.default_rng(seed)
    points, outline = generator.random((500, 2)), generator.random((12, 2))
    expected = Outline(outline).contains_points(points)
    assert expected.any()
    assert np.array_equal(shapes.inside(points, outline), expected)


def test_thinned_tiles_do_not_overlap_and_leave_no_wide_gap():
    pixels = np.random.default_rng(0).uniform(-50, 250, (5000, 2))
    kept = shapes.thin_out(pixels, np.arange(5000), np.array([200, 200]), np.array([20, 20]))
    seen = pixels[((pixels >= 0) & (pixels < 200)).all(axis=1)]
    assert pdist(pixels[kept], "chebyshev").min() >= 20
    assert cdist(seen, pixels[kept], "chebyshev").min(axis=1).max() < 20 * 4 / 3


def test_flatness_rises_as_the_second_singular_value_vanishes():
    X = np.random.default_rng(0).normal(size=(300, 2))

    def flatness(second, stretch=1):
        filters = np.diag([1, second])
        places = X * [1, stretch] @ filters
        return shapes.flatness(Fit("rnca", 1, "done", Projection(filters, places, places)))

    assert flatness(0.5) == 0 < flatness(0.06) < flatness(0.03) < flatness(0) == 1
    assert flatness(0.001, stretch=1000) == 0


def test_ridges_are_densities_that_peak_where_their_classes_lie():
    generator, kinds = np.random.default_rng(0), np.repeat([0, 2], [3000, 300])
    along = generator.normal(np.where(kinds, 2, -2))
    found = shapes.ridges(np.outer(along, [0.6, 0.8]), kinds)
    places = found.line @ [0.6, 0.8]
    assert list(found.densities) == [0, 2]
    for kind, density in found.densities.items():
        assert np.trapezoid(density, places) == pytest.approx(1, abs=1e-3)
        assert density @ places / density.sum() == pytest.approx(
            along[kinds == kind].mean(), abs=0.02
        )
        assert density.max() == pytest.approx(0.4, abs=0.06)
    assert shapes.ridges(np.ones((5, 2)), np.zeros(5, int)) is None


@pytest.mark.parametrize(("k", "balanced"), [(1, False), (7, False), (7, True)])
def test_regions_are_the_classifiers_vote(k, balanced):
    generator, y = np.random.default_rng(0), np.repeat([0, 1], [61, 19])
    X = generator.normal(size=(80, 2)) + y[:, None]
    spec = FacesSpec(n_neighbors=k, balanced_vote=balanced)
    found, _ = shapes.regions(spec, X, y, np.array([[-3, 2], [3, -2]]), (6, 4))
    centres = [(x, height) for height in (1.5, 0.5, -0.5, -1.5) for x in np.arange(-2.5, 3)]
    shares = KNeighborsClassifier(k).fit(X, y).predict_proba(centres)
    expected = (shares / (np.bincount(y) if balanced else 1)).argmax(axis=1)
    assert found.ravel().tolist() == expected.tolist()
