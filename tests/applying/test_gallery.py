import numpy as np
import pytest

from rnca_gui import load_metric
from rnca_gui.cli.main import main
from rnca_gui.data.source import Source
from rnca_gui.files.export.metrics import metric_of
from rnca_gui.studies.faces.threshold import equal_error_distance
from tests.applying.results import kinds, places, predicted

CENTRES = np.random.default_rng(0).normal(size=(60, 6))


def write(path, people, seed):
    who = np.repeat(people, 4)
    rows = CENTRES[who] + 0.15 * np.random.default_rng(seed).normal(size=(len(who), 6))
    lines = (",".join([*map(str, row), f"p{n}"]) for row, n in zip(rows, who, strict=True))
    path.write_text("\n".join(["a,b,c,d,e,f,person", *lines]))
    return path


@pytest.fixture
def train(export, tmp_path):
    def unseen(test_people=range(30, 40)):
        files = write(tmp_path / "a.csv", range(30), 1), write(tmp_path / "b.csv", test_people, 2)
        source, test = (Source(str(path), label="person") for path in files)
        return export(source, test=test, protocol="unseen", n_components=6, lam=1.0, lams=(1.0,))

    return unseen


def test_new_people_are_found_in_a_gallery_and_strangers_are_not(train, apply, tmp_path, capsys):
    metric = train()[1]
    known = write(tmp_path / "known.csv", range(40, 50), 3)
    new = write(tmp_path / "new.csv", range(40, 60), 4)
    found = apply(metric, new, "--gallery", known)
    expected = np.repeat([f"p{n}" if n < 50 else None for n in range(40, 60)], 4)
    wrong = np.array(predicted(found)) != expected
    assert max(wrong[:40].mean(), wrong[40:].mean()) < 0.2
    assert (found["score"]["error"], kinds(found)) == (pytest.approx(wrong.mean()), [])
    distances = np.linalg.norm(places(found)[:, None] - places(apply(metric, known)), axis=2)
    for row, own in zip(found["predictions"], distances, strict=True):
        assert [n["name"] for n in row["nearest"]] == [f"row {n + 1}" for n in own.argsort()[:3]]
        assert (row["predicted"] is None) == (own.min() > found["threshold"])
        assert row["probability"] is None
    assert main(["apply", str(metric), str(new), "--gallery", str(known)]) == 0
    assert "(no match)" in capsys.readouterr().out

    loaded = load_metric(metric).with_gallery(known)
    assert loaded.predict(new).tolist() == [name or "" for name in predicted(found)]
    np.testing.assert_allclose(loaded.nearest(new)[1], np.sort(distances)[:, :3], atol=1e-4)
    with pytest.raises(ValueError, match="no probabilities"):
        loaded.predict_proba(new)


def test_the_test_set_has_no_say_in_the_threshold(train):
    snapshot = train()[0]
    shown, final = metric_of(snapshot), metric_of(snapshot, final=True)
    assert shown.threshold == metric_of(train(range(45, 60))[0]).threshold
    assert (len(final.classes), len(final.train_names)) == (40, 160)
    spreads = [each.train_points.var(axis=0).sum() ** 0.5 for each in (shown, final)]
    assert shown.threshold / spreads[0] == pytest.approx(final.threshold / spreads[1], rel=1e-4)


def test_the_two_kinds_of_mistake_are_equally_common():
    assert equal_error_distance(np.array([1, 2, 3, 6.0]), np.array([4, 7, 8, 9.0])) == 5
    assert equal_error_distance(np.array([1, 2.0]), np.array([6, 7.0])) == 4


def test_another_metric_takes_no_gallery(export, refusal):
    metric = export(Source("sample:sonar"))[1]
    assert "no match threshold" in refusal(metric, "sonar", "--gallery", "sonar")
