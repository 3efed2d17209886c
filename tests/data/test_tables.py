import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from rnca_gui.data.loading import load
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.numbers import parse_number
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError

CLEAN = """height,change,city,sex
1.5,-3,Zürich,male
1.75,4,Oslo,female
,12,Oslo,male
1.25,-1,Zürich,female
2.0,0,Oslo,male
"""
VALUES = [[1.5, -3, 1], [1.75, 4, 0], [np.nan, 12, 0], [1.25, -1, 1], [2, 0, 0]]
HEAD, _, BODY = CLEAN.partition("\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF = """% note
@RELATION people
@attribute 'the height' numeric
@attribute change real
@attribute city {Oslo,'Zürich'}
@attribute sex {female,male}
@data
1.5,-3,'Zürich',male
{0 1.75, 1 4}
?, 12, Oslo, "male"
{0 1.25,1 -1,2 'Zürich'}
2,0,Oslo,male
"""


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["A cover page"])
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], *(line.split(",") for line in CLEAN.splitlines())]:
        sheet.append([None] + [float(c) if c[-1:].isdigit() else c or None for c in row])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "decimal commas, no header": EUROPEAN.partition("\n")[2],
    "separator line": "sep=;\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "runs of spaces": CLEAN.replace("\n,", "\n?,").replace(",", "   "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "dos end mark": CLEAN + "\x1a",
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Survey of 2024, part one\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "no header": BODY,
    "units": f"{HEAD}\nm,kg,,\n{BODY}",
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n,,,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "\n".join('"' + x.replace(",", '","') + '"' for x in CLEAN.splitlines()),
    "spellings": CLEAN.replace("Zürich,male", "Zu\u0308rich,MALE ").replace(
        "0,Oslo,male", "0,oslo,male."
    ),
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "minus signs": CLEAN.replace("-3", "(3)").replace("-1", "−1"),
    "trailing minus": CLEAN.replace("-3", "3-"),
    "full width": CLEAN.replace("12", "\uff11\uff12").replace("4,Oslo", "4,\uff2fslo"),
    "dashes for units": f"{HEAD}\n-,-,,\n{BODY}",
    "no-break spaces": CLEAN.replace("\n,", "\n?,").replace(",", " ").replace(" ", "\xa0", 5),
    "id with a gap": "".join(f"{i or ''},{x}\n" for i, x in enumerate(BODY.splitlines())),
    "total": CLEAN + "Total,12,,\n",
    "header twice": CLEAN + HEAD,
    "row names": HEAD + "\n" + "".join(f"{i},{x}\n" for i, x in enumerate(BODY.splitlines())),
    "id": f"ID,{HEAD}\n" + "".join(f"{90 - i},{x}\n" for i, x in enumerate(BODY.splitlines())),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "arff": ARFF,
    "xlsx": workbook(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_result(read, form):
    data = read(SAVED_AS[form])
    np.testing.assert_array_equal(data.values, VALUES)
    labels = data.labels[data.default_label]
    assert labels.codes.tolist() == [1, 0, 1, 0, 1]
    assert [name.lower().rstrip(".") for name in labels.classes] == ["female", "male"]
    assert data.feature_names[2].endswith("=Zürich")


@pytest.mark.parametrize(
    ("content", "choices", "cause"),
    [
        ("a;class\n1,234;x\n2,500;y\n", {}, "Line 2.*1,234.*decimal mark"),
        (CLEAN.replace("1.75", "tall"), {}, "Line 3, column 'height': 'tall'"),
        (CLEAN.replace("1.75", "inf"), {}, "Line 3.*too large"),
        (CLEAN.replace("1.75", "1,75"), {}, "Line 3 has 5 cells"),
        (CLEAN.replace("Oslo", '"Oslo', 1), {}, "Line 3 opens a quote"),
        (EUROPEAN.replace("1,75", "1.75"), {}, "no number with a decimal"),
        (CLEAN, {"label": "age"}, "no label 'age'.*height"),
        (CLEAN, {"encoding": "klingon"}, "no encoding"),
        (HEAD, {}, "no rows"),
        ("c. 1,7,7,0\n2.5,3,4,1\n1.5,2,2,0\n", {}, "Line 1.*'c. 1' is not a number"),
        ("a,b\n0.5,1.5\n0.25,2.5\n", {}, "No column looks like classes"),
        (workbook(), {"sheet": "Other"}, "no sheet.*Data"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_cannot_be_read_names_its_cause(read, content, choices, cause):
    with pytest.raises(UserError, match=cause):
        read(content, **choices)


def test_choices_settle_what_is_ambiguous(read):
    text = "a;class\n1,234;x\n2,500;y\n"
    assert read(text, decimal="comma").values.ravel().tolist() == [1.234, 2.5]
    assert read(text, decimal="point").values.ravel().tolist() == [1234, 2500]
    russian = read("a,class\n1,да\n2,нет\n".encode("cp1251"), encoding="cp1251")
    assert russian.labels["class"].classes == ("да", "нет")
    data = read(CLEAN.replace("1.75", "tall"), label="CITY", ignore=("height",))
    assert (data.default_label, data.feature_names) == ("city", ("change", "sex=male"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("rows", [1, 40_000])
def test_the_only_accents_may_be_at_the_end(read, encoding, rows):
    data = read(("BMI,class\n" + "1.5,no\n" * rows + "2.5,año\n3.5,crème\n").encode(encoding))
    assert set(data.labels["class"].classes) == {"no", "año", "crème"}
    assert any("cp1252" in note for note in data.notes) == (encoding == "cp1252")


def test_plain_ascii_gets_no_note_about_its_encoding(read):
    assert not any("cp1252" in note for note in read("a,b\n1,x\n2,y\n").notes)


@pytest.mark.parametrize(("sign", "cell"), [(",", "{}.5"), (";", "{},5"), ("\t", '"{},5"')])
def test_the_separator_of_a_wide_table_is_found(read, sign, cell):
    rows = [[cell.format(i * j % 113) for j in range(300)] + ["ab"[i % 2]] for i in range(1, 9)]
    assert read("\n".join(map(sign.join, rows))).values.shape == (8, 300)


@pytest.mark.timeout(30)
def test_a_very_long_cell_is_refused_quickly(read):
    with pytest.raises(UserError, match="Line 2 cannot be read"):
        read('a,b\n"' + "x" * 1_100_000)


def test_a_short_row_is_skipped_and_reported(read):
    data = read(CLEAN.replace("1.75,4,", "1.75,"))
    assert (len(data), data.skipped[0].name) == (4, "line 3")


def test_uci_files_may_start_with_the_label_or_an_id(read):
    rows = [("rep", "y,n"), ("dem", "n,y"), ("rep", "?,y"), ("dem", "y,n"), ("rep", "n,n")]
    with pytest.raises(UserError, match=r"Which column is the label.*column 1, column 2, column 3"):
        read("".join(f"{party},{votes}\n" for party, votes in rows))
    votes = read("".join(f"{party},{votes},{votes},{votes}\n" for party, votes in rows))
    assert votes.labels[votes.default_label].counts() == {"dem": 2, "rep": 3}
    cells = read(
        "".join(f"{1000025 + i * 7919 % 101},{i % 7},{2 + i % 2 * 2}\n" for i in range(30))
    )
    assert (cells.feature_names, cells.default_label) == (("column 2",), "column 3")


def test_an_empty_column_does_not_renumber_the_others(read):
    data = read("0.5,,3,a,\n0.25,,4,b,\n0.75,,1,a,\n")
    assert (data.feature_names, data.default_label) == (("column 1", "column 3"), "column 4")


def test_libsvm(read):
    data = read("+1 1:0.5 3:-1\n-1 2:2 \n-1\n")
    assert data.values.tolist() == [[0.5, 0, -1], [0, 2, 0], [0, 0, 0]]
    assert data.labels["class"].counts() == {"-1": 2, "1": 1}


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [("1 234,5", "comma", 1234.5), ("1,234.5", "point", 1234.5), ("12 %", "point", 0.12),
     ("$4", "point", 4), ("1_2", "point", None), ("1,23", "point", None), ("1E-3", "comma", 0.001)],
)  # fmt: skip
def test_numbers(text, mark, value):
    assert parse_number(text, mark) == value


def test_limits_refuse(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UserError, match="limit is 1,000 bytes"):
        read(gzip.compress(CLEAN.encode() * 100))
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    with pytest.raises(UserError, match="limit is 3 columns"):
        read(CLEAN)


@pytest.mark.parametrize("form", ["npz", "float npz", "mat", "mat stack", "csv"])
def test_images_in_arrays_and_tables_are_upright(tmp_path, form):
    faces = load(Source()).values[:30].reshape(-1, 32, 32)
    y, path = np.arange(30) // 10, tmp_path / f"faces.{form[-3:].replace('ack', 'mat')}"
    if form == "npz":
        np.savez(path, images=faces, y=y)
    elif form == "float npz":
        np.savez(path, X=faces.reshape(30, -1) / 255, y=np.eye(3)[y])
    elif form == "mat":
        savemat(path, {"fea": faces.transpose(0, 2, 1).reshape(30, -1), "gnd": y[:, None]})
    elif form == "mat stack":
        savemat(path, {"X": faces.transpose(1, 2, 0), "Y": y})
    else:
        np.savetxt(path, np.column_stack([y, faces.reshape(30, -1)]), "%d", ",")
    data = load(Source(str(path)))
    assert data.image_shape == (32, 32)
    np.testing.assert_array_equal(data.values, faces.reshape(30, -1))
    assert data.labels[data.default_label].codes.tolist() == y.tolist()
    assert load(Source(str(path)), Alignment(size=16)).values.shape == (30, 256)


def test_objects_in_an_npz_are_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.eye(3), y=np.array(["a", "b", "a"], object))
    with pytest.raises(UserError, match=r"Python objects.*astype"):
        load(Source(str(tmp_path / "a.npz")))


def test_a_zipped_table_opens(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    np.testing.assert_array_equal(load(Source(str(tmp_path / "t.zip"))).values, VALUES)


def arrays():
    np.savez(stream := io.BytesIO(), X=np.eye(3), y=[0, 1, 0])
    return stream.getvalue()


WHOLE = [
    CLEAN.encode(),
    EUROPEAN.encode(),
    ARFF.encode(),
    b"1 1:2 3:4\n-1 2:1\n",
    workbook(),
    arrays(),
]
PIECES = [
    b"",
    b"\xff",
    *(text.encode() for text in [*",;\t\n\"' .-?{}%:0\0²", "1e999", "class", "a.png"]),
]


@settings(max_examples=300)
@given(
    st.integers(0, len(WHOLE) - 1),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.sampled_from(PIECES)), max_size=6),
)
@example(0, [(0, 40, b"\n")])
def test_a_damaged_file_gives_a_result_or_a_message(tmp_path_factory, which, edits):
    content = WHOLE[which]
    for place, cut, piece in edits:
        start = int(place * len(content))
        content = content[:start] + piece + content[start + cut :]
    path = tmp_path_factory.getbasetemp() / "damaged.data"
    path.write_bytes(content)
    try:
        data = load(Source(str(path)))
    except UserError as error:
        assert str(error).startswith("damaged.data: ")
    else:
        assert data.values.shape == (
            len(data.labels[data.default_label].codes),
            len(data.feature_names),
        )
        assert not np.isinf(data.values).any()
