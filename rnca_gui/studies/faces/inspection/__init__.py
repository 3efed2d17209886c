"""Read-only queries on a result, for the inspection tools."""
