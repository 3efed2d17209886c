import numpy as np


def predicted(found):
    return [row["predicted"] for row in found["predictions"]]


def places(found):
    return np.array([row["coordinates"] for row in found["predictions"]])


def names(found):
    return [row["name"] for row in found["predictions"]]


def kinds(found):
    return [warning["kind"] for warning in found["warnings"]]


def shown_classes(snapshot):
    return [snapshot.task.classes[code] for code in snapshot.rnca.scores.test.predicted]


def assert_as_in_the_window(found, snapshot, by_name=True):
    """`found` is of the whole data set that the test samples come from."""
    test, fit = snapshot.task.test, snapshot.rnca
    rows = [names(found).index(test.dataset.names[r]) for r in test.rows] if by_name else test.rows
    assert len(set(shown_classes(snapshot))) > 1
    assert [predicted(found)[row] for row in rows] == shown_classes(snapshot)
    spread = np.ptp(fit.projection.test)
    np.testing.assert_allclose(places(found)[rows], fit.projection.test, atol=1e-4 * spread)
