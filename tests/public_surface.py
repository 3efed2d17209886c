"""Describes what a program can depend on, in whichever version of the package is imported.

`python tests/public_surface.py`, run with a release on the path, prints that release's record.
"""

import contextlib
import inspect
import io
import json
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from rnca_gui import methods, scripting
from rnca_gui.cli.main import main
from rnca_gui.ui import launch

CALLS = [
    "faces t.csv --lams 1,3 --lam auto --validate --by-components --repeats 2 --rknn --kernel-rnca",
    "boundaries t.csv --also rnca,kernel_rnca --lam 0.01",
    "benchmarks t.csv --splits 1 --folds 2",
    "inspect t.csv",
    "faces t.csv --lams 1 --lam 1 --save s.rnca",
    "run s.rnca",
]
ESTIMATORS = ("RCA", "RNCA", "RNCACV", "KernelRNCA", "RkNNClassifier")
X = np.random.default_rng(0).normal(size=(24, 2)) + np.tile([[0, 0], [2, 0]], (12, 1))
y = np.tile(["a", "b"], 12)


def signatures():
    """The parameters, in order and with their defaults, of each public function and method."""
    found = {"run_study": scripting.run_study, "rnca_path": methods.rnca_path}
    for name in ESTIMATORS:
        found[name] = kind = getattr(methods, name)
        for member, function in inspect.getmembers(kind, inspect.isfunction):
            if not member.startswith("_") and function.__module__.startswith("rnca_gui"):
                found[f"{name}.{member}"] = function
    return {
        name: [
            str(each.replace(annotation=each.empty)) + " by name" * (each.kind == each.KEYWORD_ONLY)
            for each in inspect.signature(function).parameters.values()
        ]
        for name, function in found.items()
    }


def fitted_attributes():
    fits = {name: getattr(methods, name)().fit(X, y) for name in ESTIMATORS}
    return {
        name: [each for each in dir(fit) if each.endswith("_") and not each.startswith("_")]
        for name, fit in fits.items()
    }


def flags():
    """Each command's flags, alone and with each of their choices."""
    found = {}

    def note(parser, file=None):
        found[words] = [
            f"{flag} {choice}".strip()
            for action in parser._actions
            for flag in action.option_strings
            for choice in ("", *(action.choices or ()))
        ]

    workspaces = ("faces", "boundaries", "benchmarks")
    commands = dict.fromkeys((*workspaces, "run", "inspect"), main)
    commands |= {f"--workspace {name}": launch.main for name in workspaces}
    for words, entry in commands.items():
        with patch("argparse.ArgumentParser.print_help", note), contextlib.suppress(SystemExit):
            entry([*words.split(), "--help"])
    return found


def json_keys():
    """For each call, the path of every key that it prints, with the type of its value."""
    found = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = [f"{u:.3f},{v:.3f},{label}" for (u, v), label in zip(X, y, strict=True)]
        Path("t.csv").write_text("\n".join(["u,v,class", *rows]))
        for call in CALLS:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                assert main([*call.split(), "--json"]) == 0
            found[call] = sorted(set(_paths(json.loads(printed.getvalue()))))
    return found


def _paths(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths(item, f"{path}.{key}")
    elif isinstance(value, list):
        yield f"{path}: list"
        for item in value:
            yield from _paths(item, f"{path}[]")
    else:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"


PARTS = {each.__name__: each for each in (signatures, fitted_attributes, flags, json_keys)}

if __name__ == "__main__":
    print(json.dumps({name: describe() for name, describe in PARTS.items()}, indent=0))
