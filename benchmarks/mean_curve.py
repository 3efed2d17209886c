"""The opening example's mean curve on ten seeds: its shape, and how long it takes."""

import time

import numpy as np
from harness import heading, parser, result

from rnca_gui.studies.examples import OPENING, example_spec
from rnca_gui.studies.faces.mean_curve import mean_curve_of
from rnca_gui.studies.faces.study import FacesStudy


def bump(errors):
    """The largest rise on the way down to the lowest error, or fall on the way up from it."""
    lowest = errors.argmin()
    sides = errors[: lowest + 1], errors[lowest:][::-1]
    return max((side - np.minimum.accumulate(side)).max() for side in sides)


def measure(title, seeds):
    heading(f"The opening example's mean curve, {title}: balanced test error in %")
    spec, rows = example_spec("faces", OPENING), []
    FacesStudy().compute(spec.replace(mean_curve=False))
    for seed in seeds:
        wall, processor = time.perf_counter(), time.process_time()
        run = FacesStudy().compute(spec.replace(seed=seed))
        seconds = time.perf_counter() - wall, time.process_time() - processor
        errors = 100 * mean_curve_of(run).errors.mean(axis=0)
        result(f"seed {seed}", ", ".join(f"{error:.1f}" for error in errors))
        rows.append([bump(errors), errors[0] - errors.min(), errors[-1] - errors.min(), *seconds])
    bumps, below_nca, below_last, wall, processor = np.array(rows).T
    valleys = f"{np.sum(bumps == 0)} of {len(bumps)}; the largest bump is {bumps.max():.1f} points"
    result("seeds with one valley", valleys, "all", not bumps.any())
    for what, depths, least in (("NCA", below_nca, 10), ("the last column", below_last, 3)):
        measured = f"{depths.min():.1f} to {depths.max():.1f} points"
        result(f"the valley below {what}", measured, str(least), depths.min() >= least)
    measured = f"{wall.max():.1f} s at most ({processor.max():.1f} s of processor time)"
    result("the whole study", measured, "3 s", wall.max() <= 3)


if __name__ == "__main__":
    parser(__doc__).parse_args()
    measure("seeds 0 to 9", range(10))
    measure("ten seeds that share no split", range(100, 1100, 100))
