"""The part of the JSON that is Faces' own."""

from typing import Any

import numpy as np

from rnca_gui.data.task import Task
from rnca_gui.learners.registry import method_info
from rnca_gui.studies.faces.notes import PARTS
from rnca_gui.studies.faces.panels.labels import labels_json
from rnca_gui.studies.faces.panels.mistakes import by_label_json, confusion_json
from rnca_gui.studies.faces.panels.retrieval import retrieval_json
from rnca_gui.studies.faces.panels.tables import error_rows
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, Score, Scores


def faces_summary(snapshot: FacesSnapshot) -> dict[str, Any]:
    task = snapshot.task

    def by_class(of: Task, counts: Any) -> dict[str, int]:
        return dict(zip(of.classes, np.asarray(counts).tolist(), strict=True))

    def errors(of: Task, scores: Scores | None) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for part in PARTS if scores else ():
            score: Score = getattr(scores, part)
            found[part] = {
                "balanced_error": score.balanced_error,
                "wrong": by_class(of, score.misses),
            }
            if of.positive is not None:
                found[part]["false_positives"] = int(score.misses[1 - of.positive])
                found[part]["false_negatives"] = int(score.misses[of.positive])
        return found

    def fitted(fit: Fit) -> dict[str, Any]:
        return {
            "lam": fit.lam,
            **errors(task, fit.scores),
            "objective": float(fit.history[-1, 0] - fit.history[-1, 1]),
            "steps": fit.step,
            "converged": fit.converged,
            "collapsed": fit.collapsed,
            "singular_values": fit.singular_values.tolist(),
            **({"retrieval": fit.retrieval and fit.retrieval.figures} if task.unseen else {}),
        }

    return {
        "label": task.label,
        "positive": None if task.positive is None else task.classes[task.positive],
        "counts": {
            name: by_class(task, np.bincount(part.y, minlength=len(task.classes)))
            for name, part in (("train", task.train), ("test", task.test))
        },
        "lam": snapshot.rnca.lam,
        "lam_max": snapshot.lam_max,
        "errors": {
            method_info(row.method).name: errors(row.task, row.scores)
            for row in error_rows(snapshot)
        },
        "confusion": confusion_json(snapshot),
        "errors_by": by_label_json(snapshot),
        "retrieval": retrieval_json(snapshot),
        "by_lambda": [fitted(fit) for fit in snapshot.by_lambda],
        **labels_json(snapshot),
    }
