"""Opening large CSV files with `rnca inspect`: processor time beside Polars', and peak memory."""

import contextlib
import io
import statistics
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
import polars as pl

SHAPES = ((400_000, 20), (20_000, 384))


def write_table(path: Path, rows: int, columns: int, digits: int | None) -> None:
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, rows)
    values = rng.normal(size=(rows, columns)) + 0.3 * y[:, None]
    frame = pl.DataFrame(values).with_columns(label=pl.Series(np.array(["a", "b", "c"])[y]))
    frame.write_csv(path, float_precision=digits)


def inspect(path: Path) -> None:
    from rnca_gui.cli.main import main

    with contextlib.redirect_stdout(io.StringIO()):
        assert main(["inspect", str(path), "--json"]) == 0


def cost(read, path: Path, small: Path) -> tuple[float, float]:
    """In a process of its own. Reading a small file first leaves start-up out."""
    read(small)
    start = time.process_time()
    read(path)
    return time.process_time() - start, harness.peak_gigabytes()


def main() -> None:
    harness.parser(__doc__).parse_args()
    harness.heading("Large tables")
    with tempfile.TemporaryDirectory() as folder:
        small, path = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_table(small, 100, 4, 6)
        for rows, columns in SHAPES:
            for digits in (6, None):
                write_table(path, rows, columns, digits)
                runs = [
                    [
                        harness.in_new_process(cost, read, path, small)
                        for read in (inspect, pl.read_csv)
                    ]
                    for _ in range(5)
                ]
                ours, theirs = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
                peak = 1000 * max(run[0][1] for run in runs)
                title = f"{rows:,}×{columns}, {path.stat().st_size / 1e6:.0f} MB"
                times = f"{ours:.2f} s, {ours / theirs:.1f} times read_csv's {theirs:.2f} s"
                harness.result(f"{title}: processor time", times, "5 times", ours <= 5 * theirs)
                harness.result(f"{title}: peak memory", f"{peak:.0f} MB", "400 MB", peak <= 400)


if __name__ == "__main__":
    main()
