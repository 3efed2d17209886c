"""The record that an export leaves in its folder, by which a later one knows what it may remove."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from rnca_gui.data.samples import title_of
from rnca_gui.files.study.contents import StudyFile
from rnca_gui.settings import Spec

_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Record:
    """One workspace's export. Anyone may have edited it, so its names are never used as paths."""

    # By its name, the SHA-256 of each file as it was written.
    files: dict[str, str]
    # By workspace, a hash of the name of each of the user's data sets that the files show.
    data: dict[str, list[str]]

    def wrote(self, path: Path) -> bool:
        """Whether this is one of its files, and is still as it was written."""
        try:
            return (
                path.name in self.files
                and is_plain_file(path)
                and self.files[path.name] == _sha256(path.read_bytes())
            )
        except OSError:
            return False

    def is_of_another_study(self, specs: Mapping[str, Spec]) -> bool:
        """Whether it shows data of the user's in a workspace for which `specs` have other data."""
        present = _data_in(specs)
        return any(set(self.data.get(name, ())) - set(present[name]) for name in present)

    def is_of_this_study(self, specs: Mapping[str, Spec]) -> bool:
        """Whether `specs` have all the data of the user's that it shows."""
        present = set[str]().union(*_data_in(specs).values())
        return all(present.issuperset(shown) for shown in self.data.values())


def record_name(workspace: str) -> str:
    return f".rnca-{workspace}.json"


def record_file(contents: Mapping[str, bytes], shown: Mapping[str, Spec]) -> bytes:
    files = {name: _sha256(content) for name, content in contents.items()}
    return msgspec.json.encode(Record(files, _data_in(shown)))


def read_record(folder: Path, workspace: str) -> Record | None:
    """None if there is none, or if it is damaged."""
    path = folder / record_name(workspace)
    with suppress(OSError, ValueError, RecursionError, msgspec.MsgspecError):
        if is_plain_file(path) and path.stat().st_size <= _MOST_BYTES:
            return msgspec.json.decode(path.read_bytes(), type=Record)
    return None


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _data_in(specs: Mapping[str, Spec]) -> dict[str, list[str]]:
    """Without their folders, which differ each time that embedded data is unpacked."""
    study = StudyFile(specs=specs)
    return {name: _hashes(map(title_of, study.data(name))) for name in specs}


def _hashes(names: Iterable[str]) -> list[str]:
    return sorted({_sha256(name.encode(errors="replace"))[:16] for name in names})


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
