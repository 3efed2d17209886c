"""Photos that are known by their shade of grey, and a vector for each."""

import numpy as np

from tests.pictures import encoded

NAMES = [f"{'ab'[number > 6]}/{number}.png" for number in range(1, 13)]
GREYS = np.arange(10, 250, 20, dtype=np.uint8)
VECTORS = np.random.default_rng(0).uniform(-0.9, 0.9, (12, 10)).round(5)


def write_photos(folder):
    for name, grey in zip(NAMES, GREYS, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(np.full((20, 16), grey)))
    return folder


def table(names=NAMES, values=VECTORS, **others):
    head = ["file", *others, *(f"e{index}" for index in range(values.shape[1]))]
    rows = zip(names, *others.values(), *values.T, strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in (head, *rows))
