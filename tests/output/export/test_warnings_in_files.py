"""A warning goes with the numbers into every file."""

import csv
import io
import json

import numpy as np
import openpyxl
import pytest
from PIL import Image

from rnca_gui import load_metric
from rnca_gui.cli.main import main
from tests.cli.test_warnings import QUICK
from tests.leaky_tables import noise, write_table

WORDS = "can be read from"


@pytest.fixture
def exported(tmp_path):
    def export(command, *flags, out="out"):
        path = write_table(tmp_path / "a.csv", noise(40) | {"twin": noise(40)["label"]})
        folder = tmp_path / out
        assert main([command, str(path), *QUICK[command], "--out", str(folder), *flags]) == 0
        return folder

    return export


def has_red_foot(path):
    pixels = np.asarray(Image.open(path).convert("RGB"), int)
    foot = pixels[-len(pixels) // 12 :]
    return (np.abs(foot - (179, 38, 30)).sum(axis=2) < 60).sum() > 100


@pytest.mark.parametrize("command", ["faces", "boundaries", "benchmarks"])
def test_every_figure_and_table_has_it(exported, command):
    folder = exported(command)
    for suffix in ("md", "tex", "svg", "html"):
        texts = [path.read_text("utf-8") for path in folder.glob(f"*.{suffix}")]
        assert texts and all("Warning: " in text or suffix == "html" for text in texts)
        assert all("twin" in text and "beforehand" in text for text in texts)
    for path in folder.glob("*.csv"):
        rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
        assert rows and all(WORDS in row["Warning"] for row in rows)
    for sheet in openpyxl.load_workbook(folder / f"{command}_tables.xlsx"):
        assert WORDS in sheet.cell(2, sheet.max_column).value


def test_slides_and_animations_have_it_and_keep_their_size(exported):
    folder = exported("faces", "--slides", "--gifs")
    sizes = {"faces_errors.png": (1920, 1080), "faces_sweep.gif": (1440, 810)}
    for name, size in sizes.items():
        assert Image.open(folder / name).size == size and has_red_foot(folder / name)


def test_the_metric_repeats_it_and_sound_data_has_none(exported, capsys, tmp_path):
    metric = exported("faces") / "faces_metric.npz"
    capsys.readouterr()
    assert main(["apply", str(metric), str(tmp_path / "a.csv"), "--json"]) == 0
    (warning,) = json.loads(capsys.readouterr().out)["warnings"]
    assert warning["kind"] == "gives_label_away" and WORDS in warning["message"]
    with pytest.warns(UserWarning, match=WORDS):
        load_metric(metric)
    sound = exported("faces", "--ignore", "twin", out="sound")
    assert "Warning" not in (sound / "faces_errors.csv").read_text("utf-8")
    assert load_metric(sound / "faces_metric.npz").cautions() == []
