import json

import numpy as np
import pytest

from rnca_gui.cli.main import main
from tests.leaky_tables import noise, write_table

QUICK = {
    "inspect": [],
    "faces": ["--lams", "1", "--lam", "1"],
    "boundaries": ["--size", "30"],
    "benchmarks": ["--splits", "1", "--folds", "2"],
}


@pytest.fixture
def run(capsys, tmp_path):
    def result(command, columns, *flags, order=None):
        path = write_table(tmp_path / "a.csv", columns, order)
        assert main([command, str(path), "--json", *QUICK[command], *flags]) == 0
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    return result


@pytest.mark.parametrize("command", QUICK)
def test_a_warning_is_given_until_its_advice_is_followed(run, command):
    columns = noise(60)
    columns["twin"] = columns["label"]
    result, errors = run(command, columns)
    (warning,) = result["warnings"]
    assert (warning["kind"], warning["columns"]) == ("gives_label_away", ["twin"])
    assert f"warning: {warning['message']}" in errors
    result, errors = run(command, columns, *warning["message"].rpartition(": ")[2].split())
    assert result["warnings"] == [] and "warning" not in errors


def test_the_report_has_the_warning(run, tmp_path):
    columns = noise(40) | {"<i>": noise(40)["label"]}
    run("benchmarks", columns, "--out", str(tmp_path / "out"))
    (report,) = (tmp_path / "out").glob("*.html")
    assert "&lt;i&gt;&#x27; alone" in report.read_text("utf-8")


@pytest.mark.parametrize("command", ["faces", "boundaries", "benchmarks"])
def test_no_result_depends_on_the_order_of_the_rows(run, command):
    columns = {name: c.round() if name != "label" else c for name, c in noise(50).items()}
    shuffled = np.random.default_rng(0).permutation(50)
    assert run(command, columns)[0] == run(command, columns, order=shuffled)[0]


def test_a_rare_class_shows_the_guess_and_offers_balanced_errors(run, capsys, tmp_path):
    columns = noise(100) | {"label": np.arange(100) < 7}
    result, errors = run("benchmarks", columns)
    (table,) = result["tables"]
    knn = table["methods"]["knn"]
    assert table["commonest_class_error"] == knn["test_error"] == pytest.approx(2 / 30)
    assert knn["balanced_test_error"] == 0.5 and errors.strip().endswith("--balanced")
    result, errors = run("benchmarks", columns, "--balanced")
    (table,) = result["tables"]
    assert (table["commonest_class_error"], errors) == (pytest.approx(0.5, abs=1e-12), "")
    assert all(m["test_error"] == m["balanced_test_error"] for m in table["methods"].values())


def test_an_own_test_set_is_used_by_default_and_has_no_spread(run):
    columns = noise(60) | {"part": ["train", "train", "test"] * 20}
    result, _ = run("faces", columns, "--no-own-split")
    assert result["warnings"][0]["message"].endswith("--own-split")
    assert sum(run("faces", columns)[0]["counts"]["test"].values()) == 20
    assert run("boundaries", columns)[0]["n_test"] == 20
    result = run("benchmarks", columns, "--splits", "3")[0]
    assert (
        result["tables"][0]["methods"]["svm"]["test_std"]
        is result["mean"]["svm"]["test_std"]
        is None
    )


def test_boundaries_begins_with_columns_that_vary(run):
    columns = {"seven": [7] * 40, "zero": [0] * 40} | noise(40)
    chosen = run("boundaries", columns, "--x", "a", "--y", "b")[0]
    assert run("boundaries", columns)[0]["methods"] == chosen["methods"]
