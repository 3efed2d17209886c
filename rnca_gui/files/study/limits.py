"""Size limits for study files. Saving enforces them too, so every saved file can be opened."""

from collections.abc import Sequence
from zipfile import ZipInfo

from rnca_gui.data.readers.limits import check

MANIFEST = "study.json"
RESULTS = "results/"
DATA = "data/"

MOST_MEMBERS = 20_000
MOST_BYTES = {MANIFEST: 20_000_000, RESULTS: 1_000_000_000, DATA: 8_000_000_000}


def check_members(members: Sequence[ZipInfo]) -> None:
    check(len(members), MOST_MEMBERS, "entries in a study file")
    for prefix, what in ((MANIFEST, "settings"), (RESULTS, "results"), (DATA, "embedded data")):
        size = sum(member.file_size for member in members if member.filename.startswith(prefix))
        check(size, MOST_BYTES[prefix], f"bytes of {what} in a study file")
