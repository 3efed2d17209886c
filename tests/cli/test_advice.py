"""Each flag that the audit or a split advises does what it says."""

import json
import re
import shlex

import numpy as np
import pytest

from rnca_gui.cli.main import main
from tests.cli.test_warnings import QUICK
from tests.leaky_tables import in_groups, noise, write_table

ROWS = np.arange(240)
NEAR = in_groups(60, 4, spread=0.01)
PEOPLE = {"name": [f"S{row // 4}_{row % 4}" for row in ROWS]} | in_groups(60, 4)
TWICE = {name: np.tile(column, 2) for name, column in noise(120).items()}
PARTS = {"part": ["train", "train", "test"] * 80}
OWN = noise(240) | PARTS
# Twelve people, of whom each has ten samples with a twin.
TWINS = in_groups(120, 2, spread=0.003) | {"label": [f"p{row // 20}" for row in ROWS]}
HALF_COPIED = {name: np.r_[noise(60, 1)[name], c[::4]] for name, c in noise(240).items()}
STRANGERS = noise(240, classes=list("pqrstu")) | {"part": ["train"] * 160 + ["test"] * 80}
UNSEEN = "--protocol unseen --n-components 4"


@pytest.fixture
def run(capsys, tmp_path):
    """The JSON, or the message of a refusal. A second table is the test set."""

    def result(tables, flags, command="faces"):
        paths = [str(write_table(tmp_path / f"{n}.csv", each)) for n, each in enumerate(tables)]
        data = [paths[0], *(f"--test={path}" for path in paths[1:])]
        status = main([command, *data, "--json", *QUICK[command], *shlex.split(flags)])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return result


def kinds(result):
    return [warning["kind"] for warning in result["warnings"]]


@pytest.mark.parametrize(
    ("tables", "flags", "kind"),
    [
        ([OWN], "--label part", "split_as_label"),
        ([OWN], "--no-own-split", "own_split"),
        ([PEOPLE], "--subject none", "groups"),
        ([PEOPLE | PARTS], "--own-split", "groups"),
        ([noise(240) | PARTS | {"subject": ROWS // 4}], "", "groups"),
        ([noise(240) | {"n": ROWS}], "--keep n", "row_counter"),
        ([noise(240) | {"it's": noise(240)["label"]}], "", "gives_label_away"),
        ([TWICE], "--without copies", "copies"),
        ([NEAR], "--no-group-copies", "near_copies"),
        ([NEAR | PARTS], "--own-split", "near_copies"),
        ([noise(240), HALF_COPIED], "--no-test-group-copies", "copies"),
        ([TWINS], f"{UNSEEN} --no-group-copies", "near_copies"),
    ],
)
def test_following_a_warning_ends_it_and_raises_no_other(run, tables, flags, kind):
    before = run(tables, flags)
    assert kinds(before)[0] == kind
    advice = before["warnings"][0]["message"].rpartition(": ")[2]
    assert advice.startswith("--") and kinds(run(tables, f"{flags} {advice}")) == []


@pytest.mark.parametrize(
    ("tables", "flags", "kind"),
    [
        ([OWN], "", "own_split"),
        ([PEOPLE], "", "groups"),
        ([PEOPLE | PARTS], "", "groups"),
        ([NEAR], "", "near_copies"),
        ([TWICE], "", "copies"),
        ([noise(240), HALF_COPIED], "", "copies"),
        ([TWINS], UNSEEN, "near_copies"),
    ],
)
def test_a_mend_has_a_note_whose_flag_brings_the_warning_back(run, tables, flags, kind):
    commands = QUICK if len(tables) == 1 and not flags else ["faces"]
    for command in commands:
        mended = run(tables, flags, command)
        undo = re.findall(r"To undo this, .*? or pass (--[^.]*)\.", json.dumps(mended))[0]
        assert kinds(mended) == []
        assert kinds(run(tables, f"{flags} {undo}", command)) == [kind]


def test_a_note_on_the_test_set_names_the_test_set_s_flag(run):
    tables = [noise(60, 1), OWN]
    (note,) = (each for each in run(tables, "")["notes"] if "own test set" in each)
    result = run(tables, note.rpartition("pass ")[2].rstrip("."))
    assert sum(result["counts"]["test"].values()) == 240


@pytest.mark.parametrize(
    ("table", "flags", "count"),
    [(STRANGERS, "", 2), (noise(240) | {"subject": ROWS // 4}, UNSEEN, 1)],
)
def test_each_way_out_of_a_refused_split_works(run, table, flags, count):
    ways = re.findall(r"\((--[^)]*)\)", run([table], flags))
    assert len(ways) == count
    for way in ways:
        assert run([table], f"{flags} {way}")["counts"]["test"]
