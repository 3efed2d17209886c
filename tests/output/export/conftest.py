import csv

import numpy as np
import pytest

from rnca_gui.data.source import Source
from rnca_gui.files.export.items import Viewed
from rnca_gui.studies.catalog import KINDS


def computed(workspace, **settings):
    kind = KINDS[workspace]
    return Viewed(workspace, kind.make_study().compute(kind.spec_type(**settings)))


@pytest.fixture(scope="package")
def compute(tmp_path_factory):
    def in_private_home(workspace, **settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RNCA_HOME", str(tmp_path_factory.mktemp("home")))
            return computed(workspace, **settings)

    return in_private_home


@pytest.fixture(scope="package")
def awkward_names():
    return ("<b>x", "a$_$b", "50%_&", "=1+1", "_кот 猫")


@pytest.fixture(scope="package")
def awkward_source(tmp_path_factory, awkward_names):
    """Five classes with awkward names, in a table with awkward columns and one gap."""
    rng = np.random.default_rng(0)
    codes = np.arange(80) % 5
    values = (3 * rng.normal(size=(5, 3))[codes] + rng.normal(size=(80, 3))).round(4).tolist()
    values[7][2] = ""
    path = tmp_path_factory.mktemp("data") / "a&b$_$.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([*row, awkward_names[code]] for row, code in zip(values, codes, strict=True))
        csv.writer(file).writerows([["$x^$", "<i>y", "z", "class"], *rows])
    return Source(str(path), label="class")


@pytest.fixture(scope="package")
def awkward(compute, awkward_source):
    return compute("faces", train=awkward_source, lam=1.0, lams=(1.0, 9.0), n_components=3)


@pytest.fixture(scope="package")
def faces(compute):
    return compute("faces", size=12, lam=3.0, lams=(1.0, 3.0), label_noise=0.1)


@pytest.fixture(scope="package")
def circles(compute):
    return compute("boundaries", task="circles")


@pytest.fixture(scope="package")
def benchmarks(compute, awkward_source):
    return compute("benchmarks", tables=(awkward_source,), splits=2, folds=2)
