"""Opening a folder of the paper's test size: time beside Pillow's, memory, cache and cancel."""

import io
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import harness
import numpy as np
import psutil
from PIL import Image

from rnca_gui.checkpoint import watching
from rnca_gui.data.loading import load
from rnca_gui.data.readers.files import SETTLING_NS
from rnca_gui.data.reading import original
from rnca_gui.data.source import Source

SIDE = 250


class Stop(BaseException):
    pass


def make_folder(folder: Path, count: int) -> list[Path]:
    """Colour JPEGs of LFW's size, made from the ScrapShots portraits, with a labels.csv."""
    source, rng = Source("sample:scrapshots"), np.random.default_rng(0)
    portraits = load(source)
    photos = []
    for name, eyes in zip(portraits.names, portraits.eyes, strict=True):
        grey = Image.fromarray(original(source, name))
        tinted = np.asarray(grey.resize((SIDE, SIDE)))[..., None] * np.array([1, 0.85, 0.75])
        grainy = (tinted + rng.normal(0, 4, tinted.shape)).clip(0, 255).astype(np.uint8)
        Image.fromarray(grainy).save(stream := io.BytesIO(), "JPEG", quality=85)
        points = eyes * SIDE / np.array(grey.size * 2)
        photos.append((stream.getvalue(), ",".join(f"{value:.1f}" for value in points)))
    lines, paths = ["file,subject,gender,left_x,left_y,right_x,right_y"], []
    for index in range(count):
        content, points = photos[index % len(photos)]
        name = f"p{index // 8}/{index}.jpg"
        paths.append(folder / name)
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        paths[-1].write_bytes(content)
        lines.append(f"{name},p{index // 8},{'mf'[index // 8 % 2]},{points}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return paths


def decode(paths: list[Path]) -> None:
    for path in paths:
        with Image.open(path) as image:
            image.load()


def first_load(folder: Path) -> tuple[float, float, int]:
    """In a process of its own: the time, the longest wait for progress, and the peak memory."""
    process, calls, peak = psutil.Process(), [time.perf_counter()], 0

    def watch(text: str, done: int, total: int) -> None:
        nonlocal peak
        if time.perf_counter() - calls[-1] > 0.01:
            calls.append(time.perf_counter())
            peak = max(peak, process.memory_info().rss)

    with watching(watch):
        load(Source(str(folder)))
    calls.append(time.perf_counter())
    return calls[-1] - calls[0], max(np.diff(calls)), max(peak, process.memory_info().rss)


def cancel_delay(folder: Path) -> float:
    asked = 0.0

    def stop_early(text: str, done: int, total: int) -> None:
        nonlocal asked
        if text == "Reading images" and done > total // 20:
            asked = time.perf_counter()
            raise Stop

    try:
        with watching(stop_early):
            load(Source(str(folder), eyes="none"))
    except Stop:
        return time.perf_counter() - asked
    raise RuntimeError("The load ended before it could be cancelled.")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--count", type=int, default=33_247)
    count = parser.parse_args().count
    harness.heading(f"Loading {count:,} JPEG images of {SIDE}×{SIDE}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RNCA_HOME"] = scratch
        folder = Path(scratch, "faces")
        paths = make_folder(folder, count)
        # The cache does not trust a file that was only just written.
        time.sleep(SETTLING_NS / 1e9)
        peer = harness.seconds(lambda: decode(paths))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            first, silence, peak = pool.submit(first_load, folder).result()
        again = harness.seconds(lambda: load(Source(str(folder))), 3)
        words = f"{first:.1f} s, {first / peer:.2f}× Pillow's {peer:.1f} s to decode on one thread"
        harness.result("first time", words, "1.5×", first <= 1.5 * peer)
        harness.result("peak memory", f"{peak / 1e6:.0f} MB", "under 1 GB", peak < 1e9)
        words = f"{again:.2f} s, {first / again:.1f}× faster"
        harness.result("opened again", words, "10×", first >= 10 * again)
        harness.result("longest wait for progress", f"{1000 * silence:.0f} ms")
        harness.result("from cancel to return", f"{1000 * cancel_delay(folder):.0f} ms")


if __name__ == "__main__":
    main()
