"""Chooses λ by cross-validation on the training set."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rnca_gui.engine.analysis import Analysis, Number
from rnca_gui.engine.codec import Results, require, require_finite
from rnca_gui.errors import UserError
from rnca_gui.render.panel import PanelInfo
from rnca_gui.render.table import Cell, Column, Table, percent_cell
from rnca_gui.settings.text import format_number
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Validation

if TYPE_CHECKING:
    from rnca_gui.studies.faces.run import FacesRun

KEY = "validation"


def _run(run: "FacesRun", _: Validation) -> Iterator[Validation]:
    from rnca_gui.methods.nca.validation import candidate_lams, validation_steps
    from rnca_gui.studies.faces.scoring import vote_of

    spec, part = run.spec, run.task.train
    steps = validation_steps(
        part.X,
        part.y,
        part.groups,
        candidate_lams(run.store.problem, spec.chosen_prior),
        n_components=run.store.components(spec),
        prior=spec.chosen_prior,
        solver=spec.solver,
        start_seed=spec.start_seed,
        grow_below=run.lam_max,
        vote=vote_of(spec),
        unseen=spec.unseen,
        seed=spec.seed,
    )
    try:
        for lams, errors in steps:
            found = Validation(lams, errors)
            yield found
    except ValueError as error:
        raise UserError(f"λ cannot be cross-validated here: {error}") from error
    yield with_choice(found)


def with_choice(found: Validation) -> Validation:
    from rnca_gui.methods.nca.validation import choose_lam

    return replace(found, chosen=choose_lam(found.tried, found.by_fold))


def _restore(run: "FacesRun", start: Validation, saved: Results) -> Validation:
    found = start.with_arrays(saved)
    require_finite(found.tried)
    require((found.tried > 0).all() and np.isfinite(found.by_fold).any(axis=1).all())
    return with_choice(found)


def _settings(run: "FacesRun") -> object:
    spec = run.spec
    vote = spec.n_neighbors, spec.balanced_vote, spec.vote
    return spec.n_components, spec.chosen_prior, spec.start_key, vote


def _table(snapshot: FacesSnapshot) -> Table | None:
    found = snapshot.validation
    if found is None:
        return None
    title, values, caption = "Error %", found.errors, "On the training set alone."
    if snapshot.task.unseen:
        title, values = "MAP@R %", 1 - values
        caption += " Each fold holds out whole classes, and has fewer than the test set may have."
    if found.chosen is not None:
        caption += f" It chooses λ = {format_number(found.chosen)}."
    rows = tuple(
        (Cell(format_number(lam), lam), percent_cell(value), percent_cell(spread))
        for lam, value, spread in zip(found.lams.tolist(), values, found.spread, strict=True)
    )
    columns = (Column("λ"), Column(title), Column("Standard error"))
    return Table(KEY, "Validation", columns, rows, caption)


def _json(snapshot: FacesSnapshot) -> dict[str, Any]:
    found = snapshot.validation
    if found is None:
        return {KEY: None}
    return {
        KEY: {"lams": found.lams.tolist(), "errors": found.errors.tolist(), "chosen": found.chosen}
    }


def _error_here(snapshot: FacesSnapshot) -> float | None:
    """At the validated λ that is nearest to the one in use, on a log scale."""
    found = snapshot.validation
    if found is None:
        return None
    logs = np.log(np.maximum([snapshot.rnca.lam, *found.lams], 1e-30))
    return float(found.errors[np.abs(logs[1:] - logs[0]).argmin()])


VALIDATION = Analysis(
    KEY,
    "Choosing λ",
    lambda run: Validation(np.empty(0), np.empty((0, 0))),
    _run,
    wanted=lambda run: run.spec.validate or run.spec.lam is None,
    depends_on=_settings,
    panels=(PanelInfo(KEY, "Validation", table=_table),),
    numbers={
        "validation.lam": Number("number", KEY, "chosen"),
        "validation.error": Number("percent", KEY, "errors", np.min),
        "validation.here": Number("percent", _error_here),
    },
    to_json=_json,
    restore=_restore,
)
