"""Reading lesson files, which are TOML."""

import re
import tomllib
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from rnca_gui.errors import UserError
from rnca_gui.lessons.claims import parse_claim
from rnca_gui.lessons.formulas import outlines
from rnca_gui.lessons.lesson import Lesson, LessonStep, check_known, naming
from rnca_gui.lessons.markup import contents, parse_prose
from rnca_gui.lessons.specs import read_spec
from rnca_gui.lessons.values import values_of
from rnca_gui.lessons.visit import split_name
from rnca_gui.paths import RESOURCES
from rnca_gui.studies.catalog import KINDS

LARGEST_FILE = 1_000_000
MOST_CHOICES = 9
NEED_A_QUESTION = ("cover", "choices", "answer", "answer_settings", "answer_point")
# How a key must be written, if not as text.
FORMS = {
    "step": "written [[step]]. Begin each step with that line",
    **dict.fromkeys(("settings", "answer_settings"), "a table of name = value"),
    **dict.fromkeys(("point", "answer_point", "cover"), "a list in [ ] of names in quotes"),
    **dict.fromkeys(("choices", "claims"), 'a table of "Its words" = "nca.test > rnca.test"'),
}


class _LessonTable(msgspec.Struct, frozen=True):
    title: str = ""
    summary: str = ""
    workspace: str = "faces"
    settings: dict[str, Any] = {}
    # Converted one by one, so that a message can name the step.
    step: tuple[dict[str, Any], ...] = ()


class _StepTable(msgspec.Struct, frozen=True):
    title: str = ""
    workspace: str | None = None
    settings: dict[str, Any] = {}
    point: tuple[str, ...] = ()
    cover: tuple[str, ...] = ()
    text: str = ""
    question: str = ""
    choices: dict[str, str] = {}
    answer_settings: dict[str, Any] = {}
    answer_point: tuple[str, ...] | None = None
    answer: str = ""
    claims: dict[str, str] = {}


T = TypeVar("T", _LessonTable, _StepTable)


def bundled_lessons() -> dict[Path, tuple[str, str]]:
    """The title and summary of each lesson that ships, in the order of the course."""
    tables = {path: _read_table(path) for path in sorted((RESOURCES / "lessons").glob("*.toml"))}
    return {path: (table["title"], table["summary"]) for path, table in tables.items()}


def read_lesson(path: Path) -> Lesson:
    """Every mistake is a UserError that names the file, the step and the cause."""
    folder = path.absolute().parent
    with naming(path):
        table = _convert(_read_table(path), _LessonTable)
        if not table.step:
            raise UserError("It has no steps. Begin each one with the line [[step]].")
        check_known("workspace", table.workspace, KINDS)
        read_spec(KINDS[table.workspace].spec_type, table.settings, folder)
    steps = []
    for number, written in enumerate(table.step, 1):
        with naming(path, number):
            steps.append(_step(_convert(written, _StepTable), table, folder))
    return Lesson(path, table.title, table.summary, tuple(steps))


def _read_table(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UserError("It is too large to be a lesson.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"It cannot be read: {error.strerror or error}.") from error
    except UnicodeDecodeError:
        raise UserError("It is not UTF-8 text. Save it again with that encoding.") from None
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(_syntax_words(str(error), text)) from None


def _syntax_words(cause: str, text: str) -> str:
    line = cause.partition("(at line ")[2].partition(",")[0]
    above = text.split("\n")[: int(line)] if line.isdigit() else []
    step = sum(each.strip().startswith("[[step]]") for each in above)
    advice = " Put text that has a backslash between ''' and '''." if "\\" in cause else ""
    return f"{f'Step {step}' if step else 'It'} is not valid TOML: {cause}.{advice}"


def _convert(written: dict[str, Any], schema: type[T]) -> T:
    for key in written:
        check_known("key", key, schema.__struct_fields__)
    try:
        table = msgspec.convert(written, schema)
    except msgspec.ValidationError as error:
        key = re.findall(r"at `\$\.(\w+)", str(error))[-1]
        raise UserError(f"{key} must be {FORMS.get(key, 'text in quotes')}.") from None
    if not table.title.strip():
        raise UserError('It needs a title, such as title = "Overfitting".')
    return table


def _step(table: _StepTable, lesson: _LessonTable, folder: Path) -> LessonStep:
    workspace = table.workspace or lesson.workspace
    check_known("workspace", workspace, KINDS)
    for key in NEED_A_QUESTION:
        if getattr(table, key) and not table.question.strip():
            raise UserError(f"It has {key} but no question.")
    settings = (lesson.settings if workspace == lesson.workspace else {}) | table.settings
    spec_type = KINDS[workspace].spec_type
    step = LessonStep(
        title=table.title,
        workspace=workspace,
        spec=read_spec(spec_type, settings, folder),
        answer_spec=read_spec(spec_type, settings | table.answer_settings, folder),
        text=parse_prose(table.text),
        question=parse_prose(table.question),
        choices=tuple(starmap(parse_claim, table.choices.items())),
        answer=parse_prose(table.answer),
        claims=tuple(starmap(parse_claim, table.claims.items())),
        point=table.point,
        answer_point=table.point if table.answer_point is None else table.answer_point,
        cover=table.cover,
    )
    if len(step.choices) > MOST_CHOICES:
        raise UserError(f"It has {len(step.choices)} choices. Give at most {MOST_CHOICES}.")
    _check_contents(step)
    return step


def _check_contents(step: LessonStep) -> None:
    prose = (*step.text, *step.question, *step.answer)
    tested = [name for claim in (*step.choices, *step.claims) for name in claim.names]
    for name in (*contents(prose, "value"), *tested):
        check_known("value", split_name(name)[1], values_of(step.workspace))
    for name in tested:
        if split_name(name)[0] == "now":
            raise UserError(f"A test is about the step's own settings, so it cannot use {name}.")
    for formula in contents(prose, "formula", "display"):
        outlines(formula)
