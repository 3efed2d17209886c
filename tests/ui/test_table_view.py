import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest

from rnca_gui.render.table import Cell, Column, Table
from rnca_gui.ui.widgets.table_view import TableView


def test_a_table_can_give_way_to_an_empty_one(qtbot):
    view = TableView("test")
    qtbot.addWidget(view)
    view.resize(200, 80)
    view.show()
    columns = (Column("Name", numeric=False), Column("Mean", "Group"))
    view.set_table(Table("full", "", columns, ((Cell("a"), Cell("1")),) * 20))
    qtbot.waitUntil(view.verticalScrollBar().isVisible)
    view.set_table(Table("empty", "", (), ()))
    assert view.model().columnCount() == 0


def scores(*values):
    names = ("s10", "s2", "S1", "s3")
    cells = [Cell("–", faint=True) if v is None else Cell(f"{v:,}", v) for v in values]
    rows = (*((Cell(n), c) for n, c in zip(names, cells, strict=True)), (Cell("All"), Cell("0", 0)))
    return Table("scores", "", (Column("Name", numeric=False), Column("Score")), rows, totals=1)


@pytest.fixture
def view(qtbot):
    view = TableView("test")
    qtbot.addWidget(view)
    view.resize(300, 200)
    view.show()
    view.set_table(scores(9, 1000, None, 20))
    return view


def names(view):
    return [view.model().index(row, 0).data() for row in range(view.model().rowCount())]


def click_heading(view, column):
    header = view.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(column) + 20, 8)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_a_heading_sorts_up_then_down_then_not_at_all(view):
    click_heading(view, 1)
    assert names(view) == ["s10", "s3", "s2", "S1", "All"]
    click_heading(view, 1)
    assert names(view) == ["s2", "s3", "s10", "S1", "All"]
    click_heading(view, 1)
    assert names(view) == ["s10", "s2", "S1", "s3", "All"]
    click_heading(view, 0)
    assert names(view) == ["S1", "s2", "s3", "s10", "All"]


def test_a_double_click_on_a_heading_counts_as_two(view):
    header = view.horizontalHeader()
    place = header.viewport().mapTo(view, QPoint(header.sectionViewportPosition(1) + 20, 8))
    QTest.mouseDClick(view.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    assert names(view) == ["s2", "s3", "s10", "S1", "All"]


def test_a_double_click_beside_the_headings_sorts_nothing(view):
    view.setColumnWidth(1, 20)
    QTest.mouseDClick(view.windowHandle(), Qt.MouseButton.LeftButton, pos=QPoint(280, 8))
    assert view.order == list(range(5))


def test_the_order_and_the_current_cell_survive_new_numbers(view):
    view.setCurrentIndex(view.model().index(1, 1))
    QTest.keyClick(view, Qt.Key.Key_S)
    view.set_table(scores(9, 1, 5, 20))
    assert names(view) == ["s2", "S1", "s10", "s3", "All"]
    chosen = []
    view.cell_chosen.connect(lambda *cell: chosen.append(cell))
    QTest.keyClick(view, Qt.Key.Key_Return)
    assert chosen == [(1, 1)]
    view.set_table(Table("empty", "", (), ()))
    view.set_table(scores(4, 3, 2, 1))
    assert names(view) == ["s3", "S1", "s2", "s10", "All"]


def test_text_that_begins_with_a_number_sorts_by_it(view):
    texts = ("1,200 (3)", "-2.5 to 1.0", "90 (12)", "-10.0 to 4.0")
    view.set_table(Table("t", "", (Column("Count"),), tuple((Cell(text),) for text in texts)))
    click_heading(view, 0)
    assert names(view) == ["-10.0 to 4.0", "-2.5 to 1.0", "90 (12)", "1,200 (3)"]


def test_a_very_long_name_leaves_the_numbers_in_sight(view):
    view.resize(190, 100)
    columns = (Column("Class", numeric=False), Column("Training"), Column("Test"))
    view.set_table(Table("t", "", columns, ((Cell("long " * 40), Cell("120"), Cell("80")),)))
    assert view.horizontalHeader().length() <= view.viewport().width()
