import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from rnca_gui.cli.main import main


def test_json_says_what_was_understood(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("id;x;z;kind\n1;1,5;7;a\n2;?;7;b\n3;2\n4;2,5;7;A\n")
    assert main(["inspect", str(tmp_path / "t.csv"), "--ignore", "id,z", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["n_samples"], facts["feature_means"], facts["image_shape"]) == (3, [2], None)
    assert facts["labels"] == {"kind": {"a": 2, "b": 1}}
    assert facts["skipped"] == [{"name": "line 4", "reason": "It has 2 of 4 cells."}]


def test_text_shows_the_labels(capsys):
    assert main(["inspect", "sample:orl", "--label", "gender", "--size", "16"]) == 0
    printed = capsys.readouterr().out
    assert "400 images of 16×16" in printed and "* gender       female (40), male (360)" in printed


def test_a_missing_path_is_one_message(tmp_path, capsys):
    assert main(["inspect", str(tmp_path / "absent")]) == 2
    assert "no such file" in capsys.readouterr().err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
def test_output_to_a_full_disk_gives_one_line():
    command = [sys.executable, "-m", "rnca_gui.cli.main", "inspect", "sample:sonar"]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (2, "rnca: No space left on device.\n")


def test_an_unclear_label_is_answered_with_the_candidates(tmp_path, capsys):
    for number in range(12):
        name = f"{'AB'[number % 2]}_{'xyz'[number % 3]}_{number}.png"
        Image.new("L", (8, 8), 9 * number).save(tmp_path / name)
    assert main(["inspect", str(tmp_path)]) == 0
    assert "Candidates for --label: field 1, field 2\n" in capsys.readouterr().out
    assert main(["inspect", str(tmp_path), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["label"], facts["candidates"]) == (None, ["field 1", "field 2"])
