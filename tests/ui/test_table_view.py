from rnca_gui.output.table import Cell, Column, Table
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
