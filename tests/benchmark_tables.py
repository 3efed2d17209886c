"""Small table files for the Benchmarks tests."""

import numpy as np

from rnca_gui.data.source import Source


def write_table(path, rows, classes=2, gaps=0.0):
    """Overlapping classes in four columns of very different sizes."""
    rng = np.random.default_rng(rows)
    y = np.arange(rows) % classes
    values = (rng.normal(size=(rows, 4)) + 1.1 * np.outer(y - 0.5, [1, 1, -1, 0])) * [1, 5, 0.1, 90]
    cells = np.where(rng.random(values.shape) < gaps, "", values.round(5).astype(str))
    lines = [",".join([*row, "pqrs"[code]]) for row, code in zip(cells, y, strict=True)]
    path.write_text("\n".join(["a,b,c,d,kind", *lines]), encoding="utf-8")
    return Source(str(path))
