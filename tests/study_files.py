"""Small data and small studies for the tests of study files."""

import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from rnca_gui.data.source import Source
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.learners.registry import METHODS
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import BoundariesSpec, Edit
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.summaries import summary_of

VERSION_1 = Path(__file__).parent / "study_file" / "version1.rnca"
RELEASES = VERSION_1.with_name("releases.zip")
TRAINERS = (
    "rnca_steps",
    "rca_steps",
    "rknn_steps",
    "validation_steps",
    "solve",
    "search",
    "find_range",
)


def write_table(path, seed=0):
    generator = np.random.default_rng(seed)
    rows = [
        ",".join([*(f"{value:.3f}" for value in generator.normal(row % 2, 1, 3)), "ab"[row % 2]])
        for row in range(36)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["u,v,w,kind", *rows]))
    return path


def write_photos(folder):
    """Noise, of which one class is brighter at the top, with a table of labels and eyes."""
    generator = np.random.default_rng(0)
    (folder / "photos").mkdir(parents=True)
    rows = ["file,kind,left_x,left_y,right_x,right_y"]
    for number in range(24):
        pixels = generator.integers(0, 200, (12, 12), np.uint8)
        pixels[:6] += 40 * (number % 2)
        Image.fromarray(pixels).save(folder / "photos" / f"é{number}.png")
        rows.append(f"photos/é{number}.png,{'ab'[number % 2]},3,4,9,4")
    (folder / "labels.csv").write_text("\n".join(rows), "utf-8")
    return folder


def small_specs(folder):
    """All three workspaces, with a pin, corrected eyes, import choices and painted points."""
    table = Source(str(write_table(folder / "table.csv")), label="kind", ignore=("w",))
    photos = Source(str(write_photos(folder / "people")), label="kind")
    photos = photos.replace(corrected_eyes=(("photos/é3.png", (2.5, 4.0, 9.0, 5.0)),))
    faces = FacesSpec(photos, size=6, lam=2.0, lams=(1.0, 3.0), seed=3)
    painted = (Edit(0.25, -0.5, 1), Edit(1 / 3, 0.125, 0, sample=2), Edit(0.0, 0.0, -1, sample=4))
    return {
        "faces": faces.replace(pins=(faces.replace(lam=0.5, label_noise=0.1),)),
        "boundaries": BoundariesSpec("table", table, lam=1e-3, edits=painted),
        "benchmarks": BenchmarksSpec((table,), splits=1, folds=2),
    }


def trained(specs, **more):
    """A study with its results, and each workspace's numbers."""
    snapshots = {name: KINDS[name].make_study().compute(spec) for name, spec in specs.items()}
    results = {name: snapshot.results() for name, snapshot in snapshots.items()}
    found = {name: numbers(summary_of(name, shot)) for name, shot in snapshots.items()}
    return StudyFile(next(iter(specs)), specs, results, **more), found


def restored(study, name):
    """The numbers that a workspace shows when the study is opened."""
    made = KINDS[name].make_study()
    made.restore(study.spec(name), study.results.get(name, {}))
    return numbers(summary_of(name, made.compute(study.spec(name))))


def numbers(summary, place=""):
    """Every number of a summary's results, by its place."""
    if isinstance(summary, list | tuple):
        summary = dict(enumerate(summary))
    if not isinstance(summary, dict):
        return {place: summary} if isinstance(summary, int | float) and summary == summary else {}
    parts = (numbers(part, f"{place}/{key}") for key, part in summary.items() if key != "settings")
    return {key: value for part in parts for key, value in part.items()}


def forbid_training(monkeypatch):
    def refuse(*arguments, **options):
        raise AssertionError("something is being trained")

    for kind in KINDS.values():
        kind.make_study()
    for info in METHODS.values():
        info.load()
    packages = ("rnca_gui.studies.", "rnca_gui.analyses.", "rnca_gui.engine.", "rnca_gui.learners.")
    for name, module in list(sys.modules.items()):
        for trainer in TRAINERS:
            if name.startswith(packages) and hasattr(module, trainer):
                monkeypatch.setattr(module, trainer, refuse)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def everything_in(path):
    """The names and contents of all its members, and of those in any zip file among them."""
    found = b""
    for name, content in members_of(path).items():
        inner = io.BytesIO(content)
        found += name.encode() + (everything_in(inner) if zipfile.is_zipfile(inner) else content)
    return found


def manifest_of(path):
    return json.loads(members_of(path)["study.json"])


def write_zip(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path
