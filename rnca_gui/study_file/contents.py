"""What a study file holds, once it is in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, TypeVar

from rnca_gui.data.dataset import Origin
from rnca_gui.data.source import Source
from rnca_gui.paths import SAMPLE_PREFIX
from rnca_gui.settings import Spec
from rnca_gui.studies.boundaries.spec import TABLE, BoundariesSpec
from rnca_gui.studies.catalog import KINDS
from rnca_gui.studies.comparing import StudySpec
from rnca_gui.studies.study import Results

T = TypeVar("T")


@dataclass(frozen=True)
class Stamp:
    """A data set's fingerprint as it was when the study's results were computed."""

    sha256: str
    folder: bool = False


@dataclass(frozen=True)
class SavedView:
    """How a workspace is shown. It decides no result."""

    # The keys of the panels on the stage, and of the tabs that are turned to.
    stage: tuple[str, ...] = ()
    tabs: tuple[str, ...] = ()
    # As in an exported figure's View.
    components: tuple[int, int] = (0, 1)
    diverging: bool = False
    shared_scale: bool = False
    test_points: bool = False
    layout: str = ""

    def __post_init__(self) -> None:
        if min(self.components) < 0:
            raise ValueError("a view's component is negative")


@dataclass(frozen=True)
class SavedLesson:
    # The name and the text of its file.
    name: str
    text: str
    # The user's own data: each Source as the lesson names it, and where it is.
    data: tuple[tuple[Source, Source], ...] = ()


@dataclass(frozen=True, eq=False)
class StudyFile:
    # The workspace that is shown.
    workspace: str = "faces"
    # Both by workspace. One that is absent has the default settings, or no results.
    specs: Mapping[str, Spec] = field(default_factory=dict)
    results: Mapping[str, Results] = field(default_factory=dict)
    # By the absolute path of data that lies outside the file.
    stamps: Mapping[str, Stamp] = field(default_factory=dict)
    # Whether the data is embedded in the file.
    embedded: bool = False
    # By workspace, the data that it read. One that is absent has its results from a file, and
    # they belong to the `stamps`. Not saved.
    origins: Mapping[str, Sequence[Origin]] = field(default_factory=dict)
    # By workspace. Only a study that was saved for a class has these.
    views: Mapping[str, SavedView] = field(default_factory=dict)
    lesson: SavedLesson | None = None

    def spec(self, workspace: str) -> StudySpec:
        spec = self.specs.get(workspace) or _default_spec(workspace)
        assert isinstance(spec, StudySpec)
        return spec

    def data(self, *workspaces: str) -> list[Source]:
        """The user's own data that these workspaces read; by default, also the lesson's."""
        pairs = self.lesson.data if self.lesson and not workspaces else ()
        used = list(_used(tuple(found for _, found in pairs)))
        used += [source for name in workspaces or KINDS for source in _used(self.spec(name))]
        return [each for each in dict.fromkeys(used) if not each.path.startswith(SAMPLE_PREFIX)]

    def with_data(self, change: Callable[[Source], Source]) -> "StudyFile":
        """A copy in which every Source, except the samples, has been changed.

        A file of features is passed to `change` too, as a Source of its own.
        """
        specs = {name: map_data(self.spec(name), change) for name in KINDS}
        if (lesson := self.lesson) is not None:
            data = tuple((named, map_data(found, change)) for named, found in lesson.data)
            lesson = replace(lesson, data=data)
        return replace(self, specs=specs, lesson=lesson)


@cache
def _default_spec(workspace: str) -> StudySpec:
    spec: StudySpec = KINDS[workspace].spec_type()
    return spec


def map_data(value: T, change: Callable[[Source], Source]) -> T:
    mapped: Any = value
    if isinstance(value, Source):
        mapped = value if value.path.startswith(SAMPLE_PREFIX) else change(value)
        if value.features == value.path:
            mapped = mapped.replace(features=mapped.path)
        elif (features := value.features_file) is not None:
            mapped = mapped.replace(features=change(features).path)
    elif isinstance(value, Spec):
        parts = {entry.name: getattr(value, entry.name) for entry in fields(value)}
        mapped = value.replace(**{name: map_data(part, change) for name, part in parts.items()})
    elif isinstance(value, tuple):
        mapped = tuple(map_data(item, change) for item in value)
    return mapped  # type: ignore[no-any-return]


def _used(value: object) -> Iterator[Source]:
    if isinstance(value, Source):
        yield from filter(None, (value, value.features_file))
    elif isinstance(value, BoundariesSpec):
        # The Spec keeps its last table even while another task is selected.
        yield from _used(value.source if value.task == TABLE else ())
    elif isinstance(value, Spec):
        yield from _used(tuple(getattr(value, entry.name) for entry in fields(value)))
    elif isinstance(value, tuple):
        for item in value:
            yield from _used(item)
