"""Well-known files that are not read, so that the message can say what to do with them."""

import re

from rnca_gui.errors import UserError

_EXPORT = "Export its table as .csv"
# How the file starts, what it is, and what to do.
_KINDS = (
    (rb"PAR1.*PAR1\Z", "a Parquet file", "Convert it: pandas.read_parquet(file).to_csv(…)"),
    (rb"ARROW1\0|FEA1.*\0", "a Feather file", "Convert it: pandas.read_feather(file).to_csv(…)"),
    (rb"\x89HDF\r\n", "an HDF5 file", "Save its arrays with numpy.savez(file, X=X, y=y)"),
    (rb"\x80[\x02-\x05][\x95c}\](]", "a Python pickle", f"It could run code. {_EXPORT} or .npz"),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\0\x01\0\0Standard (Jet|ACE)", "an Access database", _EXPORT),
    (rb"\$FL[23]", "an SPSS file", _EXPORT),
    (rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0", "a Stata file", _EXPORT),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _EXPORT),
    (rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]", "an R data file", "Export it with write.csv"),
    (rb"%PDF-\d", "a PDF document", "Copy its table to a spreadsheet, and save that as .csv"),
    (rb"\{\\rtf1", "a rich text document", "Save it as plain text"),
    (rb"\xfd7zXZ\0|\x28\xb5\x2f\xfd", "an xz or Zstandard archive", "Unpack it first"),
    (
        rb"version https://git-lfs\.",
        "a Git LFS pointer, not the data",
        "Fetch the file with git lfs pull, or by the site's download button",
    ),
    (
        rb"(?i:(<\?xml[^>]*>\s*|<!--.{0,500}?-->\s*)?<(!doctype html|html|head|body|table)[\s>])",
        "a web page",
        "If you saved it from a link, download the raw file instead. If it shows the table, copy "
        "that to a spreadsheet, and save it as .csv",
    ),
    (rb"<\?xml\s", "an XML file", _EXPORT),
    (
        rb'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[[^\n]*\]\s*,\s*\[',
        "a JSON file",
        "Convert it: pandas.read_json(file).to_csv(…)",
    ),
)


def refuse_other_files(content: bytes) -> None:
    ends = content[:2000].removeprefix(b"\xef\xbb\xbf").lstrip(b" \t\r\n") + content[-4:]
    for start, kind, advice in _KINDS:
        if re.match(start, ends, re.DOTALL):
            raise UserError(f"This is {kind}, which is not read. {advice}.")
