"""The Boundaries study: classifiers in two dimensions, and their decision boundaries."""
