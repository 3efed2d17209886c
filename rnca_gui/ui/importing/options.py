"""The import choices. Only those that apply to the data are shown."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem

from rnca_gui.arrays import channels_of
from rnca_gui.data.dataset import ColumnError, Dataset
from rnca_gui.data.labels import find_name
from rnca_gui.data.source import (
    CORRECTIONS,
    NO_COLUMN,
    NO_FEATURES,
    Alignment,
    Source,
    holds_files,
    how_to_undo,
    resolve,
    title_of,
)
from rnca_gui.files.study.places import store_of
from rnca_gui.settings import settings_of, types_of
from rnca_gui.ui.widgets.controls import Choice, Control, WholeNumber, make_control
from rnca_gui.ui.widgets.data_files import choose_data_file
from rnca_gui.ui.widgets.side_panel import SidePanel
from rnca_gui.ui.widgets.signals import Signal
from rnca_gui.ui.widgets.text import describe, tip
from rnca_gui.ui.widgets.theme import scaled

_SECTIONS = {
    "Labels": ("label", "subject", "labels_from", "label_table", "poses"),
    "Test set": ("own_split", "group_copies"),
    "Images": (
        "features",
        "features_order",
        "eyes",
        "size",
        "colour",
        "left_eye",
        "right_eye",
        "pixels",
        "shape",
    ),
    "Table": ("sheet", "separator", "decimal", "header", "encoding"),
}
# Stands for the file dialog among the choices of a file. No path can be this.
_ANOTHER_FILE = "\0"
_FILE_TITLES = {
    "features": "Open a table or an array of features",
    "label_table": "Open a table of labels",
}
_NOT_TEXT = (".parquet", ".json", ".jsonl", ".npy", ".npz", ".mat")
_TEXT_TABLE = ("separator", "decimal", "header", "encoding")
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
    "mac-roman": "Mac Western",
    "utf-16-le": "UTF-16 with no mark",
}
# A list of more columns than this would be slow to build and of no use.
_MOST_COLUMNS = 2000


class Options(SidePanel):
    # New values, by the names of settings of Source or Alignment.
    edited = Signal(object)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._declared = {**settings_of(Source), **settings_of(Alignment)}
        kinds = {**types_of(Source), **types_of(Alignment)}
        self.controls: dict[str, Control] = {}
        for section, names in _SECTIONS.items():
            for name in names:
                declared = self._declared[name]
                listed = name in ("label", "subject", "sheet", "encoding", *_FILE_TITLES)
                control = Choice(declared) if listed else make_control(declared, kinds[name])
                control.edited.connect(partial(self._edit, name))
                control.refused.connect(self.refused)
                self.controls[name] = control
                title = "" if control.self_labelled else declared.label
                self.add(section, name, control, title, declared.help)
        self.features = QListWidget()
        describe(self.features, "Features", "Untick a column to ignore it. An id is no feature.")
        self.features.setFrameShape(QListWidget.Shape.NoFrame)
        self.features.setSpacing(1)
        self.features.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.features.itemChanged.connect(self._collect_ignored)
        self.add("Features", "ignore", self.features)
        self.corrections = {key: QCheckBox(words) for key, words in CORRECTIONS.items()}
        for key, box in self.corrections.items():
            describe(box, box.text(), f"Untick to read the data without this (--without {key}).")
            box.clicked.connect(self._collect_corrections)
            self.add("Corrections", key, box)
        self._source = Source()
        self._ignored: Collection[str] = ()
        # Columns that are no features because they are labels.
        self._labels: Collection[str] = ()
        self._applies: set[str] = set()
        self._columns: tuple[str, ...] = ()
        self._sheets: tuple[str, ...] = ()
        self._tables: tuple[str, ...] = ()
        self._label_tables: tuple[str, ...] = ()
        self._show_rows()

    def show_dataset(self, source: Source, alignment: Alignment, dataset: Dataset) -> None:
        is_table = dataset.pictures is None or dataset.columns.keys() & dataset.labels.keys()
        self._columns = tuple({**(dataset.columns if is_table else {}), **dataset.labels})
        self._labels = dataset.labels
        unused = (each for each in dataset.warnings if each.kind == "unused_table" and each.mend)
        self._label_tables = tuple(each.columns[0] for each in unused)
        self._sheets = dataset.sheets
        self._applies = {"label", "subject", *dataset.understood}
        self._applies |= {
            key for key in CORRECTIONS for n in dataset.notes if how_to_undo(key) in n
        }
        if dataset.own_split:
            self._applies.add("own_split")
        if "pixels" in dataset.understood or (
            dataset.pictures is None and len(dataset.columns) > 60
        ):
            self._applies |= {"pixels", "shape"}
        if dataset.pictures is not None:
            self._applies.add("features")
        if dataset.image_shape is not None:
            self._applies |= {"size", "group_copies"}
            if channels_of(dataset.image_shape) > 1 or not alignment.colour:
                self._applies.add("colour")
        if dataset.source.group_copies:
            self._applies.add("group_copies")
        if dataset.understood["format"] != "Images":
            self._applies.discard("labels_from")
        if store_of(source) is None:
            self._applies.add("label_table")
        else:
            # Samples from a study file or from Python are read already.
            self._applies -= {*_SECTIONS["Table"], *_FILE_TITLES, "labels_from", "features_order"}
            if dataset.understood["format"] != "Array":
                self._applies -= {"pixels", "shape"}
        if dataset.has_faces:
            self._applies |= {"left_eye", "right_eye"}
        found = {
            "label": dataset.default_label or "auto",
            "subject": dataset.subject_column or NO_COLUMN,
        }
        self._tables = dataset.feature_tables or self._tables
        self._show_values(
            source, alignment, {"features": NO_FEATURES} | {**dataset.understood} | found
        )
        for name in _SECTIONS["Test set"]:
            self.controls[name].set_value(getattr(dataset.source, name))
        size = self.controls["size"]
        if isinstance(size, WholeNumber):
            size.show_shape(dataset.image_shape)
        roles = {dataset.default_label, dataset.subject_column}
        if dataset.question is not None:
            roles |= set(dataset.candidates)
        if dataset.image_shape is not None:
            roles |= set(dataset.labels)
        offered = [name for name in dataset.columns if name not in roles]
        self._show_features(offered, [*{*offered} - {*dataset.feature_columns}])

    def show_failure(self, source: Source, alignment: Alignment, error: Exception | None) -> None:
        """Offer every choice that might mend it."""
        found = error if isinstance(error, ColumnError) else ColumnError("", ())
        columns, folder = found.columns, holds_files(source)
        self._columns = columns or self._columns
        self._applies |= {"label_table", "labels_from"} if folder else {"label_table"}
        if not source.path.lower().endswith(_NOT_TEXT):
            self._applies.update(_TEXT_TABLE)
        self._applies |= {"features_order"} if "--features-order" in str(error) else set()
        self._applies |= {"label", "subject"} if self._columns else set()
        self._applies |= {key for key in CORRECTIONS if how_to_undo(key) in str(error)}
        self._show_values(source, alignment, {})
        if columns and not folder:
            self._show_features(columns, found.ignored)

    def browse(self, name: str) -> None:
        """Asks for the file that this setting names."""
        path = choose_data_file(self, _FILE_TITLES[name], str(resolve(self._source).parent))
        if path:
            is_table = name == "label_table"
            self.edited.emit({name: self._source.table_name(Path(path)) if is_table else path})

    def _show_values(self, source: Source, alignment: Alignment, found: dict[str, str]) -> None:
        self._source = source
        changed = (n for n in settings_of(Source) if getattr(source, n) != getattr(Source(), n))
        self._applies |= {*changed, *source.without} - {"ignore"}
        for key, box in self.corrections.items():
            box.setChecked(source.corrects(key))
        half = _MOST_COLUMNS // 2
        columns = {name: name for name in (*self._columns[:half], *self._columns[-half:])}
        lists = {
            "label": columns,
            "subject": {NO_COLUMN: "None", **columns},
            "sheet": {name: name for name in self._sheets},
            "encoding": _ENCODINGS,
            "features": self._feature_choices(source),
            "label_table": self._table_choices(source),
        }
        for name, control in self.controls.items():
            value = getattr(source if hasattr(source, name) else alignment, name)
            if isinstance(control, Choice):
                automatic = None if name in lists else "auto"
                words: dict[str | None, str] = {automatic: "Automatic"}
                words.update((lists.get(name) or self._declared[name].choices or {}).items())
                if value == automatic and found.get(name, "auto") != "auto":
                    words[automatic] = f"{words.get(found[name], found[name])} (auto)"
                if value is not None and name not in _FILE_TITLES:
                    value = find_name(value, [key for key in words if key]) or value
                control.set_choices({**words, value: words.get(value, value)})
            control.set_value(value)
        self._show_rows()

    def _table_choices(self, source: Source) -> dict[str, str]:
        choices = {name: name for name in self._label_tables}
        if source.label_table is not None:
            choices[source.label_table] = Path(source.label_table).name
        return choices | {_ANOTHER_FILE: "Open a file…"}

    def _feature_choices(self, source: Source) -> dict[str, str]:
        choices = {NO_FEATURES: "None"}
        if self._tables or source.features == source.path:
            choices[source.path] = self._tables[0] if self._tables else "Its own"
        named = source.features_file
        if named is not None:
            choices[named.path] = title_of(named)
        return choices | {_ANOTHER_FILE: "Open a file…"}

    def _show_features(self, columns: Collection[str], ignored: Collection[str]) -> None:
        self._ignored = ignored
        listed = list(columns) if len(columns) <= _MOST_COLUMNS else []
        with QSignalBlocker(self.features):
            if listed != [item.text() for item in self._items()]:
                self.features.clear()
                self.features.addItems(listed)
            for item in self._items():
                used = item.text() not in ignored
                item.setToolTip(tip(item.text()))
                item.setCheckState(Qt.CheckState.Checked if used else Qt.CheckState.Unchecked)
        if listed:
            self._applies.add("ignore")
            rows = min(len(listed), 12) * (self.features.sizeHintForRow(0) + 2)
            self.features.setFixedHeight(rows + scaled(6))
        self._show_rows()

    def _items(self) -> list[QListWidgetItem]:
        items = map(self.features.item, range(self.features.count()))
        return [item for item in items if item is not None]

    def _collect_ignored(self) -> None:
        unticked = (item for item in self._items() if item.checkState() != Qt.CheckState.Checked)
        names = [item.text() for item in unticked]
        # An ignored column could no longer serve as a label.
        ignore = tuple(name for name in names if name not in self._labels)
        keep = tuple(sorted({*self._source.keep, *self._ignored}.difference(names)))
        self.edited.emit({"ignore": ignore, "keep": keep})

    def _collect_corrections(self) -> None:
        self._edit(
            "without", tuple(k for k, box in self.corrections.items() if not box.isChecked())
        )

    def _edit(self, name: str, value: object) -> None:
        if value == _ANOTHER_FILE:
            self.controls[name].set_value(getattr(self._source, name))
            self.browse(name)
        else:
            self.edited.emit({name: value})

    def _show_rows(self) -> None:
        for name in self.rows:
            self.set_row_visible(name, name in self._applies)
