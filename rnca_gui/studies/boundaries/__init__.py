"""The Boundaries study: classifiers on a plane, with the lines that they draw."""
