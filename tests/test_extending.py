"""What one new registry entry brings with it."""

import json

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from rnca_gui.cli.main import main
from rnca_gui.learners.registry import METHODS, MethodInfo
from rnca_gui.methods import RNCA
from rnca_gui.methods.nca.priors import PRIORS, Prior
from rnca_gui.studies.catalog import KINDS
from tests import leaky_tables
from tests.methods.nca_oracle import blobs, oracle
from tests.study_files import restored, small_specs, trained, write_table
from tests.toy_method import MeanDifference


def cauchy(A):
    return float(np.log1p(A**2).sum()), 2 * A / (1 + A**2)


@pytest.fixture
def toy_prior(monkeypatch):
    prior = Prior("Cauchy", "Σ log(1 + A²)", lambda problem: problem.top_curvature, smooth=cauchy)
    monkeypatch.setitem(PRIORS, "cauchy", prior)


def test_a_new_prior_is_solved_with_its_own_penalty(toy_prior):
    X, y = blobs()
    model = RNCA(lam=2, prior="cauchy", tol=0).fit(X, y)

    def objective(flat):
        return oracle(flat.reshape(2, -1), X, y)[0] - 2 * np.log1p(flat**2).sum()

    assert model.components_.any()
    assert model.objective_ == pytest.approx(objective(model.components_.ravel()), rel=1e-5)
    assert np.abs(approx_fprime(model.components_.ravel(), objective)).max() < 0.02


def test_a_new_prior_reaches_the_command_a_saved_study_and_the_report(toy_prior, tmp_path, capsys):
    table, study = write_table(tmp_path / "t.csv"), str(tmp_path / "a.rnca")
    flags = ["--prior", "cauchy", "--lam", "auto", "--lam-range", "data", "--save", study]
    assert main(["faces", str(table), *flags, "--json"]) == 0
    first = json.loads(capsys.readouterr().out)
    assert main(["run", study, "--json", "--out", str(tmp_path / "out")]) == 0
    assert json.loads(capsys.readouterr().out)["by_lambda"] == first["by_lambda"]
    assert "Cauchy" in (tmp_path / "out" / "faces_report.html").read_text("utf-8")


@pytest.fixture
def toy_method(monkeypatch):
    info = MethodInfo("toy", "Mean gap", "The line between two means.", "#123456", MeanDifference)
    monkeypatch.setitem(METHODS, "toy", info)


@pytest.mark.parametrize(
    ("workspace", "flags", "methods"),
    [
        ("faces", [], "errors"),
        ("boundaries", [], "methods"),
        ("benchmarks", ["--splits=1"], "mean"),
    ],
)
def test_a_new_method_reaches_each_workspace_a_saved_study_and_the_report(
    toy_method, tmp_path, capsys, workspace, flags, methods
):
    columns = leaky_tables.noise(60)
    for name in "ab":
        columns[name] += 2.5 * (columns["label"] == "ill")
    table, study = leaky_tables.write_table(tmp_path / "t.csv", columns), str(tmp_path / "a.rnca")
    assert main([workspace, str(table), *flags, "--method", "toy", "--save", study, "--json"]) == 0
    first = json.loads(capsys.readouterr().out)[methods]["toy"]
    assert (first["test"]["balanced_error"] if "test" in first else first["test_error"]) < 0.25
    assert main(["run", study, "--json", "--out", str(tmp_path / "out")]) == 0
    assert json.loads(capsys.readouterr().out)[methods]["toy"] == first
    assert "Mean gap" in (tmp_path / "out" / f"{workspace}_report.html").read_text("utf-8")


def test_a_new_method_reopens_with_the_same_numbers(toy_method, tmp_path):
    specs = {name: spec.replace(method=("toy",)) for name, spec in small_specs(tmp_path).items()}
    study, found = trained(specs)
    for name in KINDS:
        assert any("/toy/" in place for place in found[name])
        assert restored(study, name) == pytest.approx(found[name], rel=1e-5)
