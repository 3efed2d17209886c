import json
import sys

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import NearestCentroid

from rnca_gui.cli.main import main
from rnca_gui.learners import registry
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy
from rnca_gui.studies.summaries import summary_of
from tests.own_methods import module_mine
from tests.study_files import numbers, small_specs, trained, write_table

WORKSPACES = pytest.mark.parametrize(
    ("command", "methods"),
    [(["faces"], "errors"), (["boundaries"], "methods"), (["benchmarks", "--splits=1"], "mean")],
)


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    with module_mine(tmp_path, monkeypatch):
        yield


@pytest.fixture
def table(tmp_path):
    return str(write_table(tmp_path / "t.csv"))


@pytest.fixture
def run(capsys):
    def results(*arguments):
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return results


@WORKSPACES
def test_methods_that_fail_spoil_no_other(run, table, command, methods):
    alone = run(*command, table)[methods]
    names = ("Broken", "Exiting", "Absent", "Centroid", "Axes")
    found = run(*command, table, *(f"--method=mine:{name}" for name in names))
    assert {key: found[methods][key] for key in alone} == alone
    assert "null" not in json.dumps([found[methods]["Centroid"], found[methods]["Axes"]]).replace(
        '_std": null', ""
    )
    notes = " ".join(found["notes"])
    assert "Broken gave no result. ZeroDivisionError: age<30" in notes
    assert "Exiting gave no result" in notes and "Absent gave no result" in notes


@WORKSPACES
def test_a_file_that_names_code_does_not_import_it(run, table, tmp_path, command, methods):
    study, settings = str(tmp_path / "a.rnca"), tmp_path / "settings.json"
    settings.write_text('{"method": ["mine:Centroid"]}')
    first = run(*command, table, "--set", f"@{settings}", "--save", study)
    again = run("run", study, "--out", str(tmp_path / "out"))
    assert "mine" not in sys.modules
    assert all("--method mine:Centroid" in " ".join(each["notes"]) for each in (first, again))
    allowed = run("run", study, "--method", "mine:Centroid")
    assert "Centroid" in allowed[methods] and "mine" in sys.modules
    assert "gave no result" not in " ".join(allowed["notes"])


def test_errors_and_filters_are_the_estimators_own():
    keys = ("mine:Centroid", "mine:Axes", "sklearn.preprocessing:Normalizer")
    registry.allow(keys)
    snapshot = FacesStudy().compute(FacesSpec(size=8, lams=(1.0,), method=keys))
    train, test = snapshot.task.train, snapshot.task.test
    centroid, axes, curved = (
        next(each for each in snapshot.baselines if each.method == key) for key in keys
    )
    predicted = NearestCentroid().fit(train.X, train.y).predict(test.X)
    assert centroid.scores.test.balanced_error == pytest.approx(
        1 - balanced_accuracy_score(test.y, predicted)
    )
    expected = PCA(2).fit(train.X.astype(float)).components_
    np.testing.assert_allclose(axes.fit.projection.filters, expected, atol=1e-5)
    assert axes.fit.has_scatter and curved.fit.has_scatter and not curved.fit.linear


def test_the_pictured_methods_can_be_chosen():
    snapshot = FacesStudy().compute(FacesSpec(size=8, lams=(1.0,), show=("pca", "lda")))
    assert [fit.method for fit in snapshot.scattered] == ["pca", "lda", "rnca"]
    assert {fit.method for fit in snapshot.columns} == {"pca", "lda", "rnca"}


@pytest.mark.parametrize("names", [["SVC"], ["knn"], ["a:SVC", "b:SVC"], ["os:system('x')"]])
def test_an_unusable_name_is_refused(table, capsys, names):
    assert main(["faces", table, *(f"--method={name}" for name in names)]) == 2
    assert "method" in capsys.readouterr().err


def test_what_compiled_code_prints_stays_out_of_the_json(table, capfd):
    assert main(["faces", table, "--method=mine:Verbose", "--json"]) == 0
    printed = capfd.readouterr()
    assert "Verbose" in json.loads(printed.out)["errors"] and "nSV" in printed.err


@pytest.mark.parametrize("name", ["faces", "benchmarks"])
def test_saved_results_are_shown_until_the_code_is_allowed_and_then_replaced(tmp_path, name):
    spec = small_specs(tmp_path)[name].replace(method=("mine:Centroid",))
    registry.allow(spec.method)
    saved, expected = trained({name: spec})
    registry._allowed.clear()
    sys.modules["mine"].Centroid = sys.modules["mine"].Broken
    study = KINDS[name].make_study()
    study.restore(spec, saved.results[name])
    assert numbers(summary_of(name, study.compute(spec))) == pytest.approx(expected[name], rel=1e-5)
    registry.allow(spec.method)
    assert "ZeroDivisionError" in " ".join(study.compute(spec).notes)
