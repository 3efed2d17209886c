"""RkNN's solver beside scikit-learn's SVC on the same program, written out as explicit pairs."""

import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import harness
import numpy as np
import psutil
from sklearn.svm import SVC

from rnca_gui.arrays import Floats, Ints
from rnca_gui.checkpoint import checkpoint, watching
from rnca_gui.data.splits import fit_preprocessing
from rnca_gui.methods.rknn import MAX_SAMPLES, memory_needed
from rnca_gui.methods.rknn.hyperkernel import Hyperkernel, scale_gamma
from rnca_gui.methods.rknn.solver import PairProblem, rknn_steps
from rnca_gui.methods.rknn_classifier import RkNNClassifier

LAM = 1e-5


def draw_mixture(means: Floats, size: int) -> tuple[Floats, Ints]:
    rng = np.random.default_rng(0)
    y = np.arange(size) % 2
    return means[10 * y + rng.integers(10, size=size)] + rng.normal(0, 0.2**0.5, (size, 2)), y


def svc_on_pairs(X: Floats, y: Ints) -> tuple[float, float]:
    """The seconds that the fit takes, and the dual objective that it reaches, as equation 1."""
    first, second = np.indices((len(X), len(X))).reshape(2, -1)
    pairs, different = np.hstack([X[first], X[second]]), y[first] != y[second]
    machine = SVC(C=1 / (2 * LAM * len(pairs)), gamma=scale_gamma(X), cache_size=1000)
    seconds = harness.seconds(lambda: machine.fit(pairs, different))
    coefficients = np.zeros(len(pairs))
    coefficients[machine.support_] = machine.dual_coef_[0]
    c = coefficients.reshape(len(X), len(X))
    K = np.exp(-scale_gamma(X) * np.square(X[:, None] - X).sum(axis=2))
    return seconds, float(2 * LAM * (np.abs(c).sum() - np.vdot(c, K @ c @ K) / 2))


def measured_fit(X: Floats, y: Ints, tol: float) -> tuple[float, float, int]:
    """Seconds, the whole process's peak memory in MB, and iterations."""
    process, stop, peak = psutil.Process(), threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not stop.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    model = RkNNClassifier(lam=LAM, tol=tol)
    seconds = harness.seconds(lambda: model.fit(X, y))
    stop.set()
    watcher.join()
    return seconds, peak / 1e6, model.n_iter_


def in_fresh_process(X: Floats, y: Ints, tol: float) -> tuple[float, float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured_fit, X, y, tol).result()


def longest_wait_to_cancel(X: Floats, y: Ints) -> float:
    """Through the decomposition and the first round of iterations."""
    chances = [time.perf_counter()]

    with watching(lambda *_: chances.append(time.perf_counter())):
        for _ in rknn_steps(PairProblem(X, y, Hyperkernel()), LAM, max_iter=5):
            checkpoint()
    return float(np.diff(chances).max())


def load_faces(path: Path, size: int) -> tuple[Floats, Ints]:
    faces = np.load(path)
    images, gender = faces["images"][:size].reshape(size, -1), faces["gender"][:size]
    return fit_preprocessing(images, (32, 32), "image").apply(images), gender


def main() -> None:
    reference = harness.parser(__doc__).parse_args().reference
    mixture = np.load(reference / "esl_mixture.npz")
    X, y = mixture["x"], mixture["y"]
    harness.heading("RkNN's solver")

    model = RkNNClassifier(lam=LAM, tol=1e-3)
    ours = harness.seconds(lambda: model.fit(X, y), repeats=9)
    theirs, optimum = svc_on_pairs(X, y)
    speed = f"{1e3 * ours:.1f} ms against {theirs:.1f} s, {theirs / ours:.0f}×"
    harness.result("mixture, N = 200, gap 1e-3, against SVC", speed, "500×", theirs >= 500 * ours)
    apart = abs(model.objective_ / optimum - 1)
    objectives = f"{model.objective_:.5f} against {optimum:.5f}, {100 * apart:.3f} % apart"
    harness.result("its objective", objectives, "0.2 %", apart <= 0.002)

    small = svc_on_pairs(*draw_mixture(mixture["means"], 100))[0]
    seconds, megabytes, _ = in_fresh_process(*draw_mixture(mixture["means"], 1000), 1e-3)
    target = f"SVC at N = 100, {small:.2f} s"
    harness.result("mixture, N = 1,000", f"{seconds:.2f} s", target, seconds < small)
    harness.result("its process's memory", f"{megabytes:.0f} MB", "500 MB", megabytes < 500)

    seconds, megabytes, steps = in_fresh_process(
        *load_faces(reference / "lfw_2409.npz", 2409), 1e-2
    )
    measured, target = f"{seconds:.1f} s, {steps} iterations", f"SVC at N = 200, {theirs:.1f} s"
    harness.result("2,409 faces, gap 1e-2", measured, target, seconds < theirs)
    stated = memory_needed(2409) / 1e6
    target = f"the stated {stated:.0f} MB"
    harness.result("its process's memory", f"{megabytes:.0f} MB", target, megabytes < stated)

    wait = longest_wait_to_cancel(*load_faces(reference / "lfw.npz", MAX_SAMPLES))
    what = f"{MAX_SAMPLES:,} faces, longest wait to cancel"
    harness.result(what, f"{wait:.2f} s", "0.5 s", wait <= 0.5)


if __name__ == "__main__":
    main()
