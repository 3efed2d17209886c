import re
import sys
from html.parser import HTMLParser

import pytest

from rnca_gui.files.export.handout import handout_file
from rnca_gui.files.lesson.reading import read_lesson
from rnca_gui.studies.boundaries.spec import BoundariesSpec
from rnca_gui.studies.boundaries.study import BoundariesStudy

LESSON = """
title = "<script>Mine"
workspace = "boundaries"

[[step]]
title = "age<30"
settings = { size = 24, n_neighbors = 1, method = ["never_imported:Method"] }
panels = ["map_knn", "errors"]
cover = ["errors"]
text = '<img src=x> With $k$ = {n_neighbors}, it is **{knn.test}**.'
question = "More voters?"
answer_settings = { n_neighbors = 9 }
answer = "The secret is {n_neighbors}."
choices = { "Stays" = "knn.train == 0", "<i>Rises" = "knn.train > 0" }
claims = { "It beats Bayes" = "knn.test < bayes.test" }
goal = "Raise λ, at k = {n_neighbors}."
goal_test = "lam > 0.001"
goal_settings = { lam = 0.01 }
goal_answer = "Done at {lam}."

[[step]]
title = "Faces"
workspace = "faces"
settings = { size = 6, train_share = 0.3, lams = [1] }
panels = ["filter", "class_means", "test_scatter"]
"""


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.source, self.tags, self.text = content.decode(), [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    (path := tmp_path_factory.mktemp("handout") / "a.toml").write_text(LESSON, "utf-8")
    return [Page(handout_file(read_lesson(path), answers)) for answers in (False, True)]


def test_it_has_its_pictures_and_numbers_and_loads_nothing(pages):
    run = BoundariesStudy().compute(BoundariesSpec(size=24, n_neighbors=1))
    error = f"{100 * run.fits['knn'].test_error:.1f}".removesuffix(".0")
    for page, pictures in zip(pages, (4, 5), strict=True):
        assert f"<img src=x> With  = 1, it is {error}\N{NO-BREAK SPACE}%." in page.text
        assert "<script>Mine" in page.text and "age<30" in page.text and "<i>Rises" in page.text
        assert [each["src"][:11] for each in page.all("img")] == ["data:image/"] * pictures
        assert page.all("svg")[0]["aria-label"] == "k"
        assert not page.all("script")
        assert "never_imported" in page.text and "never_imported" not in sys.modules


def test_only_one_has_the_answers(pages):
    plain, solved = pages
    for words in ("The secret is 9.", "at k = 9.", "Done at 0.01.", "It beats Bayes"):
        assert words in solved.text and words not in plain.text
    assert (len(plain.all("table")), len(solved.all("table"))) == (0, 1)
    marked = [re.findall(r'<li class="right">(.*?)</li>', page.source) for page in pages]
    assert marked == [[], ["&lt;i&gt;Rises"]]


def test_covered_test_results_include_the_curves_on_request(tmp_path):
    (path := tmp_path / "a.toml").write_text("""
        title = "Mine"
        [[step]]
        title = "One"
        settings = { size = 6, train_share = 0.3, lams = [1], by_step = true }
        panels = ["class_means", "by_step"]
        cover = ["test_results"]
        question = "And?"
    """)
    pictures = Page(handout_file(read_lesson(path), False)).all("img")
    assert [each["alt"] for each in pictures] == ["Class means"]
