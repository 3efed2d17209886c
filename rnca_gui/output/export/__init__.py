"""Results as files: figures, tables, coordinates, the learned metric, animations and a report."""

from rnca_gui.output.export.folder import check_folder, export_all

__all__ = ["check_folder", "export_all"]
