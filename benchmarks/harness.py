"""Timing and reporting, shared by the benchmark scripts."""

import argparse
import gzip
import multiprocessing
import os
import platform
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

# Where Debian's package dataset-fashion-mnist puts the four files.
FASHION_MNIST = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def parser(description: str | None) -> argparse.ArgumentParser:
    """Every script takes the same argument, so that one command can run them all."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "reference", type=Path, help="the folder with lfw_2409.npz, lfw.npz and utkface.npz"
    )
    return arguments


def fashion_mnist(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images and labels of "train" (60,000) or "t10k" (10,000)."""
    if not FASHION_MNIST.is_dir():
        raise SystemExit("Install dataset-fashion-mnist, or set FASHION_MNIST to its folder.")

    def read(name: str, header: int) -> np.ndarray:
        packed = (FASHION_MNIST / f"{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


def in_new_process(work: Callable, *arguments: object):
    """So that the peak memory is this work's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(work, *arguments).result()


def peak_gigabytes() -> float:
    # On Linux, getrusage would include the peak of the parent process.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def heading(title: str) -> None:
    print(f"\n## {title} ({os.cpu_count()} cores, Python {platform.python_version()})", flush=True)


def result(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else f"  [target {target}: {'met' if met else 'MISSED'}]"
    print(f"{what}: {measured}{verdict}", flush=True)
