"""The two dimensions in which a scatter draws a learned space."""

import hashlib
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from tempfile import TemporaryFile
from weakref import WeakKeyDictionary

import numpy as np

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint
from rnca_gui.engine.memo import Memo
from rnca_gui.errors import UserError
from rnca_gui.methods.threads import THREADS
from rnca_gui.studies.faces.inspection import tsne_process
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Fit, Projection

# For more than two components. With fewer, a scatter shows the components themselves.
LAYOUTS = {"principal": "Principal axes", "tsne": "t-SNE", "components": "Two components"}
KEPT_TSNE = 32


@dataclass(frozen=True, eq=False)
class ScatterPlane:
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

    planes: dict[object, ScatterPlane] = field(default_factory=dict)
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
) -> ScatterPlane | None:
    """None if the fit has no picture.

    Its principal axes stand in until its t-SNE is computed, or if it lacks one of `components`.
    """
    projection = fit.projection
    if projection is None or fit.collapsed:
        return None
    chosen = layout == "components" and max(components) < len(projection.filters)
    if chosen or len(projection.filters) <= 2:
        return _components(projection, components if chosen else (0, 1))
    principal = _oriented(snapshot, fit)
    points = _tsne.peek(digest_of(projection)) if layout == "tsne" and fit.done else None
    if points is None:
        return principal
    planes, count = _about(projection).planes, len(projection.train)
    tsne = ScatterPlane("tsne", points[:count], points[count:], principal.axes)
    return planes.setdefault(("tsne", principal), tsne)


def lacks_tsne(fit: Fit) -> bool:
    """Whether it could have a t-SNE layout, and has none yet."""
    if fit.projection is None or fit.collapsed or len(fit.projection.filters) <= 2:
        return False
    return not fit.done or _tsne.peek(digest_of(fit.projection)) is None


def compute_tsne(projection: Projection) -> None:
    """Lay out the training and the test samples together. `plane_of` then has the layout."""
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


def _components(projection: Projection, components: tuple[int, int]) -> ScatterPlane:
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
        planes[components] = ScatterPlane("components", train, test, np.eye(count)[chosen], share)
    return planes[components]


def _principal(projection: Projection) -> ScatterPlane:
    """With arbitrary signs."""
    planes = _about(projection).planes
    if "principal" not in planes:
        centred = projection.train - projection.train.mean(axis=0)
        variances, vectors = np.linalg.eigh((centred.T @ centred).astype(np.float64))
        axes = vectors.T[:-3:-1].astype(np.float32)
        share = min(float(variances[-2:].sum() / (variances.sum() or 1)), 1.0)
        train, test = projection.train @ axes.T, projection.test @ axes.T
        planes["principal"] = ScatterPlane("principal", train, test, axes, share)
    return planes["principal"]


def _oriented(snapshot: FacesSnapshot, fit: Fit) -> ScatterPlane:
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


# Of more points, a random choice is laid out, and the others are put among their neighbours.
MOST_POINTS, NEIGHBOURS = 10_000, 3
SEED = 0
CHECK_SECONDS = 0.05


def tsne(points: Floats) -> Floats:
    """(n, 2). The same points give the same layout."""
    from rnca_gui.methods.neighbours import nearest

    if len(points) <= MOST_POINTS:
        return _run(points)
    chosen, rest = np.split(np.random.default_rng(SEED).permutation(len(points)), [MOST_POINTS])
    layout = np.empty((len(points), 2), np.float32)
    layout[chosen] = _run(points[chosen])
    neighbours = nearest(points[chosen], points[rest], NEIGHBOURS)[1]
    layout[rest] = np.median(layout[chosen][neighbours], axis=1)
    return layout


def _run(points: Floats) -> Floats:
    """scikit-learn's t-SNE, in a process of its own: it has no other way to be cancelled."""
    command = [sys.executable, "-P", tsne_process.__file__, *map(str, (*points.shape, SEED))]
    # One core is left to the window.
    environment = {**os.environ, "OMP_NUM_THREADS": str(max(THREADS - 1, 1))}
    with TemporaryFile() as output, TemporaryFile() as messages:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=messages, env=environment
        )
        assert process.stdin is not None
        try:
            # If it has ended already, its exit status says why.
            with suppress(OSError):
                process.stdin.write((points / (points.std() or 1)).astype(np.float32).tobytes())
                process.stdin.flush()
            while process.returncode is None:
                checkpoint()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(CHECK_SECONDS)
        finally:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()
        if process.returncode:
            messages.seek(0)
            lines = messages.read().decode(errors="replace").strip().splitlines()
            cause = lines[-1] if lines else f"its process ended with status {process.returncode}"
            raise UserError(f"t-SNE failed: {cause}")
        output.seek(0)
        return np.frombuffer(output.read(), np.float32).reshape(len(points), 2)
