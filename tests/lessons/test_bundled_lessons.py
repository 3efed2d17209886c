"""Runs every lesson that ships, and checks that what it claims is what happens."""

import re
from functools import cache
from pathlib import Path

import pytest

from rnca_gui.lessons.files import bundled_lessons, read_lesson
from rnca_gui.lessons.markup import contents
from rnca_gui.lessons.visit import ABSENT, Visit
from rnca_gui.studies.catalog import KINDS

every_lesson = pytest.mark.parametrize("path", bundled_lessons(), ids=lambda path: path.stem)


def work_through(step, study):
    """Run a step to its answer in this thread."""
    visit = Visit(step)
    visit.predict(None)
    while not visit.finished:
        visit.see(study.compute(visit.spec))
    return visit


@pytest.fixture(scope="module")
def studies():
    made = {name: kind.make_study() for name, kind in KINDS.items()}
    for study in made.values():
        study.compute = cache(study.compute)
    return made


def test_the_course_has_its_eight_lessons():
    assert len(bundled_lessons()) >= 8


@every_lesson
def test_what_a_lesson_claims_is_what_happens(path, studies):
    for step in read_lesson(path).steps:
        visit = work_through(step, studies[step.workspace])
        assert visit.failures() == [], step.title
        if step.question:
            assert step.claims, step.title
            assert [visit.holds(choice) for choice in step.choices].count(True) == 1, step.title
        for prose, in_answer in ((step.text + step.question, False), (step.answer, True)):
            for name in contents(prose, "value"):
                assert visit.read(name, in_answer=in_answer).words != ABSENT, name


@every_lesson
def test_every_step_points_and_no_result_is_typed_in(path):
    for step in read_lesson(path).steps:
        assert step.point
        words = " ".join(contents(step.text + step.question + step.answer, "text"))
        # 0 and 1 define things, as in "λ = 0 is NCA".
        assert set(re.findall(r"(?<!F)\d[\d.]*\d|(?<!F)\d", words)) <= {"0", "1"}, step.title


def test_the_manuals_example_works(tmp_path, studies):
    manual = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    (tmp_path / "example.toml").write_text(manual.split("```toml")[1].split("```")[0], "utf-8")
    (step,) = read_lesson(tmp_path / "example.toml").steps
    assert work_through(step, studies[step.workspace]).failures() == []
