"""Benchmarks: the errors of kNN, RkNN and an SVM on whole tables, filling in as they are scored."""

from functools import partial

from rnca_gui.data.pairing import ClassMap
from rnca_gui.data.source import Alignment, Source
from rnca_gui.learners.registry import method_info
from rnca_gui.methods.rknn import MAX_SAMPLES
from rnca_gui.output.panels import PANELS
from rnca_gui.settings import settings_of
from rnca_gui.studies.benchmarks.panels import tables as output
from rnca_gui.studies.benchmarks.panels.bars import bar_chart
from rnca_gui.studies.benchmarks.snapshot import BenchmarksSnapshot, UnusableTable, method_title
from rnca_gui.studies.benchmarks.spec import BenchmarksSpec
from rnca_gui.ui.benchmarks.bars import Bars
from rnca_gui.ui.benchmarks.table_list import TableList
from rnca_gui.ui.plots.legend import Legend, LegendEntry
from rnca_gui.ui.shell.choosing import choose_data, import_data
from rnca_gui.ui.shell.listed_panel import ListedPanel, picture_panel
from rnca_gui.ui.shell.workspace import Workspace
from rnca_gui.ui.widgets.banner import Offers
from rnca_gui.ui.widgets.layouts import column
from rnca_gui.ui.widgets.splitter import Splitter
from rnca_gui.ui.widgets.text import ElidedLabel, label

SUBSAMPLES = (500, MAX_SAMPLES)


class BenchmarksWorkspace(Workspace[BenchmarksSpec, BenchmarksSnapshot]):
    def __init__(self) -> None:
        super().__init__("benchmarks", BenchmarksSpec())
        self.table_list = TableList(settings_of(BenchmarksSpec)["tables"])
        self.controls["tables"] = self.table_list
        self.table_list.edited.connect(self._set_tables)
        self.table_list.browse.connect(self._browse)
        self.side.add("Tables", "tables", self.table_list)
        self.add_settings()

        self.test_bars, self.train_bars = Bars("Test error"), Bars("Training error")
        self.legends = (Legend(), Legend())
        self.verdict = label(wrap=True)
        self.working = ElidedLabel(role="muted")
        self.transport.middle.addWidget(self.working, 1)
        counting = label(output.TRAINING_ERROR, "small", wrap=True)
        charts = self.legends[0].beneath(self.test_bars), self.legends[1].beneath(self.train_bars)
        test = picture_panel(PANELS["benchmarks"]["test_errors"], charts[0])
        train = picture_panel(PANELS["benchmarks"]["train_errors"], charts[1])
        # Side by side, the two tables would not fit a projector once a method is added.
        self.numbers = ListedPanel("benchmarks", "tables", self.change)
        self.numbers.layouts["errors"].addLayout(column(self.verdict, counting, spacing=4))
        self.numbers.tabs.currentChanged.connect(self.redraw)
        self._was_listed = False
        bars = Splitter("benchmarks_bars", (test, 1), (train, 1))
        body = Splitter("benchmarks", (bars, 4), (self.numbers, 3), vertical=True)
        self.set_body(body, usual=("test_errors",))
        self.settled.connect(self._at_rest)

    def draw(self, snapshot: BenchmarksSnapshot) -> None:
        self._hint(snapshot.hint)
        self.test_bars.set_chart(bar_chart(snapshot, "test"))
        self.train_bars.set_chart(bar_chart(snapshot, "train"))
        keys = [
            LegendEntry(method_title(m), method_info(m).colour, "square")
            for m in snapshot.spec.methods
        ]
        for legend in self.legends:
            legend.set_entries(keys)
        self.numbers.draw(
            snapshot, self.view(), {"errors": output.protocol(snapshot), "splits": None}
        )
        self.verdict.setText(output.verdict(snapshot))
        self.verdict.setVisible(bool(self.verdict.text()))
        self._show_count(snapshot.working if self.runner.status.busy else "")

    def open_data(self, source: Source) -> None:
        import_data(self, source, "table", self._add, alignment=self.spec.alignment)

    def reread(self) -> None:
        # A table that joins the list is read in any case, and the others keep their scores.
        if self._was_listed:
            super().reread()

    def offers_for(self, error: Exception) -> Offers:
        if not isinstance(error, UnusableTable):
            return super().offers_for(error)
        offers = {
            f"Train on {rows:,} rows": partial(self.change, subsample=rows)
            for rows in (SUBSAMPLES if error.too_large else ())
        }
        others = tuple(source for source in self.spec.tables if source != error.source)
        return {**offers, "Remove it": partial(self._set_tables, others)}

    def _set_tables(self, tables: tuple[Source, ...]) -> None:
        self.set_spec(self.spec.replace(tables=tables))

    def _add(self, source: Source, alignment: Alignment, _: ClassMap) -> None:
        self._was_listed = source in self.spec.tables
        tables = tuple(dict.fromkeys((*self.spec.tables, source)))
        self.set_spec(self.spec.replace(tables=tables, alignment=alignment))

    def _browse(self, folder: bool) -> None:
        if source := choose_data(self, folder=folder):
            self.open_data(source)

    def _at_rest(self) -> None:
        self._show_count("")
        if self.snapshot is None:
            failed = self.runner.status.error is not None
            advice = "See the message above." if failed else "Press play to begin."
            self._hint(f"Nothing is scored yet. {advice}")

    def _show_count(self, working: str) -> None:
        if self.snapshot is not None:
            count = f"{len(self.snapshot.scores):,} of {self.snapshot.expected:,} results"
            words = f"{count}  ·  {working}" if working else count
            self.working.setText(words if self.snapshot.tables else "")

    def _hint(self, text: str) -> None:
        for panel in self.panels().values():
            panel.set_hint(text)
