"""Brings the files of earlier releases up to date as they are opened.

Nothing else knows an old format. There are two stages:

1. The `upgrade_` functions rewrite what a file holds, before it is parsed.
2. The first release guessed the label, the subject and the features by other rules than today's,
   and did not save its guesses. `finish` writes them out as settings. It needs the data, so such a
   Source stays in `StudyFile.unmigrated`, and is saved there, until its data has been found.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import groupby, product
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.audit.columns import is_measurement
from rnca_gui.data.audit.finding import Finding
from rnca_gui.data.dataset import (
    MISSING,
    Column,
    ColumnError,
    Dataset,
    Labels,
    checksum_of,
)
from rnca_gui.data.input_format import ImageFormat, InputColumn, InputFormat, RawImages, TableFormat
from rnca_gui.data.labels import (
    as_labels,
    as_written,
    bare,
    find_name,
    first_named,
    listing,
    plural,
    read_labels,
    require_name,
)
from rnca_gui.data.loading import load_unmended
from rnca_gui.data.readers.annotations import Annotations
from rnca_gui.data.readers.layout import label_by_folders
from rnca_gui.data.source import (
    NO_COLUMN,
    NO_FEATURES,
    PAPER_SIZE,
    Alignment,
    Source,
    how_to_undo,
    title_of,
)
from rnca_gui.data.splits import TOTAL_VARIANCE
from rnca_gui.data.task import Preprocessing
from rnca_gui.data.unlike import IMAGE_MEASURES, TrainingRange, contrast_and_edges, no_limits
from rnca_gui.errors import UserError
from rnca_gui.files.study.contents import Stamp, StudyFile
from rnca_gui.files.study.stamps import Extent, differs, stamp_now
from rnca_gui.paths import SAMPLE_PREFIX
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import TABLE, BoundariesSpec
from rnca_gui.studies.faces.spec import FacesSpec

Plain = dict[str, Any]
# By workspace, its arrays by name.
AllResults = dict[str, dict[str, Array]]

# Stage 1: what the files hold.


def upgrade_study(manifest: Plain, results: AllResults) -> None:
    """Rewrite a study's manifest and results in place. Each version adds a step here."""
    if manifest["version"] < 2:
        _upgrade_settings_1(manifest, has_fits=bool(results.get("faces")))
        _upgrade_results_1(results)
    _keep_grey(manifest.get("settings"))
    _keep_svm_untuned(manifest.get("settings"))


def _keep_grey(value: object) -> None:
    """Settings, at any depth, that name the user's own data and do not mention colour are grey."""
    for inner in value.values() if isinstance(value, dict) else _listed(value):
        _keep_grey(inner)
    if not isinstance(value, dict):
        return
    if _is_own_data(value.get("train")):
        value.setdefault("colour", False)
    if any(map(_is_own_data, _listed(value.get("tables")))):
        alignment = value.setdefault("alignment", {})
        if isinstance(alignment, dict):
            alignment.setdefault("colour", False)


def _keep_svm_untuned(value: object, cost: object = None) -> None:
    """Settings, at any depth, that set C or put it on the slider, and do not mention the SVM's
    width, leave the SVM untuned. `cost` is the C that a lesson's steps share."""
    for inner in value.values() if isinstance(value, dict) else _listed(value):
        _keep_svm_untuned(inner, cost)
    if not isinstance(value, dict) or "tune_svm_width" in value:
        return
    if value.get("svm_c") not in (None, "auto"):
        value["tune_svm_width"] = False
    elif value.get("regulariser") == "svm":
        value.update(tune_svm_width=False, svm_c=1.0 if cost in (None, "auto") else cost)


_SPLIT_CHOICES = ("own_split", "group_copies")


def keep_split(source: Plain) -> Plain:
    """Where a Source of the user's own data does not mention these choices, they are off."""
    for name in _SPLIT_CHOICES if _is_own_data(source) else ():
        source.setdefault(name, False)
    return source


def _is_own_data(source: object) -> bool:
    path = source.get("path") if isinstance(source, dict) else source
    return isinstance(path, str) and not path.startswith(SAMPLE_PREFIX)


def _upgrade_settings_1(manifest: Plain, has_fits: bool) -> None:
    sources = _tables_with("path", [manifest.get("settings"), manifest.get("lesson")])
    for source in sources:
        keep_split(source)
        if not _is_own_data(source):
            # In the samples, automatic means off.
            source.update({name: None for name in _SPLIT_CHOICES if source.get(name) is False})
    manifest["unmigrated"] = [each for each in sources if _drop_reading(each, default=1)]
    if isinstance(lesson := manifest.get("lesson"), dict):
        # Each pair begins with the data as the lesson names it, which is no place on disk.
        named = [pair[0] for pair in _listed(lesson.get("data")) if _listed(pair)]
        manifest["unmigrated"] = [each for each in manifest["unmigrated"] if each not in named]
    settings = manifest.get("settings")
    faces = settings.get("faces") if isinstance(settings, dict) else None
    specs = [faces, *_listed(faces.get("pins"))] if isinstance(faces, dict) else []
    for spec in specs:
        if not isinstance(spec, dict):
            continue
        if has_fits:
            # It was the only solver before there was a choice.
            spec.setdefault("solver", "whitened")
        train = spec.get("train")
        if spec.get("test") or (isinstance(train, dict) and train.get("own_split")):
            # No test set stopped a study.
            spec.setdefault("allow_unlike", True)


def _upgrade_results_1(results: AllResults) -> None:
    """Give the arrays of version 1 today's names and layouts. `_checks` reads some afterwards."""
    benchmarks = results.get("benchmarks", {})
    if "keys" in benchmarks:
        benchmarks.setdefault("symbols", np.array(["k", "γ", "λ", "C"]))
        benchmarks.setdefault("balanced", np.full(benchmarks["keys"].size, np.nan))
        benchmarks.setdefault("tested", np.zeros(benchmarks["keys"].size, int))
        benchmarks.setdefault("wrong", np.empty(0, bool))
    boundaries = results.get("boundaries", {})
    if "rknn/weights" in boundaries:
        boundaries.setdefault("rknn/penalty", np.array(np.nan))
    # What is damaged stays as it is, and is trained again.
    with suppress(ValueError, IndexError, TypeError):
        _upgrade_boundaries_1(boundaries)
    with suppress(ValueError, IndexError, TypeError):
        _upgrade_faces_1(results.get("faces", {}))
    for arrays in (boundaries, results.get("faces", {})):
        _add_unknown_precision(arrays)


def _add_unknown_precision(arrays: dict[str, Array]) -> None:
    """Test errors were saved without what their intervals need."""
    for name, array in list(arrays.items()):
        folder = name.rpartition("/")[0]
        if re.fullmatch(r".*(curve|by_step)/test|.*by_components/errors", name):
            arrays.setdefault(f"{folder}/test_size", np.full(array.shape, np.nan))
        elif re.fullmatch(r"pin\d/scores", name):
            arrays.setdefault(f"{folder}/test_size", np.array(np.nan))
        elif name.endswith("/eer"):
            arrays.setdefault(f"{folder}/losses", np.empty((3, 0)))


def _upgrade_boundaries_1(arrays: dict[str, Array]) -> None:
    curve = ("lams", "train", "test")
    rows = {
        "curve": curve,
        "by_step": ("steps", "train", "test"),
        "bias_variance": ("bias", "variance", "noise"),
        "learning_curve": ("train", "test"),
    }
    # Pins were counted from 0.
    for number in reversed(range(3)):
        for name in ("curve", "scores"):
            _rename(arrays, f"pin{number}/{name}", f"pin{number + 1}/{name}")
        rows[f"pin{number + 1}/curve"] = curve
    _rename(arrays, "resampled_boundaries", "fan/vertices")
    _rename(arrays, "curve_rough_below", "curve/rough_below")
    for name, parts in rows.items():
        if name in arrays:
            for part, row in zip(parts, arrays.pop(name), strict=True):
                arrays[f"{name}/{part}"] = row.astype(int) if part == "steps" else row
            if parts == curve:
                arrays.setdefault(f"{name}/rough_below", np.array(0.0))
    if "bias_variance/noise" in arrays:
        # The bias included it.
        arrays["bias_variance/noise"] = np.full(arrays["bias_variance/noise"].shape, np.nan)


def _upgrade_faces_1(arrays: dict[str, Array]) -> None:
    for name in list(arrays):
        renamed = name.replace("validation/lams", "validation/tried")
        _rename(arrays, name, renamed.replace("validation/errors", "validation/by_fold"))
    for name in [name for name in arrays if name.endswith("validation/by_fold")]:
        # λ was chosen by the errors.
        arrays[name.replace("by_fold", "brier_by_fold")] = np.full(arrays[name].shape, np.nan)
    if "learning_curve/errors" in arrays:
        by_draw = np.ma.masked_invalid(arrays.pop("learning_curve/errors"))
        train, test = by_draw.mean(axis=0).filled(np.nan).T
        arrays |= {"learning_curve/train": train, "learning_curve/test": test}
    for name in list(arrays):
        found = re.fullmatch(r"by_step_(.+)/steps", name)
        if found is None:
            continue
        lam = found[1]
        key, fit = ("by_step", f"rnca_{lam}") if float(lam) else ("unpenalised_by_step", "nca")
        # A curve was saved even if it was unfinished.
        if arrays[name][-1] == len(arrays.get(f"{fit}/history", ())) - 1:
            for part in ("steps", "train", "test"):
                _rename(arrays, f"by_step_{lam}/{part}", f"{key}/{part}")


def _rename(arrays: dict[str, Array], old: str, new: str) -> None:
    if old in arrays:
        arrays[new] = arrays.pop(old)


def upgrade_recovery_head(head: Any) -> Any:
    """The first line of a recovery file: a path, its revision, and the data that was read."""
    if isinstance(head, str):
        return [head, None, []]
    for source in _tables_with("reading", head):
        _drop_reading(source)
    for alignment in _tables_with("left_eye", head):
        alignment.setdefault("colour", False)
    return head


def upgrade_recent(sources: object) -> None:
    """Recent data is opened by today's rules."""
    for source in _tables_with("reading", sources):
        del source["reading"]
        source.update({name: None for name in _SPLIT_CHOICES if source.get(name) is False})


def upgrade_lesson(lesson: Plain) -> list[object]:
    """Returns the paths, as they are written, of the data that needs `with_first_guesses`."""
    shared = lesson.get("settings")
    shared = shared if isinstance(shared, dict) else {}
    with suppress(RecursionError):
        if "colour" not in shared:
            _keep_grey(lesson)
        if "tune_svm_width" not in shared:
            _keep_svm_untuned(lesson, shared.get("svm_c"))
    return [each.get("path") for each in _tables_with("reading", lesson) if _drop_reading(each)]


def _drop_reading(source: Plain, default: int = 2) -> bool:
    """Returns whether the source was read by the first release's rules."""
    if source.pop("reading", default) != 1:
        return False
    without = source.get("without", [])
    if isinstance(without, list) and not source.get("group_copies"):
        source["without"] = [*without, *(n for n in ("copies", "row-order") if n not in without)]
    return True


def _tables_with(key: str, value: object) -> list[Plain]:
    """The dictionaries, at any depth, that have this key."""
    found, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict) and key in value and not isinstance(value[key], dict):
            found.append(value)
        else:
            waiting += value.values() if isinstance(value, dict) else _listed(value)
    return found


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def upgrade_metric(arrays: dict[str, Array], take: Callable[..., Array]) -> tuple[Finding, ...]:
    """Add the arrays that the first release did not write, and return a warning if it did not.

    `take(name, kinds, *shape)` gives an array, or refuses a damaged file.
    """
    arrays.setdefault("warnings", np.empty((0, 2), str))
    if {"input", "vote", "n_neighbors"} & set(arrays):
        return ()
    sides = take("image_shape", "iu", None).tolist()
    if len(sides) == 2:
        shape = (sides[0], sides[1])
        # Photos gave square images, of a size that Alignment allows.
        size = shape[0] if shape[0] == shape[1] and 4 <= shape[0] <= 128 else PAPER_SIZE
        images = ImageFormat(shape, RawImages(shape, shape), Alignment(size), "unknown")
        guessed = InputFormat(None, images)
        lacks = "how its images were cropped and aligned"
    else:
        guessed = InputFormat(_table_format(take("feature_names", "U", None).tolist()), None)
        lacks = "all the categories of its columns"
    added = {
        "n_neighbors": 1,
        "vote": "hard",
        "balanced_vote": False,
        "protocol": "train",
        "unit_length": False,
        "label": "",
        "input": msgspec.json.encode(guessed).decode(),
        "vote_matrix": take("matrix", "f", None, None),
        "vote_points": take("train_points", "f", None, None),
    }
    arrays.update({name: np.array(value) for name, value in added.items()})
    message = (
        f"The file is from version 1.0, and does not say {lacks}, nor its k and vote. The nearest "
        "training sample decides. Export it again to have them."
    )
    return (Finding("old_metric", (), message),)


def metric_range(
    format: InputFormat, steps: Preprocessing, mean: Array, count: int
) -> TrainingRange | None:
    """For a metric that has no range: what the mean and the spread of its `count` samples allow."""
    images = format.images
    if images is not None:
        # If each pixel was standardised, it is `offset` that holds the mean image.
        image = steps.offset if steps.offset.any() else mean
        pattern = contrast_and_edges(image[None], images.shape)[1][0]
        limits = no_limits(IMAGE_MEASURES)
        limits[0, :, 0] = 0.25
        if images.by_eyes:
            limits[0, :, 1], limits[1, :, 2] = (0.05, 0.1, 0.35), (0.5, 0, 0)
        typical = np.array([1.0, 0.0, not images.by_eyes, 1.0])
        counts = np.full(IMAGE_MEASURES, float(count))
        return TrainingRange(images.shape, (), False, typical, counts, limits, pattern)
    varies = steps.scale > 0
    if steps.unit_length or not steps.offset.any() or not varies.any():
        return None
    spread = np.sqrt(TOTAL_VARIANCE / varies.sum()) / np.where(varies, steps.scale, np.nan)
    size, limits = np.abs(steps.offset), no_limits(len(mean) + 1)
    # In a sparse column, the size of the values that are not zero.
    sparse = (size**2 + spread**2) / np.maximum(size, spread / np.sqrt(count))
    # No training value lay more than √count standard deviations from the mean.
    reach = np.outer([np.sqrt(count), 5, 4], spread)
    limits[0, :, :-1] = (size - reach) / [[10], [1], [1]]
    # One large value may come from a heavy tail, of which the spread tells nothing.
    limits[1, 1:, :-1] = np.maximum(size + reach[1:], 1.5 * sparse)
    typical = np.append(np.hypot(size, np.nan_to_num(spread)), 1)
    # At least so many values were not zero.
    counts = np.append(count * (size / typical[:-1].clip(1e-300)) ** 2, 0)
    names = format.feature_names
    return TrainingRange(None, names, False, typical, counts, limits, np.empty(0))


def _table_format(features: list[str]) -> TableFormat:
    """`colour=red` is a category. A column of two categories has a feature only for the second."""
    columns: list[InputColumn] = []
    for (name, is_text), group in groupby(features, lambda f: f.partition("=")[:2]):
        names = list(group)
        values = tuple(feature.partition("=")[2] for feature in names)
        if not is_text or len(values) == 2:
            columns += map(InputColumn, names)
        elif len(values) == 1:
            columns.append(InputColumn(name, ("", *values), first_is_other=True))
        else:
            columns.append(InputColumn(name, values))
    return TableFormat(tuple(columns))


# Stage 2: the first release's guesses, written out as settings.

Load = Callable[[Source, Alignment], Dataset]


@dataclass(frozen=True, eq=False)
class _Candidate:
    """One way in which the first release may have read some data."""

    # The settings that read it so today.
    source: Source
    # The label columns that it had then, which its checksum covered.
    labels: Mapping[str, Labels]
    had_subject: bool = True


# Whether saved results came from this candidate.
Check = Callable[[_Candidate], bool]


def finish(study: StudyFile) -> tuple[StudyFile, list[str]]:
    """Migrate the data that is in its place. Warns of any that no setting reads as it was read."""
    present = [each for each in study.unmigrated if _is_present(each)]
    changed = {each.path for each in present if _has_changed(study, each)}
    warnings = []
    for source in present:
        study, warning = _migrated(study, source, has_changed=source.path in changed)
        if warning:
            warnings.append(warning)
    unchanged = {each.path for each in present} - changed
    stamps = dict(study.stamps)
    for source in study.data():
        if source.path in unchanged and source.path in stamps:
            stamps[source.path] = stamp_now(source) or stamps[source.path]
    return replace(study, stamps=stamps), list(dict.fromkeys(warnings))


def with_first_guesses(source: Source) -> Source:
    """For data without saved results: the likeliest way in which the first release read it."""
    candidate = next(_candidates(source, Alignment(), lru_cache(2)(load_unmended)), None)
    return source if candidate is None else candidate.source


def has_first_stamp(study: StudyFile, path: str, place: Path) -> bool:
    """Whether `place` holds the study's data from `path`, by the first release's checksum."""
    source = next((each for each in study.unmigrated if each.path == path), None)
    if source is None or path not in study.stamps:
        return False
    with suppress(OSError, UserError):
        return study.stamps[path] in _first_stamps(source.at(str(place)))
    return False


def _first_stamps(source: Source) -> Iterator[Stamp]:
    """It knew no pairs of files and fewer formats, and counted this program's exports."""
    path = Path(source.path)
    if path.is_file():
        yield Extent(path).stamp()
    if path.is_dir() or Extent.of(source).folder is not None:
        extent = Extent.of_folder(path, source.replace(without=("strays",)), pairs=False)
        later = (".xls", ".ods", ".gnd", ".avif", ".heic", ".heif", ".hif")
        names = tuple(name for name in extent.names if not name.lower().endswith(later))
        yield replace(extent, names=names).stamp()


def _is_present(source: Source) -> bool:
    files = (each.path for each in (source, source.features_file) if each is not None)
    return all(path.startswith(SAMPLE_PREFIX) or os.path.exists(path) for path in files)  # noqa: PTH110


def _has_changed(study: StudyFile, source: Source) -> bool:
    if source not in study.data() or has_first_stamp(study, source.path, Path(source.path)):
        return False
    return differs(study, source.path)


def _migrated(study: StudyFile, source: Source, has_changed: bool) -> tuple[StudyFile, str]:
    read: Load = lru_cache(2)(load_unmended)
    study = replace(study, unmigrated=tuple(each for each in study.unmigrated if each != source))
    if source.path.startswith(SAMPLE_PREFIX):
        return _with_first_axes(study, source, read), ""
    checks = [] if has_changed else list(_checks(study, source, read))
    alignment = next((spec.alignment for _, spec, _ in _faces_uses(study, source)), Alignment())
    chosen, is_same = None, False
    for candidate in _candidates(source, alignment, read):
        chosen = chosen or candidate
        if all(_passes(check, candidate) for check in checks):
            chosen, is_same = candidate, True
            break
    new = _without_lost_names(source, alignment, read) if chosen is None else chosen.source
    warning = ""
    if chosen is not None and is_same:
        if checks:
            study = _with_todays_checksums(study, source, chosen, read)
            study = _with_todays_keys(study, source, chosen, read)
    elif not has_changed and source in study.sources():
        warning = _difference(study, source, new, alignment, read)
    study = study.with_sources(lambda each: new if each == source else each)
    return _with_first_axes(study, new, read), warning


def _passes(check: Check, candidate: _Candidate) -> bool:
    try:
        return check(candidate)
    except UserError:
        return False


def _difference(
    study: StudyFile, source: Source, new: Source, alignment: Alignment, read: Load
) -> str:
    words = [
        f"{title_of(source)} is now read differently than when the study was saved. What depends "
        "on it is trained again, and the numbers may differ."
    ]
    results = study.results.get("faces", {})
    for prefix, spec, role in _faces_uses(study, source):
        saved = [results.get(prefix + name) for name in ("knn/train", "knn/test", "nca/components")]
        train, test, matrix = saved
        is_whole = role == 0 and spec.test is None and spec.train_share == 1 and not spec.classes
        if is_whole and train is not None and test is not None and matrix is not None:
            count, width = train.size + test.size, max(matrix.shape[-1:], default=0)
            words.append(f"Then: {plural(count, 'sample')} of {plural(width, 'feature')}.")
            break
    try:
        data = read(new, alignment)
    except UserError as error:
        return " ".join([*words, f"Now it is refused. {error}"])
    if data.labels:
        counts = data.labels[data.default_label].counts()
        classes = listing(f"{name} ({count:,})" for name, count in counts.items())
        words.append(
            f"Now: {plural(sum(counts.values()), 'sample')} of "
            f"{plural(data.values.shape[1], 'feature')}, and "
            f"{data.default_label!r} has the classes {classes}."
        )
    for name in (source.label, source.subject, *(source.ignore or ())):
        if name and name != NO_COLUMN and find_name(name, {**data.labels, **data.columns}) is None:
            words.append(f"There is no column {name!r} any more.")
    return " ".join([*words, *data.notes])


# What the saved results tell of the data that they came from.


def _faces_uses(study: StudyFile, source: Source) -> Iterator[tuple[str, FacesSpec, int]]:
    """The prefix of the results' names, the settings, and 0 for training data or 1 for a test."""
    faces = study.spec("faces")
    assert isinstance(faces, FacesSpec)
    for number, spec in enumerate((faces, *faces.pins)):
        for role, used in enumerate((spec.train, spec.test or spec.train)):
            if used == source:
                yield f"pin{number}/" if number else "", spec, role


def _checks(study: StudyFile, source: Source, read: Load) -> Iterator[Check]:
    checksums = {}
    for prefix, spec, role in _faces_uses(study, source):
        saved = study.results.get("faces", {}).get(f"{prefix}checksums")
        if saved is not None and saved.shape == (2,):
            checksums[spec.alignment] = str(saved[role])
    for alignment, checksum in checksums.items():
        yield partial(_has_checksum, checksum, alignment, read)

    boundaries = study.spec("boundaries")
    assert isinstance(boundaries, BoundariesSpec)
    points = study.results.get("boundaries", {}).get("points")
    if points is not None and (boundaries.task, boundaries.source) == (TABLE, source):
        yield partial(_has_points, points, boundaries, read)

    benchmarks = study.spec("benchmarks")
    assert isinstance(benchmarks, BenchmarksSpec)
    keys = study.results.get("benchmarks", {}).get("keys")
    # A study may have been saved before this table was reached.
    of_others = (len(set(benchmarks.tables)) - 1) * benchmarks.splits * len(benchmarks.methods)
    if source in benchmarks.tables and keys is not None and keys.size > of_others:
        yield partial(_has_score, set(keys.ravel().tolist()), benchmarks, read)


def _has_checksum(checksum: str, alignment: Alignment, read: Load, candidate: _Candidate) -> bool:
    data = read(candidate.source, alignment)
    return checksum == checksum_of(data.values, data.feature_names, candidate.labels)


def _has_points(points: Array, spec: BoundariesSpec, read: Load, candidate: _Candidate) -> bool:
    from rnca_gui.studies.boundaries.tasks import table_scene

    data = read(candidate.source, Alignment())
    train = table_scene(_first_axes(spec, data), data).edited(spec.edits).train
    return np.array_equal(points, np.c_[train.X, train.y])


def _has_score(keys: set[str], spec: BenchmarksSpec, read: Load, candidate: _Candidate) -> bool:
    data = read(candidate.source, spec.alignment)
    return not keys.isdisjoint(_score_keys(spec, data, candidate.had_subject))


def _score_keys(spec: BenchmarksSpec, data: Dataset, with_subject: bool) -> list[str]:
    """By method and split. A key is a hash of the data and the protocol."""
    content = hashlib.sha256(repr((data.values.shape, data.image_shape)).encode())
    content.update(np.ascontiguousarray(data.values).data)
    subject = data.subject_column if with_subject else None
    roles = [data.labels[name].codes for name in (data.default_label, subject) if name]
    for part in (*roles, data.order, data.originals, data.tested):
        if part is not None:
            content.update(part.astype("<i8").tobytes())
    protocol = [content.hexdigest(), spec.test_share, spec.seed, spec.folds, spec.scale]
    if spec.balanced:
        protocol.append("balanced")
    protocol.append(min(spec.subsample or len(data), len(data)))
    scores = product(spec.methods, range(spec.splits))
    return [hashlib.sha256(repr((*protocol, *each)).encode()).hexdigest()[:24] for each in scores]


def _with_todays_keys(
    study: StudyFile, source: Source, chosen: _Candidate, read: Load
) -> StudyFile:
    """The keys change if `_with_roles` has made the label the subject."""
    spec, results = study.spec("benchmarks"), study.results.get("benchmarks", {})
    assert isinstance(spec, BenchmarksSpec)
    if source not in spec.tables or "keys" not in results:
        return study
    data = read(chosen.source, spec.alignment)
    old, new = _score_keys(spec, data, chosen.had_subject), _score_keys(spec, data, True)
    renamed = dict(zip(old, new, strict=True))
    keys = np.array([renamed.get(key, key) for key in results["keys"].ravel().tolist()], str)
    return replace(study, results={**study.results, "benchmarks": {**results, "keys": keys}})


def _with_todays_checksums(
    study: StudyFile, source: Source, chosen: _Candidate, read: Load
) -> StudyFile:
    """The same samples may have more label columns today, and so another checksum."""
    faces = dict(study.results.get("faces", {}))
    for prefix, spec, role in _faces_uses(study, source):
        name = f"{prefix}checksums"
        if name in faces and faces[name].shape == (2,):
            checksums = faces[name].tolist()
            checksums[role] = read(chosen.source, spec.alignment).checksum
            faces[name] = np.array(checksums)
    return replace(study, results={**study.results, "faces": faces}) if faces else study


def _with_first_axes(study: StudyFile, source: Source, read: Load) -> StudyFile:
    def with_axes(spec: BoundariesSpec) -> BoundariesSpec:
        spec = spec.replace(pins=tuple(map(with_axes, spec.pins)))
        if (spec.task, spec.source) == (TABLE, source):
            with suppress(UserError):
                return _first_axes(spec, read(source, Alignment()))
        return spec

    boundaries = study.spec("boundaries")
    assert isinstance(boundaries, BoundariesSpec)
    return replace(study, specs={**study.specs, "boundaries": with_axes(boundaries)})


def _first_axes(spec: BoundariesSpec, data: Dataset) -> BoundariesSpec:
    """Boundaries took the first two columns, even if one was constant."""
    values = data.values[:, :2]
    if len(data.feature_names) < 2 or (np.fmax.reduce(values) > np.fmin.reduce(values)).all():
        return spec
    return spec.replace(x=spec.x or data.feature_names[0], y=spec.y or data.feature_names[1])


# The ways in which the first release may have read some data.

_LATER_CORRECTIONS = ("merged-cells", "vectors", "strays")
# It too skipped their copies.
_WITH_COPIES = ("CMU", "LFW")


def _candidates(source: Source, alignment: Alignment, read: Load) -> Iterator[_Candidate]:
    """The likeliest first."""
    for choices in dict.fromkeys(_import_choices(source, _probe(source, alignment, read))):
        data = _probe(choices, alignment, read)
        if data is None or not data.labels:
            continue
        if data.default_label in data.columns:
            with suppress(UserError):
                yield _table_candidate(choices, data, alignment, read)
            continue
        for labels in _first_labels(data):
            with suppress(UserError):
                yield _labels_candidate(choices, data, labels)
    # The study may have been trained again while its data was away.
    with suppress(UserError):
        yield _Candidate(source, read(source, alignment).labels)


def _probe(source: Source, alignment: Alignment, read: Load) -> Dataset | None:
    """The data with any label, for a look at its columns."""
    for choices in (source, source.replace(label=None, subject=None, ignore=None, keep=())):
        try:
            return read(choices, alignment)
        except ColumnError as error:
            # As the subject, even a measurement is taken for a label.
            for name in [source.label] if source.label else error.columns[-1:]:
                with suppress(UserError):
                    return read(choices.replace(label=name, subject=name), alignment)
        except UserError:
            continue
    return None


def _import_choices(source: Source, data: Dataset | None) -> Iterator[Source]:
    """`data` is what today's guesses give."""
    notes = "".join(data.notes) if data else ""
    applied = [name for name in _LATER_CORRECTIONS if not data or how_to_undo(name) in notes]
    if data and data.understood.get("format") in _WITH_COPIES:
        yield source
    first = source.replace(without=tuple(dict.fromkeys((*source.without, *applied))))
    if data and data.thumbnails is not None and source.features is None:
        first = first.replace(features=NO_FEATURES)
    shape = data.image_shape if data and "pixels" in data.understood else None
    if shape and shape[0] != shape[1] and source.shape is None:
        first = first.replace(pixels="no")
    yield first
    yield source
    others = {
        "header": ("no", "yes"),
        "labels_from": ("folders", "names"),
        "pixels": ("no",),
        "separator": ("tab", "semicolon", "bar", "comma", "space"),
    }
    for name, values in others.items():
        if getattr(source, name) == "auto" and (not data or name in data.understood):
            yield from (first.replace(**{name: value}) for value in values)


def _without_lost_names(source: Source, alignment: Alignment, read: Load) -> Source:
    """Without the columns that the user named, and that are no longer there."""
    data = _probe(source, alignment, read)
    if data is None:
        return source
    names = [*data.labels, *data.columns, NO_COLUMN]
    return source.replace(
        label=find_name(source.label or "", names),
        subject=find_name(source.subject or "", names),
        ignore=source.ignore and tuple(name for name in source.ignore if find_name(name, names)),
    )


# The first release's rules. They must not follow today's.

_LABELS = ("class", "label", "target", "diagnosis", "outcome", "category", "species", "labels")
_SUBJECTS = ("subject", "subjects", "subjectid", "person", "personid", "identity", "patient")
_ID = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|#|index|row|no\.?|nr\.?|unnamed: 0|sample.code.number)"
    r"|.*[a-z]I[dD]"
)
# Today's readers add at most this many label columns after those that it had.
_MOST_ADDED_LABELS = 11


def _first_labels(data: Dataset) -> Iterator[Mapping[str, Labels]]:
    """The label columns that photos or arrays may have had, the likeliest first."""
    origin = data.understood.get("labels_from")
    if data.photos and data.understood["format"] == "Images" and origin != "table":
        # Folders such as `test_set` were classes like any others.
        found = Annotations(list(data.photos.names))
        label_by_folders(found)
        if found.labels and data.source.labels_from != "names":
            yield {
                name: read_labels(
                    name, as_written(texts.get(i, "") for i in found.images), data.source, []
                )
                for name, texts in found.labels.items()
            }
    if data.understood["format"] == "Yale" and "condition" in data.labels:
        # `subject01.gif` had no condition.
        unnamed = [re.search(r"subject01(\.gif)?$", name) is not None for name in data.names]
        condition = data.labels["condition"]
        condition = Labels(condition.classes, np.where(unnamed, MISSING, condition.codes))
        yield {**data.labels, "condition": condition.take(np.arange(len(data)))}
    columns = list(data.labels.items())
    joined = any("are also one label" in note for note in data.notes)
    added = "split" if origin == "names" else r"split|original|field \d+"
    usual = [each for each in columns if not (data.photos and re.fullmatch(added, each[0]))]
    yield dict(usual[:-1] if joined else usual)
    for count in range(min(len(columns), _MOST_ADDED_LABELS + 1)):
        yield dict(columns[: len(columns) - count])


def _labels_candidate(source: Source, data: Dataset, labels: Mapping[str, Labels]) -> _Candidate:
    """For photos and arrays, whose label and subject are among their label columns."""

    def todays_name(name: str) -> str:
        old = labels[name]
        for each in (name, *data.labels):
            new = data.labels.get(each)
            if new and new.classes == old.classes and np.array_equal(new.codes, old.codes):
                return each
        raise UserError(f"No label is like {name!r}.")

    if not labels:
        raise UserError("There are no labels.")
    subject = _first_subject(source, labels)
    usable = [name for name, column in labels.items() if len(column.classes) > 1] or list(labels)
    of_arrays = None if data.photos else first_named(("y", "gnd", "ytrain", *_LABELS), labels)
    label = (
        (source.label and require_name(source.label, labels, "label"))
        or of_arrays
        or first_named((*_LABELS, "glasses", "eyeglasses", "gender", "sex"), usable)
        or min(usable, key=lambda name: (name == subject, len(labels[name].classes)))
    )
    source = _with_roles(source, data.labels, todays_name(label), subject and todays_name(subject))
    return _Candidate(source, labels, subject is not None)


def _table_candidate(source: Source, data: Dataset, alignment: Alignment, read: Load) -> _Candidate:
    columns = data.columns
    if source.ignore is None:
        ids = [name for place, name in enumerate(columns) if _is_id(name, place, columns[name])]
        ignored = [name for name in ids if name not in source.keep]
    else:
        ignored = [require_name(name, columns, "column") for name in source.ignore]
    subject = _first_subject(source, columns)
    rest = {name: column for name, column in columns.items() if name not in (*ignored, subject)}
    if source.label is None:
        label = _first_label(rest, subject)
    else:
        label = require_name(source.label, columns, "label")
    roles = [label, subject] if subject else [label]
    source = _with_roles(source, columns, label, subject)
    source = source.replace(ignore=tuple(name for name in ignored if name not in roles))
    used = read(source, alignment).feature_columns
    source = source.replace(keep=tuple(name for name in rest if name not in (label, *used)))
    labels = read(source, alignment).labels
    return _Candidate(source, {name: labels[name] for name in roles}, subject is not None)


def _with_roles(
    source: Source, columns: Mapping[str, Column], label: str, subject: str | None
) -> Source:
    if subject is None and is_measurement(as_labels(columns[label])):
        # Today a measurement is taken for classes only if it is the subject. No split changes.
        subject = label
    return source.replace(label=label, subject=subject or NO_COLUMN)


def _first_subject(source: Source, columns: Mapping[str, Column]) -> str | None:
    if source.subject is None:
        return first_named(_SUBJECTS, columns)
    if source.subject in ("", NO_COLUMN):
        return None
    return require_name(source.subject, columns, "subject column")


def _is_id(name: str, place: int, column: Column) -> bool:
    if isinstance(column, Labels):
        count, size = len(column.classes), int((column.codes != MISSING).sum())
        if _ID.fullmatch(name) and 2 * count > size:
            return True
        return count == size > 3 or count > min(200, 10 + size / 2)
    column = column[~np.isnan(column)]
    if len(column) < 3 or (column % 1 > 0).any():
        return False
    distinct = len(np.unique(column)) / len(column)
    if _ID.fullmatch(name):
        return distinct > 0.5 or bare(name) == "id"
    if (place, name) != (0, "column 1"):
        return False
    rises = bool((np.diff(column) > 0).all())
    return rises or (distinct > 0.9 and len(column) > 20 and column.min() >= 1000)


def _first_label(columns: Mapping[str, Column], subject: str | None) -> str:
    named = first_named(_LABELS, columns)
    if named:
        return named
    classes = {name: _classes(column) for name, column in columns.items()}
    classes = {name: found for name, found in classes.items() if found}
    if not classes:
        if subject is None:
            raise UserError("No column looks like classes.")
        return subject
    first, last = next(iter(columns)), list(columns)[-1]
    texts = [name for name in classes if isinstance(columns[name], Labels)]

    def stands_out(name: str) -> bool:
        return list(classes.values()).count(classes[name]) == 1

    if last in classes:
        return first if first in texts and stands_out(first) and not stands_out(last) else last
    if texts:
        return first if first in texts else texts[-1]
    return first if first in classes else list(classes)[-1]


def _classes(column: Column) -> frozenset[str]:
    """The values of a column that could be a label."""
    if isinstance(column, Labels):
        return frozenset(column.classes)
    values = np.unique(column[~np.isnan(column)])
    few = 2 <= len(values) <= min(50, max(2, len(column) // 2))
    return frozenset(map(str, values.tolist())) if few and not (values % 1).any() else frozenset()
