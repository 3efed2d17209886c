"""The audit's time beside the first load, and what it says of data that is thought to be sound."""

import os
import tempfile
import time
import tracemalloc
from pathlib import Path

import harness
import numpy as np
from PIL import Image

from rnca_gui.data.audit.checks import audit
from rnca_gui.data.audit.copies import arranged
from rnca_gui.data.loading import load
from rnca_gui.data.source import SAMPLES, Alignment, Source, alignment_of
from rnca_gui.data.splits import partition

PICTURES, SIDE, ROWS = 33_247, 250, 400_000


def make_pictures(folder: Path) -> Path:
    """Fashion-MNIST as JPEG files of LFW's size, in class folders."""
    images, labels = harness.fashion_mnist("train")
    for index in range(PICTURES):
        path = folder / "pictures" / f"class {labels[index]}" / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[index]).resize((SIDE, SIDE), Image.Resampling.BILINEAR).save(path)
    return folder / "pictures"


def make_rows(folder: Path) -> Path:
    """A counter, twelve measurements, six counts and a class. A twentieth of the rows repeat."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, ROWS)
    X = np.c_[rng.normal(y[:, None] / 3, 1, (ROWS, 12)), rng.poisson(20, (ROWS, 6)), y]
    X[: ROWS // 20] = X[-(ROWS // 20) :]
    header = ",".join(["n", *(f"f{index}" for index in range(18)), "class"])
    np.savetxt(
        folder / "rows.csv", np.c_[np.arange(ROWS), X], "%.6g", ",", header=header, comments=""
    )
    return folder / "rows.csv"


def measure(what: str, path: Path) -> None:
    start = time.perf_counter()
    dataset = load(Source(str(path), eyes="none"))
    loading = time.perf_counter() - start
    # Ordering the rows and grouping exact copies is a part of the load.
    copies = harness.seconds(lambda: arranged(dataset), 3)
    split = partition(dataset)
    checks = harness.seconds(lambda: audit(split), 3)
    tracemalloc.start()
    found = [finding.kind for finding in audit(split)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    share = (copies + checks) / (loading - copies)
    words = (
        f"{copies:.2f} + {checks:.2f} s, {100 * share:.0f} % of {loading - copies:.1f} s to load"
    )
    harness.result(what, f"{words}; {peak / 1e6:.0f} MB; found {found}", "20 %", share < 0.2)


def alarms(reference: Path) -> None:
    faces = [str(reference / f"{name}.npz") for name in ("lfw_2409", "lfw", "utkface")]
    tasks = 0
    for source in map(Source, (*SAMPLES, *faces)):
        dataset = load(source, alignment_of(source, Alignment()))
        for label in {dataset.default_label} | ({"gender", "glasses"} & set(dataset.labels)):
            for seed in range(5):
                tasks += 1
                for finding in audit(partition(dataset, label=label, seed=seed)):
                    harness.result(f"{dataset.name}, {label}, seed {seed}", finding.text)
    harness.result("splits audited; every finding is listed above", str(tasks))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=("pictures", "rows", "alarms"))
    arguments = parser.parse_args()
    harness.heading("The audit")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RNCA_HOME"] = scratch
        if arguments.only in (None, "pictures"):
            measure(f"{PICTURES:,} pictures", make_pictures(Path(scratch)))
        if arguments.only in (None, "rows"):
            measure(f"{ROWS:,} rows", make_rows(Path(scratch)))
        if arguments.only in (None, "alarms"):
            alarms(arguments.reference)


if __name__ == "__main__":
    main()
