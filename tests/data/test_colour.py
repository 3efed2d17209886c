"""Colour images are learned on in colour, and grey ones stay as they were."""

import io
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from rnca_gui import load_metric
from rnca_gui.cli.main import main
from rnca_gui.data.audit.neighbours import nearest, reducer
from rnca_gui.data.loading import load
from rnca_gui.data.photos import align_face
from rnca_gui.data.readers import limits
from rnca_gui.data.readers.images import Photo
from rnca_gui.data.readers.pixels import as_images, image_rows, with_channels
from rnca_gui.data.source import Alignment, Source
from rnca_gui.data.splits import fit_preprocessing
from tests.pictures import encoded, orl_photo, tinted, write_tinted

GREY = Alignment(colour=False)
EYES = (5, 50, 85, 45)


@pytest.fixture(scope="module")
def stack():
    """(24, 16, 16, 3)"""
    photos = (Image.fromarray(tinted(number)).resize((16, 16)) for number in range(24))
    return np.array(list(photos))


def opened(path, alignment=None):
    return load(Source(str(path)), alignment or Alignment())


@pytest.mark.parametrize("eyes", [None, EYES])
def test_each_channel_is_aligned_as_a_grey_photo_is(eyes):
    photo = tinted(0)
    face = align_face(encoded(photo), Alignment(), eyes, False).pixels.reshape(-1, 3)
    for channel in range(3):
        alone = align_face(encoded(photo[..., channel]), Alignment(), eyes, False)
        assert np.array_equal(face[:, channel], alone.pixels)


def test_without_colour_a_jpeg_gives_its_own_luma():
    content = encoded(tinted(0), "JPEG")
    image = Image.open(io.BytesIO(content))
    image.draft("L", image.size)
    photo = Photo(content)
    assert photo.picture().mode == "RGB"
    assert photo.grey().tobytes() == image.tobytes()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP"])
def test_grey_that_is_stored_as_colour_keeps_its_bytes(kind):
    noise = np.random.default_rng(0).integers(-2, 3, (112, 92, 3))
    content = encoded((orl_photo(0)[..., None] + noise).clip(0, 255).astype(np.uint8), kind)
    grey = align_face(content, GREY, None, False).pixels
    assert np.array_equal(align_face(content, Alignment(), None, False).pixels, grey)


def test_a_small_spot_of_colour_counts():
    photo = np.dstack([orl_photo(0)] * 3)
    photo[50:53, 40:43] = (200, 0, 0)
    assert Photo(encoded(photo)).picture().mode == "RGB"


def test_grey_photos_among_colour_ones_have_equal_channels_until_those_are_gone(tmp_path):
    for name, photo in {"a/1": orl_photo(0), "a/2": tinted(1), "b/3": orl_photo(2)}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.png").write_bytes(encoded(photo))
    grey, mixed = opened(tmp_path, GREY), opened(tmp_path)
    assert (grey.image_shape, mixed.image_shape) == ((32, 32), (32, 32, 3))
    assert np.array_equal(mixed.values[::2], grey.values[::2].repeat(3, axis=1))
    assert np.array_equal(mixed.photo_hashes, grey.photo_hashes)
    assert opened(tmp_path).checksum == mixed.checksum
    (tmp_path / "a/2.png").unlink()
    assert np.array_equal(opened(tmp_path).values, grey.values[::2])


def test_colour_is_counted_in_the_limit(tmp_path, monkeypatch):
    folder = write_tinted(tmp_path, 8)
    monkeypatch.setattr(limits, "MAX_ARRAY_BYTES", 2 * 8 * 32 * 32)
    assert len(opened(folder, GREY)) == 8
    with pytest.raises(ValueError, match="beyond the limit"):
        opened(folder)


def tiff(values, photometric, order="<"):
    """Written by hand, so that Pillow's writer cannot hide what its reader does."""
    height, width, channels = np.atleast_3d(values).shape
    body = values.astype(values.dtype.newbyteorder(order)).tobytes()
    tags = {256: width, 257: height, 258: 8 * values.itemsize, 259: 1, 262: photometric}
    tags |= {273: 8, 277: channels, 278: height, 279: len(body)}
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    entries = (struct.pack(f"{order}HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    return head + body + struct.pack(f"{order}H", len(tags)) + b"".join(entries) + bytes(4)


@pytest.mark.parametrize("order", "<>")
def test_a_16_bit_tiff_with_white_as_zero(order):
    stored = 65535 - orl_photo(0).astype(np.uint16) * 257
    assert np.array_equal(Photo(tiff(stored, 0, order)).picture(), orl_photo(0))


def test_a_lab_tiff():
    # L* goes to 255, and a* and b* are signed. The sRGB values are by CIE's formulas, under D50.
    lab = np.array([[(97, 14, 14), (127, -5, -22), (246, 0, 1)]]).astype(np.uint8)
    photo = Photo(tiff(lab, 8))
    seen = np.asarray(photo.picture(), int)
    assert np.abs(seen - [(116, 81, 68), (90, 122, 156), (245, 245, 243)]).max() <= 2
    assert np.asarray(photo.grey())[0] == pytest.approx([90, 116, 245], abs=2)


STORED = {
    "CMYK": lambda photo: encoded(Image.fromarray(photo).convert("CMYK"), "JPEG", quality=95),
    "palette": lambda photo: encoded(Image.fromarray(photo).quantize()),
    "16 bits": lambda photo: tiff(photo.astype(np.uint16) * 257, 2),
    "RGBA": lambda photo: encoded(Image.fromarray(photo).convert("RGBA")),
}


@pytest.mark.parametrize("way", STORED)
def test_other_ways_to_store_colour(way):
    seen = np.asarray(Photo(STORED[way](tinted(0))).picture(), int)
    assert np.abs(seen - tinted(0)).mean() < 2


def test_a_turned_photo_is_turned_once_however_often_it_is_decoded():
    exif = Image.Exif()
    exif[0x0112] = 6
    for kind in ("PNG", "JPEG"):
        photo = Photo(encoded(tinted(0), kind, exif=exif))
        assert photo.grey().size == photo.picture().size == photo.grey().size == (112, 92)


@pytest.mark.parametrize("shape", [None, (16, 16)])
@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)], ids=["interleaved", "planes"])
def test_colour_rows_are_found(stack, axes, shape):
    rows = stack.transpose(axes).reshape(24, -1)
    assert np.array_equal(as_images(rows, Source(shape=shape), "rows"), stack)


def test_oblong_colour_rows_in_matlabs_order(stack):
    rows = stack[:, :12].transpose(0, 3, 2, 1).reshape(24, -1)
    assert np.array_equal(as_images(rows, Source(shape=(12, 16)), "columns"), stack[:, :12])


@pytest.mark.parametrize("size", [(24, 32), (32, 24), (48, 64), (64, 48)])
def test_grey_of_as_many_values_is_not_taken_for_colour(size):
    images = np.array([Image.fromarray(orl_photo(n)).resize(size) for n in range(24)])
    assert np.array_equal(as_images(images.reshape(24, -1), Source(), "rows"), images)


def test_nor_is_an_embedding():
    rows = np.random.default_rng(0).random((50, 768))
    assert as_images(rows, Source(), "rows") is None


def test_arrays(stack):
    rows, shape = image_rows(stack, Alignment())
    grey, grey_shape = image_rows(stack, GREY)
    assert (shape, grey_shape) == ((16, 16, 3), (16, 16))
    assert np.array_equal(rows, stack.reshape(24, -1))
    assert np.array_equal(with_channels(rows, shape, 1), grey)
    thrice = with_channels(grey, grey_shape, 3).reshape(stack.shape)
    assert np.array_equal(image_rows(thrice, Alignment())[0], grey)
    assert image_rows(stack, Alignment(8))[1] == (8, 8, 3)


def test_grey_in_three_channels_has_the_same_distances_so_that_lambda_means_the_same(stack):
    grey, shape = image_rows(stack, GREY)
    thrice = with_channels(grey, shape, 3)
    one = fit_preprocessing(grey, shape, "image").apply(grey)
    three = fit_preprocessing(thrice, (*shape, 3), "image").apply(thrice)
    np.testing.assert_allclose(three @ three.T, one @ one.T, atol=1e-4)


@pytest.mark.parametrize("flag", ["--colour", "--no-colour"])
def test_a_metric_prepares_photos_as_its_training_did(tmp_path, flag):
    folder = write_tinted(tmp_path / "photos", kind="JPEG")
    assert main(["faces", str(folder), flag, "--out", str(tmp_path / "out")]) == 0
    file = tmp_path / "out" / "faces_metric.npz"
    metric, data = load_metric(file), opened(folder, Alignment(colour=flag == "--colour"))
    with np.load(file) as arrays:
        assert tuple(arrays["image_shape"]) == data.image_shape
    placed = metric.transform([folder / name for name in data.names])
    assert np.array_equal(placed, metric.transform(data.stored_pictures))
    right = metric.predict(data.stored_pictures) == [name[:4] for name in data.names]
    assert right.all() == (flag == "--colour")
    (tmp_path / "grey.png").write_bytes(encoded(orl_photo(0)))
    assert metric.transform([tmp_path / "grey.png"]).shape == placed[:1].shape


def test_the_search_for_copies_finds_a_mirrored_colour_image(stack):
    values, mirrored = stack.reshape(24, -1), stack[:, :, ::-1].reshape(24, -1)
    shape, rows = stack.shape[1:], np.arange(24)
    points = reducer(SimpleNamespace(image_shape=shape), rows)
    found = nearest(points(mirrored, rows), points(values, rows), shape)
    assert found.positions[:, 0].tolist() == list(range(24))
    assert found.distances[:, 0].max() < 0.01
