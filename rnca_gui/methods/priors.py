"""The priors on A, by the penalty that each one gives."""

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.errors import UserError

PRIORS = ("gaussian", "laplacian")


def check_prior(prior: str) -> None:
    if prior not in PRIORS:
        raise UserError(f"prior must be one of {PRIORS}, not {prior!r}.")


def penalty(components: Floats, lam: float, prior: str) -> float:
    return lam * float(np.sum(components**2 if prior == "gaussian" else np.abs(components)))
