"""A Boundaries result as JSON values."""

from typing import Any

from rnca_gui.learners.registry import method_info
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot


def summary(snapshot: BoundariesSnapshot) -> dict[str, Any]:
    scene, solving, curve = snapshot.scene, snapshot.solving, snapshot.curve
    methods = {
        method_info(key).name: {
            "train_error": fit.train_error,
            "test_error": fit.test_error,
            "boundary_length": fit.regions.length,
            "description": fit.classifier.description,
        }
        for key, fit in snapshot.fits.items()
    }
    if solving is not None and snapshot.learned is not None:
        methods["rknn"] |= {
            "objective": solving.objective,
            "duality_gap": solving.gap,
            "steps": solving.steps,
            "converged": solving.converged,
            "overlap": snapshot.learned.overlap,
        }
    path = () if curve is None else zip(curve.lams, curve.train, curve.test, strict=True)
    return {
        "task": snapshot.spec.task,
        "n_train": len(scene.train),
        "n_test": len(scene.test),
        "n_features": scene.dimensions,
        "bayes_error": scene.bayes_error,
        "methods": methods,
        "by_lambda": [
            {"lam": lam, "train_error": train, "test_error": test} for lam, train, test in path
        ],
    }
