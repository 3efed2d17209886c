"""What the opening examples show over ten seeds, and whether the filter columns differ."""

from itertools import combinations

import numpy as np
from harness import heading, parser, result

from rnca_gui.files.lesson.values import smoothness
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.study import BoundariesStudy
from rnca_gui.studies.examples import OPENING, example_spec
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.study import FacesStudy

SEEDS = range(10)
# Two columns look alike if their filters correlate this well, at the best rotation; or if both are
# noise, with adjacent pixels that correlate less than this.
SAME_PICTURE, NOISE = 0.95, 0.25


def listed(values, digits=1):
    return ", ".join(f"{value:.{digits}f}" for value in values)


def mean_errors(title, spec):
    heading(f"{title}: balanced test error in %, mean of seeds 0 to 9")
    study = FacesStudy()
    runs = [study.compute(spec.replace(seed=seed, mean_curve=False)) for seed in SEEDS]
    fits = [(run.rca, run.nca, run.rnca, *run.grid) for run in runs]
    rca, nca, rnca, *grid = 100 * np.mean([[f.error("test") for f in each] for each in fits], 0)
    result(f"RCA, NCA, RNCA at λ = {runs[0].rnca.lam:g}", listed([rca, nca, rnca]))
    result("the seven columns", listed(grid))
    for index, baseline in enumerate(runs[0].baselines):
        errors = [run.baselines[index].scores.test.balanced_error for run in runs]
        result(f"  {baseline.method}", f"{100 * np.mean(errors):.1f}")
    return runs, nca, rnca, grid


def faces_opening():
    runs, nca, rnca, grid = mean_errors("Faces' opening example", example_spec("faces", OPENING))
    for name, error in (("NCA", nca), ("the last column", grid[-1])):
        result(f"{name} over the opening λ", f"{error / rnca:.2f}×", "1.3×", error >= 1.3 * rnca)
    spreads = [np.linalg.svd(run.rnca.projection.train, compute_uv=False) for run in runs]
    width = np.mean([second / first for first, second in spreads])
    result("the scatter's width", f"{width:.2f}", "0.25", width >= 0.25)


def correlation(a, b):
    overlap = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    return overlap / (np.linalg.norm(a) * np.linalg.norm(b))


def columns_differ(title, spec, seeds):
    heading(f"The filter columns: {title}")
    study, alike = FacesStudy(), []
    for seed in seeds:
        run = study.compute(spec.replace(seed=seed, mean_curve=False))
        filters = [fit.projection.filters for fit in (run.nca, *run.grid)]
        smooth = [smoothness(each, run.image_shape) for each in filters]
        least = [
            min(correlation(a, b) for a, b in combinations(filters[at : at + 3], 2))
            for at in range(len(filters) - 2)
        ]
        alike.append(
            sum(
                low > SAME_PICTURE or max(smooth[at : at + 3]) < NOISE
                for at, low in enumerate(least)
            )
        )
        if seed == 0:
            result("λ", ", ".join(format_number(fit.lam) for fit in (run.nca, *run.grid)))
            result("the least correlation within each three", listed(least, 2))
            result("the correlation of adjacent pixels", listed(smooth, 2))
    result("threes that look alike, at seed 0", str(alike[0]), "0", alike[0] == 0)
    result("seeds with any", f"{np.count_nonzero(alike)} of {len(alike)}")


def total_turning(regions):
    """How ragged a boundary is: all its turns, left and right, added up. A circle has 1."""
    total = 0.0
    for line in regions.lines:
        # Every fourth vertex, so that the grid that it was traced on adds no turns.
        headings = np.arctan2(*np.diff(line[::4], axis=0).T)
        total += np.abs(np.diff(np.unwrap(headings))).sum()
    return total / (2 * np.pi)


def boundaries_opening():
    heading("Boundaries' opening example: RkNN, mean of seeds 0 to 9")
    study, spec = BoundariesStudy(), example_spec("boundaries", OPENING)
    lams, errors, turns = (1e-8, spec.lam, 0.1), [], []
    for seed in SEEDS:
        runs = [study.compute(spec.replace(seed=seed, lam=lam)) for lam in lams]
        errors.append(100 * runs[0].curve.test)
        turns.append([total_turning(run.fits["rknn"].regions) for run in runs])
    errors, turns = np.mean(errors, axis=0), np.mean(turns, axis=0)
    result("test error in %, from λ = 1e-8 to 0.1", listed(errors))
    result("its range", f"{np.ptp(errors):.1f} points", "6", np.ptp(errors) >= 6)
    what = f"full turns of the boundary at λ = {', '.join(map(format_number, lams))}"
    result(what, listed(turns), "falling", bool((np.diff(turns) < 0).all()))


if __name__ == "__main__":
    parser(__doc__).parse_args()
    faces_opening()
    for start in ("same", "random"):
        mean_errors(f"Clean ORL, {start} start", FacesSpec(start=start))
    columns_differ("the opening example", example_spec("faces", OPENING), SEEDS)
    columns_differ("clean ORL, from principal axes", FacesSpec(), SEEDS)
    columns_differ("clean ORL, from a random start", example_spec("faces", "clean"), SEEDS)
    for name in ("shirts", "shoes"):
        columns_differ(f"Fashion-MNIST, {name}", example_spec("faces", name), range(3))
    boundaries_opening()
