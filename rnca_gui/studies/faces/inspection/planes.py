"""The two dimensions in which a scatter draws a learned space."""

import hashlib
import threading
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.engine.memo import Memo
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, Projection

# For more than two components. With fewer, a scatter shows the components themselves.
LAYOUTS = {"principal": "Principal axes", "tsne": "t-SNE", "components": "Two components"}
KEPT_TSNE = 32


@dataclass(frozen=True, eq=False)
class Plane:
    layout: str
    # (n, 2)
    train: Floats
    test: Floats
    # (2, r), or (1, 1): they map the learned space to x and y. For t-SNE, the principal axes.
    axes: Floats
    # The share of the training samples' variance that lies in the plane. None: it has no meaning.
    share: float | None = None

    def point_of(self, place: Floats, projection: Projection) -> Floats:
        """Where a new sample is drawn. t-SNE has no map, so there it is at its nearest sample."""
        if self.layout == "tsne":
            point: Floats = self.train[np.square(projection.train - place).sum(axis=1).argmin()]
            return point
        return np.append(self.axes @ place, self.train[:, 1].mean())[:2]


@dataclass
class _Known:
    """What has been worked out for one projection."""

    planes: dict[object, Plane] = field(default_factory=dict)
    digest: bytes = b""


_known: WeakKeyDictionary[Projection, _Known] = WeakKeyDictionary()
# By the digest of the coordinates, so that a layout outlives a change of the vote or of λ and back.
_tsne: Memo[Floats] = Memo(KEPT_TSNE)
_tsne_lock = threading.Lock()


def plane_of(
    snapshot: FacesSnapshot,
    fit: Fit,
    layout: str = "principal",
    components: tuple[int, int] = (0, 1),
) -> Plane | None:
    """None if the fit has no picture.

    Its principal axes stand in until its t-SNE is computed, or if it lacks one of `components`.
    """
    if (projection := fit.projection) is None or fit.collapsed:
        return None
    chosen = layout == "components" and max(components) < len(projection.filters)
    if chosen or len(projection.filters) <= 2:
        return _components(projection, components if chosen else (0, 1))
    principal = _oriented(snapshot, fit)
    if layout != "tsne" or not fit.done or (points := _tsne.peek(digest_of(projection))) is None:
        return principal
    planes, count = _about(projection).planes, len(projection.train)
    tsne = Plane("tsne", points[:count], points[count:], principal.axes)
    return planes.setdefault(("tsne", principal), tsne)


def lacks_tsne(fit: Fit) -> bool:
    """Whether it could have a t-SNE layout, and has none yet."""
    if fit.projection is None or fit.collapsed or len(fit.projection.filters) <= 2:
        return False
    return not fit.done or _tsne.peek(digest_of(fit.projection)) is None


def compute_tsne(projection: Projection) -> None:
    """Lay out the training and the test samples together. `plane_of` then has the layout."""
    from rnca_gui.studies.faces.inspection.tsne import tsne

    points = tsne(np.vstack([projection.train, projection.test]))
    with _tsne_lock:
        _tsne.put(digest_of(projection), points)


def compute_all_tsne(snapshot: FacesSnapshot) -> None:
    """For every scatter of a finished result."""
    for fit in (*snapshot.scattered, *(pin.fit for pin in snapshot.pins)):
        if fit.projection is not None and lacks_tsne(fit):
            checkpoint(f"Computing t-SNE for {fit.title}")
            compute_tsne(fit.projection)


def digest_of(projection: Projection) -> bytes:
    known = _about(projection)
    if not known.digest:
        digest = hashlib.sha256(str(projection.train.shape).encode())
        for points in (projection.train, projection.test):
            digest.update(np.ascontiguousarray(points).data)
        known.digest = digest.digest()
    return known.digest


def _about(projection: Projection) -> _Known:
    return _known.setdefault(projection, _Known())


def _components(projection: Projection, components: tuple[int, int]) -> Plane:
    """With only one, the second coordinate is random."""
    planes, count = _about(projection).planes, len(projection.filters)
    if components not in planes:
        chosen = [min(index, count - 1) for index in components]
        train, test = projection.train[:, chosen], projection.test[:, chosen]
        share = None
        if count == 1:
            chosen, height = [0], 0.4 * float(np.ptp(projection.train))
            for points in (train, test):
                points[:, 1] = height * np.random.default_rng(0).random(len(points))
        elif count > 2:
            variances = projection.train.var(axis=0, dtype=np.float64)
            share = float(variances[list(set(chosen))].sum() / (variances.sum() or 1))
        planes[components] = Plane("components", train, test, np.eye(count)[chosen], share)
    return planes[components]


def _principal(projection: Projection) -> Plane:
    """With arbitrary signs."""
    planes = _about(projection).planes
    if "principal" not in planes:
        centred = projection.train - projection.train.mean(axis=0)
        variances, vectors = np.linalg.eigh((centred.T @ centred).astype(np.float64))
        axes = vectors.T[:-3:-1].astype(np.float32)
        share = min(float(variances[-2:].sum() / (variances.sum() or 1)), 1.0)
        train, test = projection.train @ axes.T, projection.test @ axes.T
        planes["principal"] = Plane("principal", train, test, axes, share)
    return planes["principal"]


def _oriented(snapshot: FacesSnapshot, fit: Fit) -> Plane:
    """Each axis has the sign that agrees with the fit's guide, or else with the classes."""
    assert fit.projection is not None
    plane, guide = _principal(fit.projection), _guide(snapshot, fit)
    target: Floats | Ints
    if guide is None:
        task = next((pin.task for pin in snapshot.pins if pin.fit is fit), snapshot.task)
        target = task.train.y[:, None]
    else:
        target = _oriented(snapshot, guide).train
    agreement = (plane.train * (target - target.mean(axis=0))).sum(axis=0)
    signs = np.where(agreement < 0, -1, 1).astype(np.float32)
    planes, key = _about(fit.projection).planes, ("signs", *signs.tolist())
    if key not in planes:
        train, test, axes = plane.train * signs, plane.test * signs, plane.axes * signs[:, None]
        planes[key] = replace(plane, train=train, test=test, axes=axes)
    return planes[key]


def _guide(snapshot: FacesSnapshot, fit: Fit) -> Fit | None:
    """For NCA and RNCA, the next fit of the grid towards its middle. For others, that middle.

    The guides do not depend on the current λ, so a picture does not flip while λ moves.
    """
    grid = [each for each in snapshot.grid if each.projection is not None and not each.collapsed]
    # A pin of the current settings can be the very fit that the grid has.
    pin = next((pin for pin in snapshot.pins if pin.fit is fit and fit not in grid), None)
    if not grid or (pin is not None and pin.spec.task_key != snapshot.spec.task_key):
        return None
    middle = grid[len(grid) // 2]
    if middle.projection is None or len(middle.projection.filters) <= 2:
        return None
    if pin is not None or fit.method not in ("nca", "rnca"):
        return middle
    if fit.lam < middle.lam:
        return next(each for each in grid if each.lam > fit.lam)
    if fit.lam > middle.lam:
        return next(each for each in reversed(grid) if each.lam < fit.lam)
    return None if fit.projection is middle.projection else middle
