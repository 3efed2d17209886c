"""RNCA beside scikit-learn's NCA: speed, the machine's limit, memory, and cancelling."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
from harness import heading, parser, result, seconds
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from rnca_gui.arrays import Floats, Ints
from rnca_gui.methods import RNCA, RNCACV, rnca_path
from rnca_gui.methods.compiled.compilation import warm_up
from rnca_gui.methods.compiled.jit import Compiled
from rnca_gui.methods.compiled.simd import LANES, fma, splat, total
from rnca_gui.methods.nca.objective import Objective
from rnca_gui.methods.nca.problem import Problem
from rnca_gui.methods.nca.rnca_solver import rnca_steps
from rnca_gui.methods.steps import last
from rnca_gui.methods.threads import THREADS, in_blocks

GRID = [243, 81, 27, 9, 3, 1, 1 / 3, 0]
TURNS = 9
Faces = tuple[Floats, Ints]


def faces(path: Path, label: str) -> Faces:
    """Each image with a mean of 0 and a standard deviation of 0.2."""
    with np.load(path) as file:
        X = file["images"].reshape(-1, 1024).astype(np.float64)
        y = np.unique(file[label], return_inverse=True)[1]
    X -= X.mean(axis=1, keepdims=True)
    return 0.2 * X / X.std(axis=1, keepdims=True), y


def compare(what: str, ours: float, peer: float, target: float) -> None:
    measured = f"{ours * 1e3:,.1f} ms, scikit-learn {peer * 1e3:,.0f} ms: {peer / ours:.1f}×"
    result(what, measured, f"{target:g}×", peer / ours >= target)


def multiply_add(rounds: int) -> float:
    """Six independent chains, enough to keep the multipliers full."""
    half = splat(0.5)
    a, b, c, d, e, f = splat(2.0), splat(3.0), splat(4.0), splat(5.0), splat(6.0), splat(7.0)
    for _ in range(rounds):
        a, b, c = fma(a, half, half), fma(b, half, half), fma(c, half, half)
        d, e, f = fma(d, half, half), fma(e, half, half), fma(f, half, half)
    return float(total(a + b + c + d + e + f))


def peak_flops() -> float:
    """What all the threads reach on float32 multiply-adds that never leave the registers."""
    burn, rounds = Compiled(multiply_add, "f8(i8)", {"nogil": True}).load(), 10_000_000

    def work(_: slice) -> None:
        burn(rounds)

    best = min(seconds(lambda: in_blocks(work, THREADS, 1)) for _ in range(5))
    return THREADS * rounds * 6 * LANES * 2 / best


def gradients(X: Floats, y: Ints) -> None:
    problem, peak = Problem(X, y), peak_flops()
    ours = Objective(problem.features, problem.class_sizes)
    peer, same_class = NeighborhoodComponentsAnalysis(), y[:, None] == y
    peer.n_iter_ = 1
    n, m = X.shape
    for r, target in (2, 40), (16, 20):
        A = problem.start(r)
        # In turns, since the speed of a shared machine drifts within seconds.
        turns = [
            (
                seconds(lambda A=A: ours(A), 101),
                seconds(lambda A=A: peer._loss_grad_lbfgs(A.ravel(), X, same_class), 5),
            )
            for _ in range(TURNS)
        ]
        time_ours, time_peer = np.median(turns, axis=0)
        compare(f"value and gradient, r = {r}", time_ours, time_peer, target)
        ratios = [theirs / own for own, theirs in turns]
        result(f"  over {TURNS} turns", f"{min(ratios):.1f}× to {max(ratios):.1f}×")
        # For a pair: 3r for its distance, 19 for its weight, 5r for its gradient.
        flops = (n * n * (8 * r + 19) + 4 * n * m * r) / time_ours
        share = f"{flops / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s, {flops / peak:.0%}"
        result("  of the measured multiply-add limit", share)


def whole_fits(X: Floats, y: Ints) -> None:
    peer, ours = NeighborhoodComponentsAnalysis(2, random_state=0), RNCA(lam=0)
    time_peer = seconds(lambda: peer.fit(X, y))
    compare("whole fit, λ = 0", seconds(lambda: ours.fit(X, y), 3), time_peer, 20)
    reached = peer._loss_grad_lbfgs(peer.components_.ravel(), X, y[:, None] == y)[0]
    measured = f"{ours.objective_:.1f}, scikit-learn {reached:.1f}"
    result("  its objective", measured, "at least as high", ours.objective_ >= reached)
    compare("eight λ against its one fit", seconds(lambda: rnca_path(X, y, GRID), 3), time_peer, 8)
    compare("RNCACV against its one fit", seconds(lambda: RNCACV().fit(X, y)), time_peer, 1)


def large_fit(reference: Path) -> tuple[float, float, int]:
    """Seconds, the longest wait between chances to cancel, and the most memory seen at one."""
    X, y = faces(reference / "lfw.npz", "gender")
    random = np.random.default_rng(0)
    drawn = np.arange(24_090) % len(X)
    X, y = X.astype(np.float32)[drawn], y[drawn]
    X += 0.05 * random.standard_normal(X.shape, np.float32)  # So that no face is there twice.
    warm_up()
    process, times, memory = psutil.Process(), [time.perf_counter()], []

    def check() -> None:
        times.append(time.perf_counter())
        memory.append(process.memory_info().rss)

    problem = Problem(X, y, check)
    last(rnca_steps(problem, 27, problem.start(2), check=check))
    return times[-1] - times[0], max(b - a for a, b in pairwise(times)), max(memory)


def large(reference: Path) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        duration, wait, memory = fresh.submit(large_fit, reference).result()
    measured = f"{duration:.1f} s, {memory / 1e9:.2f} GB"
    result("24,090 × 1,024, λ = 27", measured, "1.5 GB", memory < 1.5e9)
    result("  longest wait for a cancel", f"{wait:.2f} s", "0.5 s", wait < 0.5)


def main() -> None:
    parts = ("gradient", "fit", "large")
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = arguments.parse_args()
    heading("RNCA on lfw_2409, gender")
    warm_up()
    X, y = faces(options.reference / "lfw_2409.npz", "gender")
    if "gradient" in options.only:
        gradients(X, y)
    if "fit" in options.only:
        whole_fits(X, y)
    if "large" in options.only:
        large(options.reference)


if __name__ == "__main__":
    main()
