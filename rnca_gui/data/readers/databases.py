"""Public face databases, recognised by how their files are named."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress

from rnca_gui.checkpoint import checkpoint
from rnca_gui.data.dataset import Skipped
from rnca_gui.data.labels import class_key, find_name, listing
from rnca_gui.data.own_split import SPLIT
from rnca_gui.data.readers.annotations import Annotations, base_name, without_suffix
from rnca_gui.data.readers.files import Files, decode
from rnca_gui.data.readers.images import Photo
from rnca_gui.data.source import Eyes, Source
from rnca_gui.errors import UserError

Matches = dict[str, re.Match[str]]

_RACES = dict(zip("01234", ("white", "black", "asian", "indian", "other"), strict=True))
_FERET = re.compile(r"(\d{5})_\d{6}_([a-z]{2})(_[a-z])?")
_GREY_FERET = re.compile(r"(\d{5})([a-z]{2})\d{3}[a-z]*_\d{6}")


def _subjects(found: Annotations, matches: Matches) -> None:
    found.labels["subject"] = {name: match[1] for name, match in matches.items()}


def _yale(found: Annotations, matches: Matches) -> None:
    for name, match in matches.items():
        # Some subjects wear glasses in their other pictures too, so those get no label.
        glasses = {"glasses": "yes", "noglasses": "no"}.get(match[2])
        found.label(name, subject=match[1], condition=match[2], glasses=glasses)
    # The download has `subject01.gif` for a centerlight picture, and a second copy of another.
    conditions = found.labels["condition"]
    if 2 * sum(map(bool, conditions.values())) > len(conditions):
        first = (name for name, match in matches.items() if match[1] == "subject01")
        conditions.update({name: conditions[name] or "centerlight" for name in first})
    shortest_first = sorted(filter(conditions.get, matches), key=len)
    found.keep_one_copy({name: (matches[name][1], conditions[name]) for name in shortest_first})


def _yale_b(found: Annotations, matches: Matches) -> None:
    _subjects(found, matches)
    if len({match[2] for match in matches.values()}) > 1:
        found.labels["pose"] = {name: match[2] for name, match in matches.items()}
    unlit = {name for name, match in matches.items() if match[3] == "_Ambient"}
    found.skip_strays(unlit, "It was taken without a flash, to record the room's light.")


def _cmu(found: Annotations, matches: Matches) -> None:
    for name, match in matches.items():
        found.label(name, subject=match[1], pose=match[2], mood=match[3], eyes=match[4])
    found.usual_label = "eyes"
    largest_first = sorted(matches, key=lambda name: int(matches[name][5] or 1))
    found.keep_one_copy({name: matches[name].groups()[:4] for name in largest_first})


def _lfw(found: Annotations, matches: Matches) -> None:
    _subjects(found, matches)
    # It comes plain, funneled and deep-funneled, under the same names.
    funneled_first = sorted(matches, key=lambda name: "funneled" not in name)
    found.keep_one_copy({name: without_suffix(base_name(name)) for name in funneled_first})


def _utkface(found: Annotations, matches: Matches) -> None:
    for name, match in matches.items():
        gender = {"0": "male", "1": "female"}.get(match[2])
        found.label(name, gender=gender, age=match[1], race=_RACES.get(match[3]))
    # Kaggle's download holds each picture up to four times. The fullest folder is preferred.
    sizes = Counter(name.rpartition("/")[0] for name in matches)
    ranked = sorted(matches, key=lambda name: ("chip" not in name, -sizes[name.rpartition("/")[0]]))
    found.keep_one_copy({name: base_name(name).partition(".")[0] for name in ranked})


# Each pattern is for the end of a path without its image extension.
_NAMED: dict[str, tuple[str, Callable[[Annotations, Matches], None]]] = {
    "Yale": (r"(subject\d\d)(?:[._]([a-z]+))?", _yale),
    "CMU": (
        r"([a-z0-9]+)_(left|right|straight|up)_(angry|happy|neutral|sad)_(open|sunglasses)"
        r"(?:_([24]))?",
        _cmu,
    ),
    "UTKFace": (r"(\d{1,3})_(\d?)_(?:(\d?)_)?\d{15,17} ?(?:\.?jpg\.chip)?", _utkface),
    "LFW": (r"([A-Z][^/]+)/\1_\d{4}", _lfw),
    "ORL": (r"(s\d\d?)/\d\d?", _subjects),
    "Yale B": (r"(yaleB\d\d)_(P\d\d)(_Ambient|A[-+]\d{3}E[-+]\d\d)(?:\.pgm\.bad)?", _yale_b),
}


def recognise(found: Annotations, files: Files, source: Source) -> bool:
    """Label the images, if they are those of a known database."""
    if _feret(found, files, source):
        return True
    probe = found.images[:: max(1, len(found.images) // 100)]
    for title, (text, annotate) in _NAMED.items():
        pattern = re.compile(rf"(?:.*/)?{text}")
        if sum(bool(pattern.fullmatch(without_suffix(name))) for name in probe) >= 0.8 * len(probe):
            annotate(
                found, _matches(pattern, {name: without_suffix(name) for name in found.images})
            )
            found.understood["format"] = title
            return True
    return False


def _matches(pattern: re.Pattern[str], stems: Mapping[str, str]) -> Matches:
    tried = {name: pattern.fullmatch(stem) for name, stem in stems.items()}
    return {name: match for name, match in tried.items() if match}


def read_eye_files(found: Annotations, files: Files) -> None:
    """BioID's way: beside each image, a file with a line of names and a line of four numbers."""
    beside = {name[:-4]: name for name in files.stamps if name.lower().endswith(".eye")}
    for index, image in enumerate(found.images if beside else ()):
        checkpoint("Reading eye files", index, len(found.images))
        name = beside.get(without_suffix(image))
        if name is not None:
            found.understood.setdefault("format", "BioID")
            found.used.add(name)
            lines = _text(files, name).splitlines()
            eyes = next(filter(None, map(eyes_in, lines)), None)
            if eyes:
                found.eyes.setdefault(image, eyes)
            else:
                found.skipped.append(Skipped(name, "It has no line of four numbers."))


def _feret(found: Annotations, files: Files, source: Source) -> bool:
    stems = {name: without_suffix(base_name(name)) for name in found.images}
    matches = _matches(_FERET, stems)
    # People convert it to other formats. On the discs, it lies beside the older grey FERET.
    colour = 2 * len(matches) > len(stems) or any(".ppm" in name for name in matches)
    if not colour:
        matches = _matches(_GREY_FERET, stems)
        if 2 * len(matches) <= len(stems):
            return False
    # The discs hold each picture at three sizes, and the ground truth is for the largest.
    full = [name for name in matches if not re.search(r"(^|/)(smaller|thumbnails)/", name)]
    poses = {pose.lower() for pose in source.poses}
    images = [name for name in full or matches if matches[name][2] in poses or not poses]
    if not images:
        there = listing(sorted({match[2] for match in matches.values()}), 20)
        raise UserError(f"No image has the pose {listing(source.poses)}. Choose from: {there}.")
    found.leave_out(set(found.images) - set(images), "It is of another pose or size.")
    # Unpacking may leave the .bz2 beside each picture.
    found.keep_one_copy({name: matches[name][0] for name in images})
    title, suffix, eye_key = (
        ("Color FERET", ".txt", "eye_coordinates") if colour else ("FERET", ".gnd", "eye_coords")
    )
    found.understood |= {"format": title, "poses": ", ".join(source.poses)}
    truths = {base_name(name)[:-4]: name for name in files.stamps if name.endswith(suffix)}

    found.used |= set(truths.values())

    def truth(key: str) -> dict[str, str]:
        lines = _text(files, truths[key]).lower().splitlines() if key in truths else []
        return {k.strip(): v.strip() for k, _, v in (line.partition("=") for line in lines)}

    for index, name in enumerate(found.images):
        checkpoint("Reading the ground truth", index, len(found.images))
        subject, pose = matches[name][1], matches[name][2]
        facts = truth(subject) | truth(matches[name][0])
        known = {
            key: facts[key] for key in ("glasses", "gender", "beard", "mustache") if key in facts
        }
        found.label(name, subject=subject, pose=pose, **known)
        points = " ".join(facts.get(f"{side}_{eye_key}", "") for side in ("left", "right"))
        eyes = eyes_in(points)
        if full and eyes:
            found.eyes[name] = eyes
    if not ("gender" in found.labels if colour else truths):
        inside = "dvd1 and dvd2" if colour else "images and ground_truths"
        found.notes.append(f"No ground truth was found. Open the folder that holds {inside}.")
    return True


def _text(files: Files, name: str) -> str:
    with suppress(UserError):
        return decode(files.read(name), None)[0]
    return ""


def eyes_in(text: str) -> Eyes | None:
    cells = re.findall(r'[^\s;"]+', text)
    cells = cells[0].split(",") if len(cells) == 1 else [cell for cell in cells if cell != ","]
    with suppress(ValueError):
        left_x, left_y, right_x, right_y = (float(c.rstrip(",").replace(",", ".")) for c in cells)
        if math.isfinite(left_x + left_y + right_x + right_y):
            return left_x, left_y, right_x, right_y
    return None


_CELEBA_CROP = (178, 218)
# The one column of each of these tables.
CELEBA_COLUMNS = {"identity_celeba": "subject", "list_eval_partition": SPLIT}
_CELEBA_VALUES = {"1": "yes", "-1": "no", "0": "no", "true": "yes", "false": "no"}


def celeba_tables(found: Annotations, files: Files, stems: Mapping[str, str]) -> list[str]:
    """Those that go with the images, if this is CelebA. `stems` is in lower case, by table."""
    if "list_attr_celeba" not in stems.values():
        return []
    found.understood["format"] = "CelebA"
    # It comes as uncropped photos, and as crops in two formats, all under the same numbers.
    crops_first = sorted(found.images, key=lambda name: "align" not in name)
    found.keep_one_copy({name: without_suffix(base_name(name)) for name in crops_first})
    cropped = _size_of(files, found.images[0]) == _CELEBA_CROP
    landmarks = "list_landmarks_align_celeba" if cropped else "list_landmarks_celeba"
    wanted = ("list_attr_celeba", "identity_celeba", "list_eval_partition", landmarks)
    return [name for name, stem in stems.items() if stem in wanted]


def spell_out_celeba(found: Annotations) -> None:
    """1 and -1 become yes and no, and `Male` also becomes a gender. The partition is the split."""
    parts = dict(zip("012", ("train", "validation", "test"), strict=True))
    numbers = found.labels.pop(SPLIT, {})
    found.split = {name: parts.get(text, text) for name, text in numbers.items()} or found.split
    for column, values in found.labels.items():
        if column != "subject":
            spelled = {
                text: _CELEBA_VALUES.get(class_key(text), text) for text in set(values.values())
            }
            values.update({name: spelled[text] for name, text in values.items()})
    male = found.labels.get(find_name("Male", found.labels) or "", {})
    genders = {"yes": "male", "no": "female"}
    found.labels["gender"] = {name: genders.get(text, "") for name, text in male.items()}


def _size_of(files: Files, image: str) -> tuple[int, int]:
    try:
        return Photo(files.read(image)).size
    except UserError:
        return _CELEBA_CROP
