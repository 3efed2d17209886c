import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QColor, QImage
from PyQt6.QtWidgets import QComboBox, QToolButton

from rnca_gui.paths import MANUAL
from rnca_gui.ui.teaching import manual


@pytest.fixture
def open_manual(window):
    def opened():
        (action,) = [each for each in window.findChildren(QAction) if each.text() == "&Manual"]
        action.trigger()
        pages = window.findChild(manual.Pages)
        return pages, pages.window().findChild(QComboBox)

    return opened


def test_every_page_can_be_chosen(open_manual, qtbot):
    pages, contents = open_manual()
    assert pages.source().fileName() == "start.md"
    assert not pages.window().isModal()
    seen = set()
    for _ in range(contents.count()):
        assert pages.toPlainText().startswith(contents.currentText().replace("`", ""))
        seen.add(pages.source())
        qtbot.keyClick(contents, Qt.Key.Key_Down)
    assert len(seen) == len(list(MANUAL.rglob("*.md")))


def test_a_link_leads_to_its_heading_and_back(open_manual, qtbot, tmp_path, monkeypatch):
    (tmp_path / "more").mkdir()
    (tmp_path / "start.md").write_text("# One\n\n[go](more/two.md#2-choose-λ)", "utf-8")
    filler = "words\n\n" * 200
    two = f"# Two\n\n{filler}## 2. Choose `λ`\n\n![](../wide.png)\n\n{filler}"
    (tmp_path / "more" / "two.md").write_text(two, "utf-8")
    wide = QImage(3000, 600, QImage.Format.Format_RGB32)
    wide.fill(QColor("red"))
    wide.save(str(tmp_path / "wide.png"))
    monkeypatch.setattr(manual, "MANUAL", tmp_path)
    monkeypatch.setattr(manual, "FIRST_PAGE", tmp_path / "start.md")
    pages, contents = open_manual()

    link = pages.document().find("g")
    qtbot.mouseClick(
        pages.viewport(), Qt.MouseButton.LeftButton, pos=pages.cursorRect(link).center()
    )
    assert contents.currentText() == "Two"
    assert 0 <= pages.cursorRect(pages.document().find("Choose")).top() < 40
    assert pages.viewport().grab().toImage().pixelColor(100, 100) == QColor("red")
    assert pages.horizontalScrollBar().maximum() == 0

    qtbot.mouseClick(pages.window().findChild(QToolButton), Qt.MouseButton.LeftButton)
    assert (contents.currentText(), pages.toPlainText().split()) == ("One", ["One", "go"])
