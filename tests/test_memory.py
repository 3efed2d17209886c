"""A job that is too large for memory is refused before it starts, by every route."""

import subprocess
import sys

import numpy as np
import pytest

from rnca_gui import memory
from rnca_gui.data.loading import load
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError
from rnca_gui.files.study.opening import read_study
from rnca_gui.methods.nca.kernel_map import KernelMap
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.tasks import Tasks
from tests.study_files import VERSION_1, members_of, write_zip

FREE = 1_000_000


def arrays(folder, *shape):
    X = np.random.default_rng(0).integers(255, size=shape, dtype=np.uint8)
    np.savez(folder / "a.npz", X=X, y=np.arange(len(X)) % 2)
    return Source(str(folder / "a.npz"))


def text(folder, content):
    (folder / "a.txt").write_text(content)
    return Source(str(folder / "a.txt"))


def study(folder):
    members = members_of(VERSION_1) | {"results/faces/a.npy": bytes(FREE)}
    return write_zip(folder / "a.rnca", members)


def task(source, **settings):
    return Tasks().make(FacesSpec(source, **settings))


def compute(name, spec):
    return KINDS[name].make_study().compute(spec)


ROUTES = {
    "Reading 400 images": lambda folder: load(Source(), Alignment(128)),
    "Reading 50 images": lambda folder: load(arrays(folder, 50, 4, 4), Alignment(128)),
    "Reading the arrays": lambda folder: load(arrays(folder, 600, 32, 32)),
    "Reading the file": lambda folder: load(text(folder, "a" * FREE)),
    "Reading the table": lambda folder: load(text(folder, "1,2,a\n" * 70_000)),
    "A table of 2 rows": lambda folder: load(text(folder, "1 1:1\n0 90000:1\n")),
    "Its results": lambda folder: read_study(study(folder)),
    "Preparing 400 samples": lambda folder: task(arrays(folder, 400, 32, 32)),
    "Kernel RNCA on 200": lambda folder: task(arrays(folder, 400, 2), kernel_rnca=True),
    "RkNN on 200": lambda folder: task(arrays(folder, 400, 2), rknn=True),
    "RkNN on 300": lambda folder: compute("boundaries", BoundariesSpec(size=300)),
    "Training on 200": lambda folder: Problem(np.eye(200), np.arange(200) % 2),
    "The kernel of 400": lambda folder: KernelMap(np.eye(400)),
    "Learning 64": lambda folder: compute(
        "faces", FacesSpec(arrays(folder, 8, 20, 20), n_components=64)
    ),
    "Cross-validation": lambda folder: compute(
        "benchmarks", BenchmarksSpec((arrays(folder, 60, 32, 32),))
    ),
}


@pytest.mark.parametrize("job", ROUTES)
def test_it_is_refused_with_its_size(job, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setattr(memory, "free_memory", lambda: FREE)
    with pytest.raises(UserError, match=rf"{job}.* needs about \d+ MB of memory, and 1 MB is free"):
        ROUTES[job](tmp_path)


def test_a_photo_that_memory_cannot_hold_refuses_the_job_and_is_not_skipped(monkeypatch):
    def align(*_):
        raise memory.NotEnoughMemory("This photo needs more memory.")

    monkeypatch.setattr("rnca_gui.data.photos.align_face", align)
    with pytest.raises(memory.NotEnoughMemory):
        load(Source(), Alignment(11))


def test_the_tightest_enclosing_cgroup_counts(tmp_path, monkeypatch):
    for group, limit in {"jobs": "5000", "jobs/one": "max"}.items():
        (tmp_path / group).mkdir()
        (tmp_path / group / "memory.max").write_text(f"{limit}\n")
        (tmp_path / group / "memory.stat").write_text("anon 1000\nfile 3000\n")
    (tmp_path / "own").write_text("0::/jobs/one\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUP", tmp_path / "own")
    assert memory.free_memory() == 4000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_a_ulimit_counts():
    code = (
        "import resource, rnca_gui.memory as m; "
        "resource.setrlimit(resource.RLIMIT_AS, (10**8, 10**8)); print(m.free_memory())"
    )
    assert 0 < int(subprocess.check_output([sys.executable, "-c", code])) < 10**8
