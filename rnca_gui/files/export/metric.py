"""The learned matrix, with all that is needed to apply it."""

from rnca_gui.studies.faces.snapshot import FacesSnapshot


def metric_file(snapshot: FacesSnapshot) -> bytes:
    """RNCA at the current λ, as an .npz file."""
    from rnca_gui.files.metric import Metric, metric_bytes

    return metric_bytes(Metric.from_snapshot(snapshot))
