"""What the name of an array says: whether it holds samples or labels, and of which part."""

import re

from rnca_gui.data.labels import LABEL_NAMES, bare

SAMPLE_NAMES = ("images", "x", "fea", "data", "features", "faces", "xtrain", "arr0")
CLASS_NAMES = ("y", "gnd", "ytrain", *LABEL_NAMES)
# Arrays with a role of their own. `categories_3` names the codes in column 3 of the samples.
ROW_NAMES, IMAGE_PATHS, CATEGORIES = "row_names", "image_paths", "categories_"
# A short form counts only beside a single letter, as in xTr and teY, or as a word of its own.
_SHORT = r"(?<=^[xyl]){0}$|^{0}(?=[xyl]$)|(?<![a-z]){0}(?![a-z])"
_PARTS = {
    "train": re.compile(r"train(ing)?|" + _SHORT.format("trn?")),
    "validation": re.compile(r"valid(ation)?|val(?![a-z]{2})|" + _SHORT.format("(va|dev)")),
    "test": re.compile(r"(?<!la)test(ing)?|t10k|" + _SHORT.format("(te|tst?)")),
}


def part_and_stem(name: str) -> tuple[str | None, str]:
    """`Xtrain` is the `x` of the part `train`, and `t10k-labels` the `labels` of `test`."""
    for part, pattern in _PARTS.items():
        if pattern.search(name.lower()):
            return part, bare(pattern.sub("", name.lower(), 1))
    return None, bare(name)


def is_held_out(name: str) -> bool:
    return part_and_stem(name)[0] in ("validation", "test")


def with_stem(stems: tuple[str, ...], names: list[str]) -> str | None:
    """The name with the first of these stems or, failing that, one that ends in such a word."""
    by_stem = {part_and_stem(name)[1]: name for name in reversed(names)}
    by_word = {re.split(r"[\W_]+", name.lower())[-1]: name for name in reversed(names)}
    # A last word of one letter, as in `left_y`, says nothing.
    by_word = {word: name for word, name in by_word.items() if len(word) > 1}
    return next((found[s] for found in (by_stem, by_word) for s in stems if s in found), None)
