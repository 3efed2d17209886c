import json
import os
import shlex
import subprocess
import sysconfig
from dataclasses import fields
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from rnca_gui.cli.main import build_parser
from rnca_gui.cli.specs import as_command, spec_from_arguments
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError
from rnca_gui.files.export.provenance import as_python
from rnca_gui.scripting import run_study
from rnca_gui.settings import Spec, settings_of, types_of
from rnca_gui.settings.changes import with_changes
from rnca_gui.settings.text import without_none
from rnca_gui.studies.boundaries.spec import BoundariesSpec, Edit
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.spec import FacesSpec
from tests.study_files import numbers, small_specs, trained

posix = pytest.mark.skipif(os.name != "posix", reason="the paths and the shell are POSIX")

PARSER = build_parser()
TEXT = st.sampled_from(["auto", "", "-x", "--", "a=b", "a, b", " a", "@a", "$(a)'\"\\", "\udcff"])
TEXT |= st.text(max_size=4)
PATHS = st.sampled_from(
    ["sample:orl", "sample:scrapshots", "/a b/-'$é.csv", "/a\n", "/a.rnca", "/"]
)


def values(kind, declared=None):
    kind, optional = without_none(kind)
    low, high = (declared.low, declared.high) if declared else (None, None)
    if get_origin(kind) is tuple:
        parts = [values(part, declared) for part in get_args(kind) if part is not ...]
        many = ... in get_args(kind)
        found = st.lists(parts[0], max_size=2).map(tuple) if many else st.tuples(*parts)
    elif get_origin(kind) is Literal:
        found = st.sampled_from(get_args(kind))
    elif issubclass(kind, Spec):
        found = specs(kind)
    elif kind is str:
        found = st.sampled_from(list(declared.choices)) if declared and declared.choices else TEXT
    elif kind is float:
        found = st.floats(low, high, allow_nan=False, allow_infinity=False)
    else:
        found = st.booleans() if kind is bool else st.integers(low, high)
    return st.none() | found if optional else found


@st.composite
def specs(draw, kind):
    """Any Spec, drawn from the declarations, so that a setting added later is covered too."""
    names = draw(st.sets(st.sampled_from([entry.name for entry in fields(kind)]), max_size=5))
    chosen = {n: draw(values(types_of(kind)[n], settings_of(kind).get(n))) for n in sorted(names)}
    if "features" in chosen:
        chosen["features"] = draw(PATHS.filter(lambda path: path.startswith("/")) | st.none())
    try:
        return kind(**chosen | ({"path": draw(PATHS)} if kind is Source else {}))
    except UserError:
        reject()


def spec_of(command):
    arguments = PARSER.parse_args(shlex.split(command)[1:])
    return spec_from_arguments(arguments.command, arguments)


@posix
@pytest.mark.parametrize("name", KINDS)
@settings(max_examples=60)
@given(data=st.data())
def test_every_spec_is_said_exactly(name, data):
    spec = data.draw(specs(KINDS[name].spec_type))
    command, _ = as_command(name, spec)
    assert command.isprintable()
    assert spec_of(command) == spec
    script = {}
    exec(as_python(name, spec).partition("results =")[0].encode(), script)
    assert with_changes(type(spec)(), script["settings"]) == spec


@pytest.mark.parametrize("name", KINDS)
def test_the_text_really_runs(tmp_path, monkeypatch, capsys, mean_curve, name):
    monkeypatch.chdir(tmp_path)
    awkward = "-it's (é) & ^λ" if os.name == "nt" else '-it\'s "$HOME" & `é` *'
    spec = small_specs(Path(awkward))[name]
    expected = trained({name: spec})[1][name]
    (command, _), script = as_command(name, spec), as_python(name, spec)
    monkeypatch.chdir(tmp_path.parent)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    done = subprocess.run(f"{command} --json", shell=True, capture_output=True, check=True)
    assert numbers(json.loads(done.stdout)) == expected
    exec(script, {})
    assert numbers(json.loads(capsys.readouterr().out)) == expected


@posix
def test_plain_settings_are_plain_flags():
    spec = FacesSpec(Source(label="gender"), lam=1 / 3, lams=(1.0, 3.0), rknn=True)
    expected = "rnca faces sample:orl --label gender --lam 1/3 --lams 1,3 --rknn"
    assert as_command("faces", spec) == (expected, None)


@posix
@pytest.mark.parametrize(("count", "windows"), [(5000, False), (1, True)])
def test_what_no_shell_could_take_goes_through_a_file(count, windows):
    spec = BoundariesSpec("blank", edits=tuple(Edit(n / 7, 1 / 3, n % 2) for n in range(count)))
    command, file = as_command("boundaries", spec, windows=windows)
    assert str(file) in command
    assert spec_of(command) == spec


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [("trees", {}, "no workspace"), ("boundaries", {"task": "blank"}, "No points")],
)
def test_a_script_gets_clear_errors(name, changes, words):
    with pytest.raises(ValueError, match=words):
        run_study(name, changes)
