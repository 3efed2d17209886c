import csv
import html
import io
import re

import openpyxl
import pytest

from rnca_gui.render import text as tables
from rnca_gui.render.table import Cell, Column, Table, percent_cell

COLUMNS = (Column("Class", numeric=False), Column("%", "Test"), Column("n", "Test"))


def table_of(*names):
    rows = tuple(
        (Cell(n), percent_cell(1 / 3, strong=True), percent_cell(float("nan"))) for n in names
    )
    return Table("errors", "Errors", COLUMNS, rows, "At λ = 9.")


def test_csv_has_unrounded_numbers_and_empty_gaps():
    assert tables.as_csv(table_of("a,b")) == 'Class,Test %,Test n\n"a,b",33.3333333333,\n'


@pytest.mark.parametrize(
    ("name", "cell"),
    [("=1+1", "'=1+1"), ("@x", "'@x"), ("-2+3", "'-2+3"), ("\t=A1", "' =A1"), ("-1", "-1"),
     ("<b>x", "<b>x"), ("50%_&", "50%_&")],
)  # fmt: skip
def test_csv_holds_nothing_that_a_spreadsheet_would_run(name, cell):
    assert list(csv.reader(io.StringIO(tables.as_csv(table_of(name)))))[1][0] == cell


def test_only_csv_that_needs_it_has_a_byte_order_mark():
    assert tables.encode_table(table_of("кот"), ".csv").startswith(b"\xef\xbb\xbfClass")
    assert tables.encode_table(table_of("cat"), ".csv").startswith(b"Class")


def test_a_workbook_keeps_text_exactly(awkward_names):
    names = (*awkward_names, "007", "#N/A")
    sheet = openpyxl.load_workbook(io.BytesIO(tables.as_workbook([table_of(*names)])))["errors"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(n, "s") for n in names]
    assert sheet["B2"].value == pytest.approx(100 / 3)


@pytest.mark.parametrize(
    ("name", "latex"),
    [("<b>x", r"\textless{}b\textgreater{}x"), ("a$_$b", r"a\$\_\$b"), ("50%_&", r"50\%\_\&"),
     ("=1+1", "=1+1"), (r"\input{x}", r"\textbackslash{}input\{x\}"), ("[1]", "{[}1{]}"),
     ("a--b", "a-{}-b"), ("λ = 9", r"$\lambda$ = 9"), ("γάλα", "γάλα")],
)  # fmt: skip
def test_latex_escapes(name, latex):
    assert rf"    {latex} & \textbf{{33.3}} &" in tables.as_latex(table_of(name))


def test_latex_spans_a_group_of_columns():
    assert r"\multicolumn{2}{c}{Test} \\" + "\n    \\cmidrule(lr){2-3}" in tables.as_latex(
        table_of()
    )


def test_markdown_reads_back_as_the_same_text(awkward_names):
    from markdown_it import MarkdownIt

    names = (*awkward_names, "a|b", "*x*", "[a](b)", "&amp;", "`c`", "a\\")
    page = MarkdownIt().enable("table").render(tables.as_markdown(table_of(*names)))
    cells = re.findall(r'<td style="text-align:left">(.*?)</td>', page)
    assert cells == [html.escape(name) for name in names]


def test_unprintable_characters_are_replaced():
    table, clean = table_of("a\x00b\udcff\nc"), "a\ufffdb\ufffd c"
    assert clean in tables.encode_table(table, ".csv").decode()
    book = openpyxl.load_workbook(io.BytesIO(tables.encode_table(table, ".xlsx")))
    assert book["errors"]["A2"].value == clean


@pytest.mark.parametrize("write", [tables.as_csv, tables.as_markdown, tables.as_latex])
def test_an_unfinished_table_says_so(write):
    assert "unfinished" in write(tables.marked_unfinished(table_of("a")))
