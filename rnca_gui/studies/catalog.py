"""The three workspaces by name. Their code is imported only when it is needed."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from rnca_gui.settings import Spec
from rnca_gui.studies.study import Study


@dataclass(frozen=True)
class StudyKind:
    """`faces` has `FacesSpec` in `studies/faces/spec.py` and `FacesStudy` in `study.py`."""

    name: str
    title: str
    summary: str

    @property
    def spec_type(self) -> type[Spec]:
        found: type[Spec] = resolve_name(f"rnca_gui.studies.{self.name}.spec:{self.title}Spec")
        return found

    def make_study(self) -> Study[Any, Any]:
        study: Study[Any, Any] = resolve_name(
            f"rnca_gui.studies.{self.name}.study:{self.title}Study"
        )()
        return study


KINDS = {
    kind.name: kind
    for kind in (
        StudyKind("faces", "Faces", "Train RCA, NCA and Regularized NCA on faces or a table"),
        StudyKind("boundaries", "Boundaries", "Compare the boundaries of kNN, RkNN and an SVM"),
        StudyKind("benchmarks", "Benchmarks", "Score kNN, RkNN and an SVM on tables"),
    )
}
