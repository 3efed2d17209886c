"""The RkNN paper's comparison of classifiers on random splits of tables."""
