"""Reading lesson files, which are TOML."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rnca_gui.errors import UserError
from rnca_gui.lessons.claims import Claim, parse_claim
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
LESSON_KEYS = {"title": str, "summary": str, "workspace": str, "settings": dict, "step": list}
STEP_KEYS = {
    "title": str, "workspace": str, "settings": dict, "point": list, "cover": list, "text": str,
    "question": str, "choices": dict, "answer_settings": dict, "answer_point": list,
    "answer": str, "claims": dict,
}  # fmt: skip
NEED_A_QUESTION = ("cover", "choices", "answer", "answer_settings", "answer_point")
KIND_WORDS: Mapping[type, str] = {
    str: "text in quotes",
    dict: "a table of name = value",
    list: "a list in [ ]",
}


def bundled_lessons() -> dict[Path, tuple[str, str]]:
    """The title and summary of each lesson that ships, in the order of the course."""
    tables = {path: _read_table(path) for path in sorted((RESOURCES / "lessons").glob("*.toml"))}
    return {path: (table["title"], table["summary"]) for path, table in tables.items()}


def read_lesson(path: Path) -> Lesson:
    """Every mistake is a UserError that names the file, the step and the cause."""
    with naming(path):
        table = _checked(_read_table(path), LESSON_KEYS)
        if not table.get("step"):
            raise UserError("It has no steps. Begin each one with the line [[step]].")
        check_known("workspace", table.setdefault("workspace", "faces"), KINDS)
        read_spec(KINDS[table["workspace"]].spec_type, table.get("settings", {}), _folder(path))
    steps = []
    for number, written in enumerate(table["step"], 1):
        with naming(path, number):
            steps.append(_step(_checked(written, STEP_KEYS), table, _folder(path)))
    return Lesson(path, table["title"], table.get("summary", ""), tuple(steps))


def _folder(path: Path) -> Path:
    return path.absolute().parent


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
    mend = " Put text that has a backslash between ''' and '''." if "\\" in cause else ""
    return f"{f'Step {step}' if step else 'It'} is not valid TOML: {cause}.{mend}"


def _checked(table: object, keys: Mapping[str, type]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UserError("Begin each step with the line [[step]].")
    for key, value in table.items():
        check_known("key", key, keys)
        if not isinstance(value, keys[key]):
            mend = "written [[step]]" if key == "step" else KIND_WORDS[keys[key]]
            raise UserError(f"{key} must be {mend}.")
    if not table.get("title", "").strip():
        raise UserError('It needs a title, such as title = "Overfitting".')
    return table


def _step(table: dict[str, Any], lesson: dict[str, Any], folder: Path) -> LessonStep:
    workspace = table.get("workspace", lesson["workspace"])
    check_known("workspace", workspace, KINDS)
    if not table.get("question", "").strip():
        for key in filter(table.__contains__, NEED_A_QUESTION):
            raise UserError(f"It has {key} but no question.")
    shared = lesson.get("settings", {}) if workspace == lesson["workspace"] else {}
    settings = shared | table.get("settings", {})
    spec_type = KINDS[workspace].spec_type
    point = _names(table, "point")
    step = LessonStep(
        title=table["title"],
        workspace=workspace,
        spec=read_spec(spec_type, settings, folder),
        answer_spec=read_spec(spec_type, settings | table.get("answer_settings", {}), folder),
        text=parse_prose(table.get("text", "")),
        question=parse_prose(table.get("question", "")),
        choices=_claims(table, "choices"),
        answer=parse_prose(table.get("answer", "")),
        claims=_claims(table, "claims"),
        point=point,
        answer_point=_names(table, "answer_point") if "answer_point" in table else point,
        cover=_names(table, "cover"),
    )
    if len(step.choices) > MOST_CHOICES:
        raise UserError(f"It has {len(step.choices)} choices. Give at most {MOST_CHOICES}.")
    _check_contents(step)
    return step


def _names(table: dict[str, Any], key: str) -> tuple[str, ...]:
    return tuple(map(str, table.get(key, ())))


def _claims(table: dict[str, Any], key: str) -> tuple[Claim, ...]:
    claims = []
    for words, test in table.get(key, {}).items():
        if not isinstance(test, str):
            raise UserError(f'Write each of the {key} as "Its words" = "nca.test > rnca.test".')
        claims.append(parse_claim(words, test))
    return tuple(claims)


def _check_contents(step: LessonStep) -> None:
    prose = (*step.text, *step.question, *step.answer)
    tested = [name for claim in (*step.choices, *step.claims) for name in claim.names]
    for name in (*contents(prose, "value"), *tested):
        check_known("value", split_name(name)[1], values_of(step.workspace))
    for name in tested:
        if split_name(name)[0] == "now":
            raise UserError(f"A test is about the step's own settings, so it cannot use {name}.")
    for formula in contents(prose, "formula"):
        outlines(formula)
