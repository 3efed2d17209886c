"""Tables as CSV, Markdown, LaTeX, HTML and workbooks. In each, users' text stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from rnca_gui.render.table import Cell, Column, Table, groups_of, printable

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# What a table shows for a number that it does not have.
_NO_NUMBER = ("–", "…")
_MARKDOWN = str.maketrans({"&": "&amp;", "<": "&lt;", **{c: f"\\{c}" for c in "\\`*_[]|$~#>"}})
_GREEK = {"λ": "lambda", "γ": "gamma", "β": "beta", "σ": "sigma", "α": "alpha"}
_LATEX = str.maketrans(
    {
        **{c: f"\\{c}" for c in "&%$#_{}"},
        # After a line break, LaTeX would take these for its options.
        **{c: f"{{{c}}}" for c in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "–": r"\textendash{}",
        "…": r"\dots{}",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "→": r"$\rightarrow$",
        "′": "$'$",
        "\ufffd": "?",
    }
)
_LONE_GREEK = re.compile(f"(?<![\u0370-\u03ff])[{''.join(_GREEK)}](?![\u0370-\u03ff])")


def marked_unfinished(table: Table) -> Table:
    """A column says so, since CSV has no place for a title."""
    return replace(
        table,
        title=f"{table.title} (unfinished)",
        columns=(*table.columns, Column("Status", numeric=False)),
        rows=tuple((*row, Cell("unfinished", faint=True)) for row in table.rows),
    )


def as_csv(table: Table, separator: str = ",") -> str:
    """Numbers are unrounded. Text that a spreadsheet would run gets an apostrophe before it."""

    def guarded(value: str | float) -> str | float:
        runs = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
        return f"'{value}" if runs else value

    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerows(map(guarded, row) for row in _values(table))
    return file.getvalue()


def as_markdown(table: Table) -> str:
    def text(words: str) -> str:
        return printable(words).translate(_MARKDOWN)

    lines = [
        [text(_heading(column)) for column in table.columns],
        ["---:" if column.numeric else ":---" for column in table.columns],
        *([_styled(cell, text, "**{}**") for cell in row] for row in table.rows),
    ]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"**{text(table.title)}.** {text(_caption(table))}".rstrip() + f"\n\n{grid}\n"


def as_latex(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"    {' & '.join(cells)} \\\\"

    head = [line([_latex(column.title) for column in table.columns])]
    groups = groups_of(table)
    if groups:
        spans = [rf"\multicolumn{{{b - a}}}{{c}}{{{_latex(group)}}}" for group, a, b in groups]
        rules = (rf"\cmidrule(lr){{{a + 1}-{b}}}" for group, a, b in groups if group)
        head = [line(spans), f"    {' '.join(rules)}", *head]
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    lines = (
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"  \centering\small\setlength{\tabcolsep}{4pt}",
        rf"  \caption{{{_latex(f'{table.title}. {_caption(table)}'.strip())}}}",
        rf"  \begin{{tabular}}{{{alignment}}}",
        r"    \toprule",
        *head,
        r"    \midrule",
        *(line([_styled(cell, _latex, r"\textbf{{{}}}") for cell in row]) for row in table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    )
    return "\n".join(lines) + "\n"


def as_html(table: Table) -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        kinds = (' class="number"' * column.numeric for column in table.columns)
        cells = (f"<{tag}{kind}>{text}</{tag}>" for kind, text in zip(kinds, texts, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    head = line("th", [html_text(column.title) for column in table.columns])
    groups = groups_of(table)
    if groups:
        spans = (f'<th colspan="{b - a}" class="group">{html_text(g)}</th>' for g, a, b in groups)
        head = f"<tr>{''.join(spans)}</tr>{head}"
    rows = ([_styled(cell, html_text, "<strong>{}</strong>") for cell in row] for row in table.rows)
    body = "\n".join(line("td", row) for row in rows)
    return f"<table><thead>{head}</thead><tbody>\n{body}</tbody></table>"


def html_text(text: str) -> str:
    return html.escape(printable(text))


def as_workbook(tables: Sequence[Table]) -> bytes:
    """A sheet for each table. Its cells have types, so text needs no apostrophe."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for table in tables:
        sheet = book.create_sheet(table.key)
        sheet.freeze_panes = "A2"
        for number, row in enumerate(_values(table), 1):
            for place, value in enumerate(row, 1):
                if value != "":
                    cell = sheet.cell(number, place, value)
                    cell.data_type = "s" if isinstance(value, str) else "n"
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def encode_table(table: Table, suffix: str) -> bytes:
    if suffix == ".xlsx":
        return as_workbook([table])
    if suffix == ".csv":
        text = as_csv(table)
        # Without the mark, Excel reads the file in the system's code page.
        return text.encode("utf-8" if text.isascii() else "utf-8-sig")
    return {".md": as_markdown, ".tex": as_latex}[suffix](table).encode()


def _caption(table: Table) -> str:
    return f"{table.caption} Warning: {table.warning}".strip() if table.warning else table.caption


def _heading(column: Column) -> str:
    return f"{column.group} {column.title}".strip()


def _values(table: Table) -> Iterator[list[str | float]]:
    def value(cell: Cell, column: Column) -> str | float:
        if cell.value is not None:
            # Twelve digits drop the noise of binary fractions, and nothing else.
            number = float(f"{cell.value:.12g}")
            return int(number) if number.is_integer() and abs(number) < 1e15 else number
        return "" if column.numeric and cell.text in _NO_NUMBER else printable(cell.text)

    def values(cell: Cell, column: Column) -> list[str | float]:
        if not column.intervals:
            return [value(cell, column)]
        return [value(Cell("", end), column) for end in cell.ends or (None, None)]

    def headings(column: Column) -> list[str]:
        heading = printable(_heading(column))
        return [f"{heading} low", f"{heading} high"] if column.intervals else [heading]

    # In a last column, since a line above or below would break the programs that read the file.
    title, warning = (["Warning"], [printable(table.warning)]) if table.warning else ([], [])
    yield [*chain(*map(headings, table.columns)), *title]
    for row in table.rows:
        yield [*chain(*map(values, row, table.columns)), *warning]


def _styled(cell: Cell, escape: Callable[[str], str], bold: str) -> str:
    return bold.format(escape(cell.text)) if cell.strong and cell.text else escape(cell.text)


def _latex(text: str) -> str:
    escaped = re.sub(r"([-',])(?=\1)", r"\1{}", printable(text).translate(_LATEX))
    return _LONE_GREEK.sub(lambda found: f"$\\{_GREEK[found[0]]}$", escaped)
