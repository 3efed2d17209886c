"""Tables of pure noise, to which tests add one flaw each."""

import csv

import numpy as np


def noise(count, seed=0, classes=("ill", "well")):
    """Four features and a label that has nothing to do with them, sorted by class."""
    values = np.random.default_rng(seed).standard_normal((4, count)).round(3)
    label = np.array(classes)[np.arange(count) * len(classes) // count]
    return {**dict(zip("abcd", values, strict=True)), "label": label}


def in_groups(groups, size, spread=0.05, seed=0):
    """Each group is one point with a class of its own, measured `size` times."""
    rng, centres = np.random.default_rng(seed), noise(groups, seed)
    columns = {name: np.repeat(centres[name], size) for name in "abcd"}
    columns = {n: (c + spread * rng.standard_normal(len(c))).round(3) for n, c in columns.items()}
    return columns | {"label": np.repeat(rng.permutation(centres["label"]), size)}


def write_table(path, columns, order=None):
    rows = list(zip(*columns.values(), strict=True))
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [columns, *(rows if order is None else (rows[i] for i in order))]
        )
    return path
