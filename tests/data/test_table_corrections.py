"""What is merged, dropped or taken for a missing value is reported, and can be switched off."""

import numpy as np
import pytest

from rnca_gui.data.dataset import MISSING
from rnca_gui.data.loading import load
from rnca_gui.data.pairing import match_classes
from rnca_gui.data.source import SAMPLES, Source, how_to_undo, resolve
from rnca_gui.errors import UserError
from tests.table_files import (
    MERGED,
    labelled,
    table,
)


def counts(data):
    return data.labels[data.default_label].counts()


def note_on(data, correction):
    [note] = [note for note in data.notes if note.endswith(how_to_undo(correction))]
    return note


@pytest.mark.parametrize(
    ("correction", "content", "named", "corrected", "as_written"),
    [
        ("spellings", labelled("Male", "male", "male ", "f"), ["'label'", "Male / male"],
         {"f": 1, "male": 3}, {"f": 1, "Male": 1, "male": 2}),
        ("spellings", labelled(*"MMmmFFff"), ["F / f", "M / m"],
         {"f": 4, "m": 4}, {"F": 2, "f": 2, "M": 2, "m": 2}),
        ("missing-words", labelled("EU", "NA", "AS", "?"), ["'label'", ": NA."],
         {"AS": 1, "EU": 1}, {"AS": 1, "EU": 1, "NA": 1}),
        ("extra-rows", "label,x\na,1.5\nb,2.5\nTotal,4\n", ["line 4: Total 4"],
         {"a": 1, "b": 1}, {"a": 1, "b": 1, "Total": 1}),
        ("extra-rows", "label;x\na;1,5\nb;2,5\nSumme;4\n", ["line 4: Summe 4"],
         {"a": 1, "b": 1}, {"a": 1, "b": 1, "Summe": 1}),
        ("extra-rows", "c,label\nu,a\nv,b\nc,label\nu,b\n", ["line 4: c label"],
         {"a": 1, "b": 2}, {"a": 1, "b": 2, "label": 1}),
        ("merged-cells", MERGED, ["'tree'"], {"ash": 2, "oak": 2}, {"ash": 1, "oak": 1}),
    ],
    ids=["spellings", "letters", "words", "total", "summe", "header", "merged"],
)  # fmt: skip
def test_a_correction_is_reported_and_can_be_switched_off(
    read, correction, content, named, corrected, as_written
):
    data = read(content)
    assert counts(data) == corrected
    assert all(words in note_on(data, correction) for words in named)
    data = read(content, without=(correction,))
    assert counts(data) == as_written
    assert not any("--without" in note for note in data.notes)


def test_words_among_numbers_share_one_note(read):
    text = "a,b,c,label\n1.5,NaN,?,x\nNA,2.5,,y\n2.5,1.5,3.5,x\n0.5,3.5,1.5,y\n"
    assert "'a', 'b', these were taken for missing values: NA, NaN." in note_on(
        read(text), "missing-words"
    )
    assert read(text, ignore=("a", "b")).notes == ()
    with pytest.raises(UserError, match="Line 3, column 'a': 'NA' is not a number"):
        read(text, without=("missing-words",))


@pytest.mark.parametrize(
    ("absent", "error"),
    [("#N/A", "#NAME?"), ("#NV", "#WERT!"), ("#N/D", "#¡DIV/0!"), ("#SAKNAS!", "#VÄRDEFEL!")],
)
def test_a_spreadsheets_errors_are_missing_values_in_other_languages_too(read, absent, error):
    data = read(f"a;b;label\n{absent};{error};x\n0,5;2,5;y\n2,5;1,5;x\n3,5;3,5;{absent}\n")
    assert data.feature_names == ("a", "b")
    assert counts(data) == {"x": 2, "y": 1}
    assert [absent in note for note in data.notes if "missing-words" in note] == [True, True]


def test_other_words_with_a_hash_are_classes(read):
    assert len(counts(read(labelled("#1", "#2", "#news", "#fff")))) == 4


def test_short_codes_that_differ_in_case_stay_apart(read):
    data = read(table("gene,label", ["AA", "Aa", "aa"] * 2, "AaAaBB"))
    assert data.feature_names == ("gene=AA", "gene=Aa", "gene=aa")
    np.testing.assert_array_equal(data.values, np.tile(np.eye(3), (2, 1)))
    assert counts(data) == {"A": 2, "a": 2, "B": 2}
    assert any("AA / Aa / aa" in note for note in data.notes)
    assert counts(read(labelled(*"AAAAAaBB"))) == {"A": 6, "B": 2}


def test_sodium_is_a_class_among_elements(read):
    assert counts(read(labelled("Ca", "K", "Na"))) == {"Ca": 1, "K": 1, "Na": 1}
    assert counts(read(labelled("Yes", "No", "Na"))) == {"No": 1, "Yes": 1}


def test_a_test_table_is_matched_exactly_first(read):
    train = read(table("gene,label", ["AA", "Aa", "aa"] * 2, "xyxyxy"))
    test = read(table("gene,label", ["aa", "AA"], "xy"), training=train)
    assert (test.values.tolist(), test.notes) == ([[0, 0, 1], [1, 0, 0]], ())
    ours = ("A", "a", "Male")
    assert match_classes(("a", "A", "MALE"), ours, ()).tolist() == [1, 0, 2]
    assert match_classes(("a", "A"), ours, (("a", "Male"),)).tolist() == [2, 0]
    assert match_classes(("A", "a"), ("A", "B"), ()).tolist() == [0, MISSING]


@pytest.mark.parametrize("name", [n for n in SAMPLES if resolve(Source(n)).suffix == ".csv"])
def test_the_sample_tables_need_no_correction(name):
    assert load(Source(name)).notes == ()
