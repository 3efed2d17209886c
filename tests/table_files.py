"""Small tables, as other programs save them."""

import io
import zipfile

import openpyxl


def table(header, *columns, separator=","):
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *rows]) + "\n"


def labelled(*labels):
    return table("x,label", [0.5 + row for row in range(len(labels))], labels)


def xlsx(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for span in merged:
        book.active.merge_cells(span)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def rewritten(workbook, *pairs):
    """The workbook, with each pair's first bytes replaced by its second in every part."""
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    files = {name: archive.read(name) for name in archive.namelist()}
    for old, new in pairs:
        assert any(old in content for content in files.values())
        files = {name: content.replace(old, new) for name, content in files.items()}
    return zipped(files)


def arff(rows, classes="{yes,no}", x="numeric"):
    return f"@relation t\n@attribute x {x}\n@attribute class {classes}\n@data\n{rows}\n"


MERGED = xlsx(
    [["tree", "x"], ["ash", 1.5], [None, 2.5], ["oak", 3.5], [None, 4.5]], ["A2:A3", "A4:A5"]
)
FORMULAS = [["x", "twice", "class"], *([i + 0.5, f"=2*A{i + 2}", "ab"[i % 2]] for i in range(4))]
# As XlsxWriter saves formulas.
ZEROED = rewritten(xlsx(FORMULAS), (b"<v />", b"<v>0</v>"))
ORANGE = "a\tb\ttree\nc\tc\td\n\t\tclass\n0.5\t1\tash\n1.5\t2\toak\n2.5\t4\tash\n3.5\t3\toak\n"
INDEXED = ",0,1,2\n0,0.5,1.5,0\n1,2.5,0.5,1\n2,1.5,3.5,0\n3,0.25,2.5,1\n"
VECTORS = table(
    "x,v,label", [1.5, 2.5, 0.5, 3.5], [f'"[{i}.5, -{i}, 2]"' for i in range(1, 5)], "abab"
)
