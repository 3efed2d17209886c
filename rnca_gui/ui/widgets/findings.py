"""The audit's findings, each with its mend as a button."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QWidget

from rnca_gui.data.audit.finding import Finding
from rnca_gui.ui.widgets.buttons import button
from rnca_gui.ui.widgets.layouts import column, holder, row
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import label, tip

MOST_SHOWN = 3


class Findings(QFrame):
    """It cannot be dismissed, and is hidden when there are none."""

    # The Mend whose button was pressed.
    mended = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("findings")
        self.setAccessibleName("Warnings about the data")
        self.findings: tuple[Finding, ...] = ()
        self._lines: list[QWidget] = []
        self._layout = column(spacing=4)
        self._layout.setContentsMargins(10, 5, 6, 5)
        self.setLayout(self._layout)
        self.hide()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        if tuple(findings) == self.findings:
            return
        self.findings = tuple(findings)
        for line in self._lines:
            line.hide()
            line.deleteLater()
        self._lines = [self._line(each) for each in findings[:MOST_SHOWN]]
        if rest := findings[MOST_SHOWN:]:
            self._lines.append(label(f"{len(rest)} more: point here to read them.", "small"))
            self._lines[-1].setToolTip(tip("\n\n".join(each.text for each in rest)))
        for line in self._lines:
            self._layout.addWidget(line)
        self.setVisible(bool(findings))

    def _line(self, finding: Finding) -> QWidget:
        text = label(finding.text, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        line = row((text, 1))
        if (mend := finding.mend) is not None:
            title, help_text = mend.title.replace("&", "&&"), f"In a terminal: {mend.flags}"
            line.addWidget(button(title, help_text, partial(self.mended.emit, mend)))
        return holder(line)
