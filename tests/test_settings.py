import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnca_gui.errors import UserError
from rnca_gui.settings.text import format_number, format_value, parse_number, parse_value
from rnca_gui.studies.faces.spec import FacesSpec


@pytest.mark.parametrize(
    ("text", "number"),
    [("9", 9), (" 0,5 ", 0.5), ("1/3", 1 / 3), ("3^-2", 3**-2), ("1e-3", 0.001), ("−2", -2)],
)
def test_numbers_are_read_as_people_type_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("text", ["", "nine", "1/0", "nan", "inf", "9^9999", "1/2/3", "-8^0.5"])
def test_what_is_no_number_is_refused_by_name(text):
    with pytest.raises(UserError, match="not a number"):
        parse_number(text)


@pytest.mark.parametrize(
    ("number", "text"), [(1 / 3, "1/3"), (243.0, "243"), (1e-5, "1e-5"), (2187, "2187"), (0, "0")]
)
def test_numbers_are_shown_briefly(number, text):
    assert format_number(number) == text


@given(
    st.none() | st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1).map(tuple)
)
def test_a_shown_value_reads_back_exactly(value):
    assert parse_value(format_value(value), tuple[float, ...] | None) == value


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"lam": -1.0}, "λ must be at least 0"),
        ({"lam": math.nan}, "finite"),
        ({"n_components": 65}, "at most 64"),
        ({"start": "warm"}, "same, path"),
        ({"lams": ()}, "1 to 12"),
        ({"lams": (1.0, 0.0)}, "at least"),
        ({"left_eye": (30.0, 9.0)}, "left eye"),
    ],
)
def test_a_bad_setting_is_named(changes, words):
    with pytest.raises(UserError, match=words):
        FacesSpec(**changes)


def test_a_spec_survives_json():
    spec = FacesSpec(
        lam=None, lams=(1 / 3, 2.0), pins=(FacesSpec(seed=4),), class_map=(("M", "m"),)
    )
    assert FacesSpec.from_plain(spec.to_plain()) == spec


@pytest.mark.parametrize("plain", [{"lambda": 3}, {"seed": "x"}, {"seed": -1}, [], {"pins": [3]}])
def test_bad_json_is_refused(plain):
    with pytest.raises(UserError):
        FacesSpec.from_plain(plain)
