"""Polars reads the regular blocks of a large table. The result must be that of Python's csv."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnca_gui.data.loading import load_unmended
from rnca_gui.data.readers import delimited
from rnca_gui.data.source import Source
from rnca_gui.errors import UserError

HEAD = ["count", "size", "city", "code", "class"]
_random = np.random.default_rng(0)
ROWS = [
    [
        str(row % 17),
        f"{_random.normal():.5f}",
        ["Oslo", "Bern"][row % 2],
        f"0{row % 3}",
        "ab"[row % 2],
    ]
    for row in range(260)
]
CELLS = [
    "",
    "NA",
    "?",
    "1e3",
    " 7 ",
    "7.5",
    "word",
    '"a,b"',
    "'Oslo'",
    '5" x',
    '"two\nlines"',
    "inf",
]
LINES = [
    "",
    "{0}{0}{0}{0}",
    "1{0}2",
    "{0}".join(HEAD),
    "1{0}2{0}3{0}4{0}5{0}6",
    "Total{0}9{0}{0}{0}",
]


def facts(path):
    try:
        data = load_unmended(Source(str(path)))
    except UserError as error:
        return str(error)
    return data.checksum, data.skipped, sorted(data.notes), data.understood


@settings(max_examples=120)
@given(
    sign=st.sampled_from([",", ";", "\t", " ", ", "]),
    end=st.sampled_from(["\n", "\r\n", "\r\r\n"]),
    cells=st.lists(
        st.tuples(st.integers(90, 259), st.integers(0, 4), st.sampled_from(CELLS)), max_size=2
    ),
    lines=st.lists(st.tuples(st.integers(90, 260), st.sampled_from(LINES)), max_size=2),
)
def test_blocks_give_what_the_whole_file_gives(tmp_path_factory, sign, end, cells, lines):
    rows = [list(row) for row in ROWS]
    for row, column, text in cells:
        rows[row][column] = text
    text = [sign.join(row) for row in rows]
    for place, line in lines:
        text.insert(place, line.format(sign))
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    path.write_bytes(end.join([sign.join(HEAD), *text, ""]).encode())
    whole = facts(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_FIRST_BLOCK", (1, 80))
        patch.setattr(delimited, "_BLOCK", (1, 40))
        assert facts(path) == whole


def test_a_large_table_has_the_numbers_that_were_written(tmp_path, monkeypatch):
    values = np.random.default_rng(1).normal(size=(9000, 4))
    lines = (",".join([*map(repr, row), "ab"[row[0] > 0]]) for row in values.tolist())
    (tmp_path / "a.csv").write_text("\n".join(["w,x,y,z,class", *lines]))
    parsed, rows = [], delimited._rows
    monkeypatch.setattr(delimited, "_rows", lambda text, *a: parsed.append(text) or rows(text, *a))
    data = load_unmended(Source(str(tmp_path / "a.csv")))
    np.testing.assert_array_equal(data.values, values)
    assert (data.names[-1], data.labels["class"].text(8999)) == (
        "row 9000",
        "ab"[int(values[-1, 0] > 0)],
    )
    assert not any(repr(values[4500, 0].item()) in text for text in parsed)
