"""A photo that goes into a study file keeps its pixels, and loses its metadata."""

from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

from rnca_gui.data.readers.images import Photo
from rnca_gui.data.readers.metadata import without_metadata

SECRET = "12 Acacia Avenue"
RANDOM = np.random.default_rng(0)
COLOUR = Image.fromarray(RANDOM.integers(0, 256, (32, 48, 4), np.uint8))
DEEP = Image.fromarray(RANDOM.integers(0, 4096, (32, 48), np.uint16))


def tagged(image, kind, orientation=1, **options):
    exif, saved = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = orientation, SECRET
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: SECRET}
    xmp = f"<x:xmpmeta xmlns:x='adobe:ns:meta/'>{SECRET}</x:xmpmeta>".encode()
    image.save(saved, kind, exif=exif.tobytes(), xmp=xmp, comment=SECRET, **options)
    return saved.getvalue()


def check(content):
    bare = without_metadata(content)
    assert SECRET.encode() in content
    assert SECRET.encode() not in bare
    assert Photo(bare).size == Photo(content).size
    for colour, reduction in [(True, 1), (False, 1), (False, 4)]:
        before, after = (Photo(each).picture(colour, reduction) for each in (content, bare))
        assert np.array_equal(before, after)
    assert without_metadata(bare) == bare


@pytest.mark.parametrize("orientation", [1, 2, 6])
@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *[("JPEG", mode) for mode in ("L", "RGB", "CMYK")],
        *[("PNG", mode) for mode in ("1", "P", "LA", "RGBA")],
        *[("TIFF", mode) for mode in ("1", "RGBA", "CMYK", "F")],
        *[(kind, mode) for kind in ("WEBP", "AVIF", "HEIF") for mode in ("RGB", "RGBA")],
    ],
)
def test_each_format(kind, mode, orientation):
    check(tagged(COLOUR.convert(mode), kind, orientation))


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("image", [DEEP, COLOUR.convert("RGB").convert("P")])
def test_sixteen_bits_and_a_palette(kind, image):
    check(tagged(image, kind))


@pytest.mark.parametrize("image", [DEEP, COLOUR.convert("L")])
def test_a_tiff_whose_white_is_zero(image):
    tags = {ExifTags.Base.PhotometricInterpretation: 0, ExifTags.Base.Artist: SECRET}
    image.save(saved := BytesIO(), "TIFF", tiffinfo=tags)
    check(saved.getvalue())


@pytest.mark.parametrize("progressive", [False, True])
def test_what_a_phone_puts_after_the_picture(progressive):
    image = COLOUR.convert("RGB")
    second = tagged(image, "JPEG")
    check(tagged(image, "JPEG", progressive=progressive) + second + SECRET.encode())


def test_a_jpeg_of_several_pictures():
    image = COLOUR.convert("RGB")
    check(tagged(image, "MPO", 6, save_all=True, append_images=[image]))
