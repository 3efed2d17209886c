"""Timing and reporting, shared by the benchmark scripts."""

import argparse
import os
import platform
import statistics
import time
from collections.abc import Callable
from pathlib import Path


def parser(description: str | None) -> argparse.ArgumentParser:
    """Every script takes the same argument, so that one command can run them all."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "reference", type=Path, help="the folder with lfw_2409.npz, lfw.npz and utkface.npz"
    )
    return arguments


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
