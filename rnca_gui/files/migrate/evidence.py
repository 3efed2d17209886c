"""What a study's saved results tell of the data that they came from."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from rnca_gui.arrays import Array
from rnca_gui.data.dataset import Dataset, checksum_of
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError
from rnca_gui.files.migrate.candidates import Candidate, Reader
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.studies.boundaries.spec import TABLE, BoundariesSpec
from rnca_gui.studies.faces.spec import FacesSpec

# Whether saved results came from this candidate.
Check = Callable[[Candidate], bool]


def faces_specs(study: StudyFile) -> Iterator[tuple[str, FacesSpec]]:
    """The settings and their pins, each with the prefix of its results' names."""
    faces = study.spec("faces")
    assert isinstance(faces, FacesSpec)
    for number, spec in enumerate((faces, *faces.pins)):
        yield f"pin{number}/" if number else "", spec


def faces_uses(study: StudyFile, source: Source) -> Iterator[tuple[str, FacesSpec, int]]:
    """Those that read it, each with 0 for training data or 1 for a test."""
    for prefix, spec in faces_specs(study):
        for role, used in enumerate((spec.train, spec.test or spec.train)):
            if used == source:
                yield prefix, spec, role


def checks(study: StudyFile, source: Source, reading: int, read: Reader) -> Iterator[Check]:
    checksums = {}
    for prefix, spec, role in faces_uses(study, source):
        saved = study.results.get("faces", {}).get(f"{prefix}checksums")
        if saved is not None and saved.shape == (2,):
            checksums[spec.alignment] = str(saved[role])
    for alignment, checksum in checksums.items():
        yield partial(_has_checksum, checksum, alignment, read)

    boundaries = study.spec("boundaries")
    assert isinstance(boundaries, BoundariesSpec)
    points = study.results.get("boundaries", {}).get("points")
    if points is not None and (boundaries.task, boundaries.source) == (TABLE, source):
        yield partial(_has_points, points, boundaries, reading, read)

    benchmarks = study.spec("benchmarks")
    assert isinstance(benchmarks, BenchmarksSpec)
    keys = study.results.get("benchmarks", {}).get("keys")
    # A study may have been saved before this table was reached.
    of_others = (len(set(benchmarks.tables)) - 1) * benchmarks.splits * len(benchmarks.methods)
    if source in benchmarks.tables and keys is not None and keys.size > of_others:
        yield partial(_has_score, set(keys.ravel().tolist()), benchmarks, read)


def _has_checksum(checksum: str, alignment: Alignment, read: Reader, candidate: Candidate) -> bool:
    data = read.data(candidate.source, alignment)
    return checksum == checksum_of(data.values, data.feature_names, candidate.labels)


def _has_points(
    points: Array, spec: BoundariesSpec, reading: int, read: Reader, candidate: Candidate
) -> bool:
    from rnca_gui.studies.boundaries.tasks import table_scene

    data = read.data(candidate.source, Alignment())
    spec = _first_axes(spec, data) if reading == 1 else spec
    train = table_scene(spec, data).edited(spec.edits).train
    return np.array_equal(points, np.c_[train.X, train.y])


def _has_score(keys: set[str], spec: BenchmarksSpec, read: Reader, candidate: Candidate) -> bool:
    data = read.data(candidate.source, spec.alignment)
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


def with_todays_keys(
    study: StudyFile, source: Source, chosen: Candidate, read: Reader
) -> StudyFile:
    """The keys change if the label has become the subject."""
    spec, results = study.spec("benchmarks"), study.results.get("benchmarks", {})
    assert isinstance(spec, BenchmarksSpec)
    if source not in spec.tables or "keys" not in results:
        return study
    data = read.data(chosen.source, spec.alignment)
    old, new = _score_keys(spec, data, chosen.had_subject), _score_keys(spec, data, True)
    renamed = dict(zip(old, new, strict=True))
    keys = np.array([renamed.get(key, key) for key in results["keys"].ravel().tolist()], str)
    return replace(study, results={**study.results, "benchmarks": {**results, "keys": keys}})


def with_todays_checksums(
    study: StudyFile, source: Source, chosen: Candidate, read: Reader
) -> StudyFile:
    """The same samples may have more label columns today, and so another checksum."""
    faces = dict(study.results.get("faces", {}))
    for prefix, spec, role in faces_uses(study, source):
        name = f"{prefix}checksums"
        if name in faces and faces[name].shape == (2,):
            checksums = faces[name].tolist()
            checksums[role] = read.data(chosen.source, spec.alignment).checksum
            faces[name] = np.array(checksums)
    return replace(study, results={**study.results, "faces": faces}) if faces else study


def with_first_axes(study: StudyFile, source: Source, read: Reader) -> StudyFile:
    def with_axes(spec: BoundariesSpec) -> BoundariesSpec:
        spec = spec.replace(pins=tuple(map(with_axes, spec.pins)))
        if (spec.task, spec.source) == (TABLE, source):
            with suppress(UserError):
                return _first_axes(spec, read.data(source, Alignment()))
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
