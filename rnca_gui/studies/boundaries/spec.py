"""Everything that decides a Boundaries result."""

from dataclasses import dataclass

from rnca_gui.data.source import Source
from rnca_gui.data.synthetic import RECIPES
from rnca_gui.settings import Spec, setting
from rnca_gui.studies.comparing import ON_REQUEST, VOTES, StudySpec, compared

BLANK, TABLE = "blank", "table"
TASKS = {
    **{name: recipe.title for name, recipe in RECIPES.items()},
    BLANK: "Blank canvas",
    TABLE: "A table",
}
KERNELS = {"rbf": "Gaussian", "laplacian": "Laplacian", "poly": "Cubic", "linear": "Linear"}
LOWEST_LAM, HIGHEST_LAM = 1e-8, 1e-1
MOST_CLASSES = 40
# The end of the slider for k.
MOST_SLID_K = 40
ERASED, PAINTED = -1, -1
FARTHEST = 1e4


@dataclass(frozen=True)
class Edit(Spec):
    """A painted point, or a change to one of the task's own points."""

    x: float = setting(0.0, "A point's x", "", low=-FARTHEST, high=FARTHEST)
    y: float = setting(0.0, "A point's y", "", low=-FARTHEST, high=FARTHEST)
    # A class, or ERASED.
    label: int = setting(0, "A point's class", "", low=ERASED, high=MOST_CLASSES - 1)
    # The index of the task's point, or PAINTED.
    sample: int = setting(PAINTED, "A point's index", "", low=PAINTED)


@dataclass(frozen=True)
class BoundariesSpec(StudySpec):
    """`size`, `n_neighbors` and `width` are the task's own when None."""

    task: str = setting(
        "mixture", "Task", "The points to classify.",
        group="Data", choices=TASKS, flag="positional",
    )  # fmt: skip
    source: Source = setting(  # noqa: RUF009
        Source("sample:wdbc"), "Table", "The table to take two columns from.", flag="none"
    )
    x: str | None = setting(None, "Across", "The table's column for the horizontal axis.")
    y: str | None = setting(None, "Up", "The table's column for the vertical axis.")
    size: int | None = setting(
        None, "Points", "How many training points to draw.", group="Data", low=2, log=True
    )
    noise: float = setting(
        1.0, "Noise", "How far points scatter, as a multiple of the task's usual scatter.",
        group="Data", low=0.2, high=4.0, slider=True,
    )  # fmt: skip
    irrelevant: int = setting(
        0, "Irrelevant dimensions",
        "Add columns of pure noise. The pictures show the slice where they are all 0.",
        group="Data", low=0, high=50, slider=True,
    )  # fmt: skip
    seed: int = setting(0, "Seed", "Another seed draws other points.", group="Data", low=0)
    n_neighbors: int | None = setting(
        None, "Neighbours k", "How many neighbours vote.", group="Model", low=1
    )
    width: float | None = setting(
        None, "Kernel width",
        "How far a point's influence on the learned d reaches, as a multiple of the data's spread.",
        group="Model", low=0.05, high=10.0, log=True,
    )  # fmt: skip
    lam: float = setting(
        1e-5, "λ", "How strongly RkNN's d is kept smooth.", low=LOWEST_LAM, high=HIGHEST_LAM
    )
    kernel: str = setting(
        "rbf", "Kernel", "The kernel of both factors of RkNN's hyperkernel.",
        group="Model", folded=True, choices=KERNELS,
    )  # fmt: skip
    width_ratio: float = setting(
        1.0, "Second width",
        "The second factor's width, as a multiple of the first's. Unless it is 1, d is asymmetric.",
        group="Model", folded=True, low=0.1, high=10.0, log=True, slider=True,
    )  # fmt: skip
    form: str = setting(
        "product", "Hyperkernel", "Whether the two factors are multiplied or added.",
        group="Model", folded=True, choices={"product": "Product", "sum": "Sum"},
    )  # fmt: skip
    also: tuple[str, ...] = setting(
        (), "Also show", "More methods to compare.", group="Compare",
        choices=ON_REQUEST,
    )  # fmt: skip
    rnca_lam: float = setting(
        1.0, "RNCA's λ", "The penalty of RNCA and kernel RNCA, which has a scale of its own.",
        group="Compare", low=0.001, high=100.0, log=True, slider=True,
    )  # fmt: skip
    vote: str = setting(
        "hard", "RNCA's vote",
        "How RNCA and kernel RNCA classify. Hard: the k nearest neighbours vote. Soft: every "
        "point votes, with a weight that falls with distance, and the shade is the probability.",
        group="Compare", choices=VOTES,
    )  # fmt: skip
    edits: tuple[Edit, ...] = setting(
        (), "Edits", "Points painted, moved, relabelled or erased.", flag="none"
    )

    @property
    def methods(self) -> tuple[str, ...]:
        return compared(self.also, self.method)

    @property
    def neighbours(self) -> int:
        return self.n_neighbors or RECIPES.get(self.task, RECIPES["mixture"]).neighbours

    @property
    def kernel_width(self) -> float:
        return self.width or RECIPES.get(self.task, RECIPES["mixture"]).width

    @property
    def plane_key(self) -> tuple[object, ...]:
        """The settings that determine the meaning of x, y and the classes."""
        return (self.source, self.x, self.y) if self.task == TABLE else (self.task,)

    @property
    def sample_key(self) -> tuple[object, ...]:
        """The settings that determine the points before editing."""
        return (*self.plane_key, self.seed, self.size, self.noise, self.irrelevant)

    def after(self, earlier: "BoundariesSpec") -> "BoundariesSpec":
        """These settings, without those that applied only to the previous points."""
        spec = self
        if self.task != earlier.task:
            spec = spec.replace(size=None, n_neighbors=None, width=None)
        if self.source != earlier.source:
            spec = spec.replace(size=None, x=None, y=None)
        if self.plane_key != earlier.plane_key:
            return spec.replace(edits=())
        if self.seed != earlier.seed:
            return spec.replace(edits=tuple(edit for edit in self.edits if edit.sample == PAINTED))
        return spec
