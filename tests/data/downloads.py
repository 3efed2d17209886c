"""Made-up files in the layouts of public downloads."""

import gzip
import io

import numpy as np
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

from tests.pictures import RAMP, encoded


def pictures(names, kind="PNG"):
    """A different picture for each name."""
    return {name: encoded(np.roll(RAMP, n), kind) for n, name in enumerate(names)}


def texts(data, label):
    return [data.labels[label].text(row) for row in range(len(data))]


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


def smooth(count, height, width):
    noise = gaussian_filter(np.random.RandomState(0).normal(size=(count, height, width)), (0, 2, 2))
    return np.rint(255 * (noise - noise.min()) / np.ptp(noise)).astype(np.uint8)


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def npz(**arrays):
    np.savez(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


def mat(**arrays):
    savemat(stream := io.BytesIO(), arrays)
    return stream.getvalue()


def idx(array):
    sizes = np.array(array.shape, ">u4").tobytes()
    return gzip.compress(bytes([0, 0, 8, array.ndim]) + sizes + array.astype(np.uint8).tobytes())


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


MOODS = ("calm", "glad")
SPLIT_FOLDERS = pictures(
    f"{part}/{mood}/{part[:2]}{mood}{n}.png"
    for part in ("training_set", "test_set")
    for mood in MOODS
    for n in "ab"
)
COMPETITION = pictures(f"{'train' if n < 4 else 'test'}/im{n}.png" for n in range(8)) | {
    "train.csv": table("image,label", [(f"im{n}.png", n % 2) for n in range(4)]),
    "sample_submission.csv": table("image,label", [(f"im{n}.png", 0) for n in range(4, 8)]),
}
ONE_HOT = pictures(f"im{n}.png" for n in range(6)) | {
    "_classes.csv": table(
        "filename, calm, glad, tired",
        [(f"im{n}.png", *np.eye(3, dtype=int)[n % 3]) for n in range(6)],
    )
}
PEOPLE = pictures(f"{MOODS[p % 2]}/S{p:03}_001_{n}.png" for p in range(6) for n in (11, 12))
_UTK = pictures(f"2{n}_{n % 2}_0_2017010100000000{n}.jpg.chip.jpg" for n in range(4))
UTKFACE = {
    f"{outer}{inner}/{name}": content
    for outer in ("", "utkface_aligned_cropped/")
    for inner, count in (("UTKFace", 4), ("crop_part1", 2))
    for name, content in list(_UTK.items())[:count]
}
YALE = pictures(
    [
        *("subject01.gif", "subject01.glasses", "subject01.glasses.gif", "subject01.happy"),
        *("subject02.centerlight", "subject02.glasses", "subject02.happy"),
    ]
)
YALE_B = pictures(
    f"yaleB0{person}/yaleB0{person}_P00{rest}"
    for person in "12"
    for rest in ("A+000E+00.pgm", "A-010E-20.pgm", "A+025E+00.pgm.bad", "_Ambient.pgm")
)
_FERET = [
    f"0000{n}{pose}010{flag}_930831" for n, flag in ("1d", "2a") for pose in ("fa", "fb", "hl")
]
GREY_FERET = pictures(f"images/{stem}.tif" for stem in _FERET) | {
    f"ground_truths/name_value/{stem}.gnd": b"left_eye_coords= 26 9\nright_eye_coords= 7 9\n"
    for stem in _FERET
}
DEEP = {f"{top}.png": encoded((RAMP / RAMP.max() * top).astype(np.uint16)) for top in (4000, 4200)}
