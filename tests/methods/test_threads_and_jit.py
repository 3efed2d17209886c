import importlib.util
import tempfile
import threading

import numba
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rnca_gui.methods.compiled import compilation
from rnca_gui.methods.threads import cancellable, in_blocks, one_blas_thread


def blas_threads():
    """Without the BLAS that OpenCV brings, which has no threads."""
    pools = [pool for pool in threadpool_info() if pool.get("threading_layer") != "disabled"]
    return [pool["num_threads"] for pool in pools if pool["user_api"] == "blas"]


@pytest.mark.skipif(not blas_threads(), reason="this BLAS has no thread setting")
def test_overlapping_blas_limits_last_until_the_last_one_ends():
    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert min(blas_threads()) == 1
        second.__exit__(None, None, None)
        assert min(blas_threads()) == 2


def test_blocks_cover_the_range_once_and_a_failure_reaches_the_caller():
    seen = []
    in_blocks(lambda rows: seen.extend(range(rows.start, rows.stop)), 103, 10)
    assert sorted(seen) == list(range(103))
    with pytest.raises(ZeroDivisionError):
        in_blocks(lambda rows: 1 / (rows.start - 50), 103, 10)


def test_a_long_call_is_left_behind_on_cancel():
    began, release = threading.Event(), threading.Event()

    def check():
        if began.is_set():
            raise InterruptedError

    with pytest.raises(InterruptedError):
        cancellable(lambda: began.set() or release.wait(30), check)
    release.set()


def test_warm_up_leaves_everything_compiled():
    compilation.warm_up()
    assert compilation.is_compiled()


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Gives a compiled function as a new launch would find it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    source = tmp_path / "doubling.py"
    source.write_text(
        "from rnca_gui.methods.compiled.jit import compiled\n"
        "@compiled('i8(i8)')\n"
        "def double(x): return 2 * x\n"
    )

    def load():
        spec = importlib.util.spec_from_file_location("doubling", source)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.double

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(launch, tmp_path, suffix):
    assert not launch().is_at_hand()
    assert launch()(2) == 4
    assert launch().is_at_hand()
    [file] = tmp_path.glob(f"__pycache__/*.{suffix}")
    file.write_bytes(b"damaged")
    assert launch()(3) == launch()(3) == 6
    assert file.read_bytes() != b"damaged"


def test_damaged_machine_code_is_never_run(launch, tmp_path):
    def load():
        return launch().load()

    assert load().stats.cache_misses
    assert load().stats.cache_hits
    [file] = tmp_path.glob("__pycache__/*.nbc")
    # numba reads this as it did before, as it does a file with a hole in its machine code.
    file.write_bytes(file.read_bytes() + bytes(8))
    assert load().stats.cache_misses
    assert load().stats.cache_hits


def test_nowhere_to_write_means_no_cache(launch, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # How numba tries each folder.
    assert not launch().is_at_hand()
    assert launch()(2) == 4
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_folder_that_windows_forbids_is_soon_given_up(launch, monkeypatch):
    tries = []

    def refuse(path, *_):
        tries.append(path)
        # On Windows, tempfile takes a PermissionError to mean this.
        raise FileExistsError

    double = launch()
    monkeypatch.setattr("os.open", refuse)
    assert not double.is_at_hand()
    assert 0 < len(tries) < 1000 < tempfile.TMP_MAX
