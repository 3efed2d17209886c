"""Recall@1, MAP@R and the equal error rate on 10,000 test samples, beside scikit-learn."""

import time

import numpy as np
from harness import heading, in_new_process, parser, peak_gigabytes, result

from rnca_gui.checkpoint import watching

SAMPLES = 10_000
# Features and classes: a scatter, a learned space with many people, and raw pixels.
CASES = ((2, 10), (32, 1000), (1024, 1000))


def samples(features: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = np.arange(SAMPLES) % classes
    X = rng.standard_normal((SAMPLES, features), np.float32)
    X *= features**0.25 / 2
    X += rng.standard_normal((classes, features), np.float32)[y]
    return X, y


def ours(features: int, classes: int) -> tuple[tuple[float, ...], float, float, float]:
    """The figures, the seconds, the added gigabytes, and the longest wait for a check."""
    from rnca_gui.methods.retrieval import retrieval

    X, y = samples(features, classes)
    retrieval(X[:20], y[:20] % 2)
    before, times = peak_gigabytes(), [time.perf_counter()]
    with watching(lambda *_: times.append(time.perf_counter())):
        found = retrieval(X, y)
    times.append(time.perf_counter())
    figures = found.recall_at_1, found.map_at_r, found.eer
    return figures, times[-1] - times[0], peak_gigabytes() - before, float(np.diff(times).max())


def peer(features: int, classes: int) -> tuple[tuple[float, ...], float, float]:
    from sklearn.metrics import pairwise_distances_chunked, roc_curve
    from sklearn.neighbors import NearestNeighbors

    X, y = samples(features, classes)
    before, start = peak_gigabytes(), time.perf_counter()
    r = SAMPLES // classes - 1
    hits = y[NearestNeighbors(n_neighbors=r).fit(X).kneighbors(return_distance=False)] == y[:, None]
    precision = (hits * hits.cumsum(axis=1) / np.arange(1, r + 1)).mean()
    rows = (row for block in pairwise_distances_chunked(X, working_memory=64) for row in block)
    nearness = np.concatenate([-row[at + 1 :] for at, row in enumerate(rows)])
    same = np.concatenate([y[at + 1 :] == y[at] for at in range(SAMPLES)])
    false, true, _ = roc_curve(same, nearness)
    figures = hits[:, 0].mean(), precision, np.interp(1, false + true, false)
    return figures, time.perf_counter() - start, peak_gigabytes() - before


def main() -> None:
    parser(__doc__).parse_args()
    for features, classes in CASES:
        heading(f"{SAMPLES:,} samples of {features:,} features, in {classes:,} classes")
        figures, seconds, memory, wait = in_new_process(ours, features, classes)
        result("ours", f"{seconds:.1f} s, {1000 * memory:.0f} MB more", "500 MB", memory < 0.5)
        result("longest wait for a cancel", f"{wait:.2f} s", "0.5 s", wait < 0.5)
        theirs, seconds, memory = in_new_process(peer, features, classes)
        result("NearestNeighbors and roc_curve", f"{seconds:.1f} s, {1000 * memory:.0f} MB more")
        result("Recall@1, MAP@R and EER", ", ".join(f"{each:.5f}" for each in figures))
        result("largest difference", f"{np.abs(np.subtract(figures, theirs)).max():.1g}")


if __name__ == "__main__":
    main()
