"""Opens any data. This first version reads labels.csv folders, .npz and clean CSV."""

import csv
import hashlib

import numpy as np

from rnca_gui.data import features, labels as names
from rnca_gui.data.dataset import Dataset, Progress
from rnca_gui.data.samples import resolve, title_of
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError


def load(source: Source, alignment: Alignment = Alignment(), progress: Progress | None = None) -> Dataset:
    from PIL import Image
    from rnca_gui.data.align import align

    path = resolve(source)
    if not path.exists():
        raise UserError(f"There is no file or folder {path}.")
    shape, feature_names, columns, used = None, (), {}, {}
    if path.suffix == ".npz":
        arrays = dict(np.load(path))
        images = arrays.pop("images")
        values, shape = images.reshape(len(images), -1), images.shape[1:]
        labels = {k: names.labels_of(v.astype(str).tolist()) for k, v in arrays.items()}
        rows = [str(i + 1) for i in range(len(values))]
    else:
        head, *body = csv.reader((path / "labels.csv" if path.is_dir() else path).read_text().splitlines())
        cells = dict(zip(head, zip(*body)))
        if path.is_dir():
            rows = cells.pop("file")
            eyes = np.array([cells.pop(k) for k in head[-4:]], float).T.tolist()
            values = np.array([align(Image.open(path / f).convert("L"), e, alignment) for f, e in zip(rows, eyes)])
            shape = (alignment.size, alignment.size)
            labels = {k: names.labels_of(v) for k, v in cells.items()}
        else:
            rows = [str(i + 1) for i in range(len(body))]
            for k, v in cells.items():
                try:
                    columns[k] = np.array([c or "nan" for c in v], float)
                except ValueError:
                    columns[k] = names.labels_of(v)
            label = names.require_name(source.label or head[-1], head, "label")
            labels = {label: names.as_labels(columns[label])}
            used = {k: v for k, v in columns.items() if k != label}
            values, feature_names = features.encode(list(used.values()), list(used.values())), features.feature_names(used)
    subject = names.choose_subject(source, labels)
    return Dataset(title_of(source), values, shape, feature_names, tuple(rows), labels,
        names.choose_label(source, labels, subject), subject, hashlib.sha256(values.tobytes()).hexdigest(),
        columns=columns, feature_columns=tuple(used))
