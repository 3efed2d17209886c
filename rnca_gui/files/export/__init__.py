"""Results as files: figures, tables, coordinates, the learned metric, animations and a report."""
