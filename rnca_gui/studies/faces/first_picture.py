"""A picture of the start, for training sets that take seconds to prepare."""

from rnca_gui.studies.faces import lambda_grid
from rnca_gui.studies.faces.fit_cache import FitCache
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit
from rnca_gui.studies.faces.spec import FacesSpec
from rnca_gui.studies.faces.training import Space

# In multiply-adds: the samples times the square of the features.
SLOW_PREPARATION = 5e9
LEAST_SAMPLES = 3 * lambda_grid.MOST_SAMPLES


def first_picture(cache: FitCache, spec: FacesSpec) -> FacesSnapshot | None:
    """Every sample at the start that a part of them gives; None if it would not come sooner.

    It has no scores and nothing to save. Its λmax, and so its columns, are estimates.
    """
    task, prior = cache.task, spec.chosen_prior
    n, m = task.train.X.shape
    quick = n < LEAST_SAMPLES or n * m * m < SLOW_PREPARATION or cache.data.is_prepared("problem")
    if quick or cache.saved:
        return None
    small = lambda_grid.small_problem(cache.data, spec.seed)
    lam_max = small.lam_max(prior) * n / small.n_samples
    lams = sorted(set(spec.lams or lambda_grid.powers_of_three(lam_max, prior)))
    space, start = (
        Space(task.train.X, task.test.X, small.mean),
        (cache.components(spec), spec.start_seed),
    )
    [projection] = cache.data.prepared("start", start, lambda: space.project(small.start(*start)))
    lam = lams[len(lams) // 2] if spec.lam is None else spec.lam
    return FacesSnapshot(
        spec=spec,
        task=task,
        mean=small.mean,
        lam_max=lam_max,
        scale=lambda_grid.scale_around(lams, None, lam_max),
        rca=Fit("rca", 0.0),
        nca=Fit("nca", 0.0, "training", projection),
        grid=tuple(Fit("rnca", each, "training", projection) for each in lams),
        rnca=Fit("rnca", lam, "training", projection),
        notes=task.notes,
    )
