"""The mathematics: arrays in, arrays out, as scikit-learn estimators."""
