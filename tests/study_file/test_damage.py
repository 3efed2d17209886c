import errno
import hashlib
import io
import json
import os
import random
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnca_gui.errors import UserError
from rnca_gui.files.study import archive, opening
from rnca_gui.files.study.archive import (
    decode_array,
    decode_manifest,
    encode_array,
    encode_manifest,
)
from rnca_gui.files.study.opening import read_study
from rnca_gui.files.study.writing import write_study
from rnca_gui.paths import cache_dir
from rnca_gui.studies.catalog import KINDS
from tests.study_files import VERSION_1, members_of, restored, write_zip

HEAD = {"format": "rnca-study", "version": 1}


def faces(**settings):
    return {**HEAD, "settings": {"faces": settings}}


def npy(shape, descr="<f8", body=b""):
    stream = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue() + body


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({**HEAD, "version": 3, "settings": "anything"}, "newer program, in format 3"),
        ({**HEAD, "version": "1"}, "damaged"),
        ({**HEAD, "workspace": "trees"}, "Unknown workspace: 'trees'.*newer"),
        ({"version": 1}, "not a study file"),
        ([], "not a study file"),
        (b"{", "damaged"),
        (b"\xff\xfe\x00", "damaged"),
        pytest.param(b"[" * 100_000, "damaged", id="deep"),
        (faces(flavour=1), "Unknown setting: flavour.*newer"),
        (faces(pins=[{"train": {"flavour": 1}}]), "Unknown setting: flavour"),
        (faces(lam=-1), "λ must be at least 0"),
        (faces(lam=float("nan")), "finite"),
        (faces(seed="one"), "seed"),
        (faces(train={"path": "a\0"}), "null character"),
        (faces(train={"path": "embedded:1/a"}), "no checksum"),
    ],
)
def test_a_bad_manifest_is_explained(tmp_path, content, words):
    with pytest.raises(UserError, match=rf"a\.rnca cannot be opened\. .*{words}"):
        read_study(write_zip(tmp_path / "a.rnca", {"study.json": content}))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: None, "no such file"),
        (Path.mkdir, "not a file"),
        (Path.touch, "empty"),
        (lambda path: path.write_text("a,b"), "not a study file"),
        (lambda path: write_zip(path, {"a.txt": b""}), "not a study file"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:5000]), "damaged"),
        (lambda path: write_zip(path, {"study.json": HEAD}, zipfile.ZIP_BZIP2), "deflate"),
        (lambda path: write_zip(path, {"study.json": b" " * 20_000_001}), "limit is 20,000,000"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, make, words):
    make(tmp_path / "a.rnca")
    with pytest.raises(UserError, match=words):
        read_study(tmp_path / "a.rnca")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (npy((1,), "|O", b"12345678"), "other than numbers or text"),
        (npy((10**12,)), "not as long"),
        (npy((10**12, 0)), "not as long"),
        (npy((10**12,), "<U0"), "not as long"),
        (npy((-1,), body=b"12345678"), "not as long"),
        (npy((1,), "<U1", b"\xff\xff\xff\xff"), "not Unicode"),
        (b"", "damaged"),
    ],
    ids=range(7),
)
def test_a_bad_array_is_refused(tmp_path, content, words):
    path = write_zip(tmp_path / "a.rnca", {"study.json": HEAD, "results/faces/a.npy": content})
    with pytest.raises(UserError, match=words):
        read_study(path)


@pytest.mark.parametrize(
    "array",
    [
        np.array(""),
        np.array([], str),
        np.zeros((0, 4)),
        np.eye(3, 2, dtype=">f4").T,
        np.array(True),
    ],
)
def test_arrays_come_back_equal(array):
    assert np.array_equal(decode_array(encode_array(array)), array)


@pytest.mark.parametrize("name", ["../../../out.csv", "..", "..\\..\\out.csv", "C:out.csv", ""])
def test_embedded_data_stays_in_the_cache_whatever_its_name(tmp_path, name):
    if os.sep == "\\" and os.sep in name:
        pytest.skip("on Windows, zipfile turns the backslashes into slashes")
    stamp = {"sha256": hashlib.sha256(b"a,b").hexdigest()}
    plain = {**faces(train={"path": f"embedded:1/{name}"}), "data": {f"embedded:1/{name}": stamp}}
    path = write_zip(tmp_path / "a.rnca", {"study.json": plain, f"data/1/{name}": b"a,b"})
    unpacked = Path(read_study(path).spec("faces").train.path).resolve()
    assert unpacked.parents[2] == cache_dir().resolve()


def test_embedded_data_must_match_its_checksum_and_the_limits(tmp_path, monkeypatch):
    members = members_of(VERSION_1)
    with pytest.raises(UserError, match="does not match its checksum"):
        read_study(write_zip(tmp_path / "a.rnca", {**members, "data/1/people": b"other"}))
    monkeypatch.setitem(archive.MOST_BYTES, archive.DATA, 100)
    with pytest.raises(UserError, match="100 bytes of embedded data"):
        read_study(VERSION_1)
    monkeypatch.setattr(archive, "MOST_MEMBERS", 3)
    with pytest.raises(UserError, match="3 entries"):
        read_study(VERSION_1)


def test_with_a_full_home_embedded_data_goes_to_a_temporary_folder(monkeypatch):
    def usage(folder):
        return SimpleNamespace(free=0 if cache_dir() in folder.parents else 10**9)

    monkeypatch.setattr("shutil.disk_usage", usage)
    unpacked = Path(read_study(VERSION_1).spec("faces").train.path)
    assert unpacked.is_file() and cache_dir() not in unpacked.parents


def test_a_failing_disk_is_not_called_damage(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("shutil.disk_usage", fail)
    with pytest.raises(UserError, match=r"cannot be opened\. No space left"):
        read_study(VERSION_1)


def test_flipped_bytes_are_refused_or_harmless(tmp_path):
    whole = read_study(VERSION_1)
    good, generator, refused = VERSION_1.read_bytes(), random.Random(0), 0
    for _ in range(100):
        bad = bytearray(good)
        bad[generator.randrange(len(bad))] ^= 1 << generator.randrange(8)
        (tmp_path / "a.rnca").write_bytes(bad)
        try:
            study = read_study(tmp_path / "a.rnca")
        except UserError:
            refused += 1
            continue
        assert study.specs == whole.specs
        for name, results in whole.results.items():
            np.testing.assert_equal(study.results[name], results)
    assert refused > 30


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)


MANIFEST = members_of(VERSION_1)["study.json"]


@settings(max_examples=120)
@given(st.randoms(use_true_random=False), JSON)
def test_any_value_anywhere_in_the_manifest_is_refused_or_usable(tmp_path_factory, choose, value):
    plain = part = json.loads(MANIFEST)
    key = choose.choice(["settings"] * 6 + list(plain))
    while isinstance(part[key], dict | list) and part[key] and choose.random() < 0.9:
        part = part[key]
        key = choose.choice(list(part) if isinstance(part, dict) else range(len(part)))
    part[key] = value
    # The parser is called bare, since `read_study` would turn any exception into a message.
    with suppress(UserError):
        study = decode_manifest(json.dumps(plain).encode())
        opening.checked(study)
        write_study(tmp_path_factory.getbasetemp() / "fuzzed.rnca", study)
        assert decode_manifest(encode_manifest(study)).specs == {n: study.spec(n) for n in KINDS}


SPOILERS = {
    "shorter": lambda array: array[..., :-1] if array.ndim else array[None],
    "deeper": lambda array: np.stack([array, array]),
    "text": lambda array: np.full(array.shape, "x"),
    "empty": lambda array: array.ravel()[:0],
}


@pytest.mark.parametrize("name", KINDS)
def test_results_of_the_wrong_shape_are_trained_again(name):
    study = read_study(VERSION_1)
    if name == "boundaries":
        study = replace(study, specs={name: study.spec(name).replace(also=())})
    results = study.results[name]
    # One array of each kind, spoiled in one way. An empty one would stay as it is.
    kinds = {key.rpartition("/")[2]: key for key in results if results[key].size}
    if name == "boundaries":
        kinds = {key: key for key in ("points", "curve/test", "rknn/weights", "svm/cost")}
    for key, spoil in zip(kinds.values(), list(SPOILERS.values()) * len(kinds), strict=False):
        spoiled = replace(study, results={name: {**results, key: spoil(results[key])}})
        part = key.rpartition("/")[0]
        rest = {each: results[each] for each in results if not each.startswith(part)}
        expected = restored(replace(study, results={name: rest}), name)
        assert restored(spoiled, name) == pytest.approx(expected, abs=0.02), key
