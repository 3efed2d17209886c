import errno
import os
import subprocess
import sys

import pytest

from rnca_gui.atomic import atomic_write
from rnca_gui.errors import UserError

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    return tmp_path / "a.txt"


def test_the_file_is_replaced_only_at_the_end(old):
    with atomic_write(old) as draft:
        draft.write_text("new")
        assert (old.read_text(), draft.suffix) == ("old", ".txt")
    assert old.read_text() == "new"
    assert list(old.parent.iterdir()) == [old]


def test_a_full_disk_leaves_the_old_file(old):
    with pytest.raises(UserError, match=r"a\.txt: No space"), atomic_write(old) as draft:
        draft.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_a_process_that_dies_leaves_the_old_file(old):
    script = (
        "import os, pathlib, sys\n"
        "from rnca_gui.atomic import atomic_write\n"
        "with atomic_write(pathlib.Path(sys.argv[1])) as draft:\n"
        "    draft.write_text('ne')\n"
        "    os._exit(9)\n"
    )
    assert subprocess.run([sys.executable, "-c", script, old]).returncode == 9
    assert old.read_text() == "old"
    assert len(list(old.parent.iterdir())) == 2
    with atomic_write(old) as draft:
        draft.write_text("new")
    assert list(old.parent.iterdir()) == [old]


def test_only_abandoned_temporary_files_are_removed(old):
    recent, stale, users = (
        old.with_name(name)
        for name in (".rnca-00000000-1-0123456789ab.txt", ".rnca-0123456789ab.txt", ".rnca-notes")
    )
    for file in (recent, stale, users):
        file.touch()
    for file in (stale, users):
        os.utime(file, (0, 0))
    with atomic_write(old) as first, atomic_write(old):
        assert first.exists()
    assert set(old.parent.iterdir()) == {old, recent, users}


@posix
def test_links_and_modes_are_kept(old):
    old.chmod(0o600)
    link = old.with_name("link.txt")
    link.symlink_to(old)
    with atomic_write(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(("name", "words"), [("none/a.txt", "no folder"), (".", "it is a folder")])
def test_impossible_places_are_named(tmp_path, name, words):
    with pytest.raises(UserError, match=words), atomic_write(tmp_path / name):
        pass


def test_a_file_that_another_program_has_open_is_awaited_or_named(tmp_path, monkeypatch):
    path, replace, refusals = tmp_path / "open.csv", type(tmp_path).replace, [1, 1]

    def as_on_windows(scratch, target):
        if refusals and refusals.pop():
            raise PermissionError(13, "Access is denied")
        return replace(scratch, target)

    monkeypatch.setattr("pathlib.Path.replace", as_on_windows)
    with atomic_write(path) as scratch:
        scratch.write_text("first")
    refusals += [1] * 100
    with pytest.raises(UserError, match="open in another program"), atomic_write(path) as scratch:
        scratch.write_text("second")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["first"]


def test_a_folder_that_cannot_be_flushed_is_written_but_a_failing_disk_is_named(old, monkeypatch):
    codes = [errno.EIO, errno.ENOTSUP]

    def flush(_):
        raise OSError(codes.pop(), "Trouble")

    monkeypatch.setattr(os, "fsync", flush)
    with atomic_write(old) as draft:
        draft.write_text("new")
    with pytest.raises(UserError, match="Trouble"), atomic_write(old) as draft:
        draft.write_text("newer")
    assert old.read_text() == "new"


@pytest.mark.skipif(os.name != "nt", reason="elsewhere an open file can be replaced")
def test_a_file_that_is_really_open_is_named_and_kept(old):
    refused = pytest.raises(UserError, match="open in another program")
    with old.open("rb"), refused, atomic_write(old) as draft:
        draft.write_text("new")
    assert [file.read_text() for file in old.parent.iterdir()] == ["old"]
