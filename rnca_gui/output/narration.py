"""A run in sentences: its task, its objective, and what the current λ does."""

import math
import re
from dataclasses import dataclass

import numpy as np

from rnca_gui.arrays import Floats
from rnca_gui.data.labels import bare, listing
from rnca_gui.data.task import Task
from rnca_gui.render.direction import isolated
from rnca_gui.settings.text import format_number
from rnca_gui.studies.boundaries.panels.tables import method_title
from rnca_gui.studies.boundaries.snapshot import BoundariesSnapshot
from rnca_gui.studies.faces.corrections import change_words
from rnca_gui.studies.faces.panels.retrieval import retrieval_of
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit
from rnca_gui.studies.faces.spec import FacesSpec

OVERFITS, UNDERFITS = "overfits", "underfits"
# A test error counts as worse than the lowest when it is higher by both of these, and by two
# standard errors.
WORSE_BY, WORSE_BY_SHARE = 0.02, 0.1
NEARLY_ZERO = 0.01
# The name of a label that does not say what its classes are, such as `y` or `train-labels`.
_GENERIC_NAME = re.compile(r"(labels?|class(es)?|targets?|folders?|(^|[\W_])y)$", re.IGNORECASE)


@dataclass(frozen=True)
class Narration:
    question: str
    setting: str
    objective: str
    objective_help: str
    caption: str
    # Which of OVERFITS and UNDERFITS hold anywhere along the curve. None while it is unfinished.
    verdicts: frozenset[str] | None


@dataclass(frozen=True, eq=False)
class ErrorsByLambda:
    lams: Floats
    train: Floats
    test: Floats
    # The test set is as precise as one of this size with equal classes. A known density is exact.
    test_size: float = math.inf
    # The regulariser, and whether a larger value of it gives a smoother fit.
    symbol: str = "λ"
    smooths: bool = True

    @property
    def best(self) -> int:
        return int(self.test.argmin())

    def is_worse(self, test: float) -> bool:
        lowest = float(self.test[self.best])
        chance = 2 * math.sqrt(test * (1 - test) / self.test_size)
        return test - lowest >= max(WORSE_BY, WORSE_BY_SHARE * lowest, chance)

    def verdict(self, lam: float, train: float, test: float) -> str:
        """OVERFITS, UNDERFITS, or nothing, beside the λ with the lowest test error.

        Both need a worse test error. A smaller λ overfits if its training error is clearly lower,
        or nearly zero, and is below its test error. A larger λ underfits if its training error
        is clearly higher.
        """
        if not self.is_worse(test):
            return ""
        if (lam < self.lams[self.best]) == self.smooths:
            fitted = train <= max(self.train[self.best] - WORSE_BY, NEARLY_ZERO)
            return OVERFITS if fitted and train < test else ""
        return UNDERFITS if train >= self.train[self.best] + WORSE_BY else ""

    @property
    def verdicts(self) -> frozenset[str]:
        return frozenset(map(self.verdict, self.lams, self.train, self.test)) - {""}

    def caption(self, lam: float, train: float, test: float) -> str:
        errors, lowest = _errors(train, test), self.test[self.best]
        against = f"{self.symbol} = {format_number(self.lams[self.best])} has {_percent(lowest)}"
        if verdict := self.verdict(lam, train, test):
            return f"{verdict}: {errors}, where {against}"
        if self.is_worse(test):
            return f"has {errors}, where {against}"
        if not self.is_worse(float(self.test.max())):
            return f"has {errors}; no {self.symbol} on the curve is clearly better or worse"
        clearly = "clearly " * bool(test > lowest)
        return f"has {errors}; no {self.symbol} on the curve is {clearly}better"


def narrate_faces(snapshot: FacesSnapshot) -> Narration:
    task, spec, fit = snapshot.task, snapshot.spec, snapshot.rnca
    fits = [each for each in snapshot.by_lambda if each.done]
    curve = None
    if all(each.done for each in (snapshot.nca, *snapshot.grid)):
        points = [(each.lam, each.error("train"), each.error("test")) for each in fits]
        sizes = np.unique(task.test.y, return_counts=True)[1]
        sizes = sizes[sizes > task.unseen]
        lams, train, test = np.array(points).T
        curve = ErrorsByLambda(lams, train, test, len(sizes) ** 2 / np.sum(1 / sizes))
    choices = {
        "random start": spec.start == "random",
        "whitened solver": spec.solver == "whitened",
        f"{spec.chosen_prior.title} prior": spec.prior != FacesSpec.prior,
        "class-balanced " * spec.balanced_vote + "soft vote": spec.vote == "soft",
        "neighbours from the test set": spec.votes_within(task) and not task.unseen,
    }
    chosen = ", ".join(words for words, holds in choices.items() if holds)
    objective = f"fit − λ{spec.chosen_prior.formula}"
    if len(fit.history):
        # Rounded first, so that the line adds up.
        gained, paid = fit.history[-1].round(1)
        objective += f" = {gained:,.1f} − {paid:,.1f} = {gained - paid:,.1f}".replace("-", "−")
    return Narration(
        _question(task),
        _samples_words(task) + (f" {chosen[0].upper()}{chosen[1:]}." if chosen else ""),
        objective,
        "What RNCA maximises. The fit is the expected number of training samples whose soft "
        f"neighbour is of their own class: at most {len(task.train.y):,}. The penalty is λ times "
        "the size of the filters A.",
        _unseen_caption(snapshot, curve) or _faces_caption(fit, fits, curve),
        curve.verdicts if curve else None,
    )


def narrate_boundaries(snapshot: BoundariesSnapshot) -> Narration:
    scene, spec, found = snapshot.scene, snapshot.spec, snapshot.curve
    slid, fit = spec.slid, snapshot.fits.get(spec.regulariser)
    curve = None
    # During a run the curve may still be that of earlier points.
    if snapshot.final and found is not None and np.isfinite(found.test).all():
        size = math.inf if scene.mixture else len(scene.test)
        curve = ErrorsByLambda(found.lams, found.train, found.test, size, slid.symbol, slid.smooths)
    trained = f"{scene.title}. Trained on {len(scene.train):,} points"
    if scene.mixture is not None:
        trained += ", tested on the density that drew them"
    elif len(scene.test):
        trained += f", tested on {len(scene.test):,} others"
    objective, caption, details = slid.objective, "", ""
    if (solving := snapshot.solving if spec.regulariser == "rknn" else None) is not None:
        pairs, gap = len(scene.train) ** 2, format_number(float(f"{solving.gap:.1g}"))
        details = f"RkNN's solver: {pairs:,} pairs, {solving.steps:,} steps, duality gap {gap}."
        loss = round(solving.objective, 3) - round(solving.penalty, 3)
        parts = "" if math.isnan(loss) else f" = {loss:.3f} + {solving.penalty:.3f}"
        objective += f"{parts} = {solving.objective:.3f}"
    if fit is not None:
        errors = fit.train_error, fit.test_error
        # A fit that was stopped early is not on the curve.
        stopped = spec.stop_of(spec.regulariser) is not None
        caption = f"has {_errors(*errors)}"
        if curve and not stopped:
            caption = curve.caption(spec.slid_value, *errors)
        limit = solving is not None and fit.final and not solving.converged and not stopped
        caption = _sentence(method_title(spec.regulariser, spec) + "," * stopped, caption, limit)
    return Narration(
        "Which class is where?",
        f"{trained}.",
        objective,
        f"{slid.objective_help}\n{details}".strip(),
        caption,
        curve.verdicts if curve else frozenset() if snapshot.final else None,
    )


def _faces_caption(fit: Fit, finished: list[Fit], curve: ErrorsByLambda | None) -> str:
    name = "RNCA" if fit.lam else "With no penalty, NCA"
    if fit.collapsed:
        return "The penalty outweighs the fit: every weight is zero, and the class is a guess."
    if curve is None:
        if fit.scores is None:
            return "Training…"
        so_far = "" if fit.done else " so far"
        return f"{name} has {_errors(fit.error('train'), fit.error('test'))}{so_far}."
    if not fit.done:
        # In a drag the exact fit is still to come, and the nearest column speaks for it.
        fit = min(finished[1:], key=lambda each: abs(math.log(each.lam / fit.lam)))
        name = f"Nearby, λ = {format_number(fit.lam)}"
    caption = curve.caption(fit.lam, fit.error("train"), fit.error("test"))
    return _sentence(name, caption, not fit.converged)


def _unseen_caption(snapshot: FacesSnapshot, curve: ErrorsByLambda | None) -> str:
    """Empty if there are no figures of retrieval to give."""
    fit = snapshot.rnca
    name = "RNCA" if fit.lam else "With no penalty, NCA"
    scored = [each for each in snapshot.by_lambda[1:] if retrieval_of(each)]
    if fit.lam and not fit.collapsed and fit not in scored and scored and curve:
        fit = min(scored, key=lambda each: abs(math.log(each.lam / snapshot.rnca.lam)))
        name = f"Nearby, λ = {format_number(fit.lam)}"
    if (found := retrieval_of(fit)) is None:
        return ""
    if snapshot.rnca.collapsed:
        return "The penalty outweighs the fit: every weight is zero, and every match is a guess."
    verdict = curve and curve.verdict(fit.lam, fit.error("train"), fit.error("test"))
    caption = f"{verdict}:" if verdict else "has"
    caption += f" Recall@1 {_percent(found.recall_at_1)} and MAP@R {_percent(found.map_at_r)}"
    for each in snapshot.baselines:
        if each.method == "knn" and (plain := each.retrieval) is not None:
            figures = f"{_percent(plain.recall_at_1)} and {_percent(plain.map_at_r)}"
            caption += f", where plain kNN has {figures}"
    return _sentence(name, caption, not fit.converged)


def _sentence(name: str, caption: str, at_limit: bool) -> str:
    return f"{name} {caption}." + " It stopped at its step limit." * at_limit


def _question(task: Task) -> str:
    if task.unseen:
        kind = "show the same person" if _are_people(task) else "are of the same class"
        return f"Which {_noun(task)} {kind}?"
    if bare(task.label) in ("glasses", "eyeglasses"):
        return "Who wears glasses?"
    name = "" if _GENERIC_NAME.search(task.label) else listing([task.label])
    if len(task.classes) == 2:
        either = " or ".join(listing([each]) for each in task.classes)
        return f"Is the {isolated(name)} {either}?" if name else f"Is it {either}?"
    return f"Which {name or 'class'} is it?"


def _are_people(task: Task) -> bool:
    return task.train.dataset.has_faces and task.label == task.train.dataset.subject_column


def _noun(task: Task) -> str:
    data = task.train.dataset
    return "photos" if data.has_faces else "rows" if data.pictures is None else "pictures"


def _samples_words(task: Task) -> str:
    train, test, known = task.train, task.test, len(task.training_classes)
    classes = "people" if task.unseen and _are_people(task) else "classes"
    trained = f"Trained on {len(train.y):,} {_noun(task)}"
    if len(task.classes) > 2:
        trained += f" of {known:,} {classes}"
    if wrong := int(train.flipped.sum()):
        trained += f" ({wrong:,} with a wrong label)"
    tested = f"{len(test.y):,} others"
    if task.unseen:
        tested = f"{len(test.y):,} of {len(task.classes) - known:,} {classes} never seen"
        tested += f", from {test.dataset.name}" * (test.dataset is not train.dataset)
    elif test.dataset is not train.dataset:
        tested = f"{len(test.y):,} from {test.dataset.name}"
    elif not task.partition.is_random:
        tested = f"the {len(test.y):,} of its own test set"
    elif train.subjects is not None and test.subjects is not None:
        people = np.unique(test.subjects)
        kind = "people" if train.dataset.has_faces else "subjects"
        same = np.isin(people, train.subjects).any()
        tested = f"{tested} of the same {kind}" if same else f"{len(people):,} other {kind}"
    if changes := change_words(task.outcomes, "test"):
        tested += f" ({changes})"
    return f"{trained}, tested on {tested}."


def _errors(train: float, test: float) -> str:
    tested = "" if math.isnan(test) else f" and {_percent(test)} test error"
    return f"{_percent(train)} training error{tested}"


def _percent(share: float) -> str:
    return f"{100 * share:.1f} %"
