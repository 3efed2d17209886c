"""One image file, as upright pixels in grey or in colour."""

import io
import re
import warnings
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import OPEN_INFO
from pillow_heif import register_heif_opener

from rnca_gui.data.readers import limits
from rnca_gui.data.readers.files import reading
from rnca_gui.data.readers.pixels import Scale, has_colour, scale_of, to_bytes
from rnca_gui.errors import UserError
from rnca_gui.memory import require_memory

# Only these decoders ever see a user's file: some of Pillow's others start outside programs.
_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF")
_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_PNM = re.compile(rb"P([2356])%s(\d+)%s(\d+)%s(\d+)\s" % (_GAP, _GAP, _GAP))
_TURNED = (5, 6, 7, 8)
# Whether a photo has colour is judged at about this size.
_JUDGED_SIDE = 32
NOT_AN_IMAGE = "Not a PNG, JPEG, PGM, PPM, BMP, GIF, TIFF, WebP, AVIF or HEIC image."

# `Photo` has a limit of its own, with a message of its own.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
register_heif_opener()
# Pillow knows 16 bits with white as zero in only one byte order.
OPEN_INFO.setdefault((b"MM", 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


def is_image(stream: IO[bytes]) -> bool:
    """Whether Pillow knows its header."""
    try:
        Image.open(stream, formats=_FORMATS)
    except Exception as error:
        return isinstance(error, Image.DecompressionBombError)
    return True


def photo_scale(low: float, high: float) -> Scale:
    """For photos of more than 8 bits whose values have this range."""
    return scale_of(low, high, (1, *range(8, 17)))


class Photo:
    """An image whose size is known, and whose pixels are decoded on demand."""

    def __init__(self, content: bytes, scale: Scale | None = None) -> None:
        """`scale` is for an image of more than 8 bits."""
        self._content, self._scale = content, scale
        # The lowest and highest value of such an image, once it is decoded.
        self.range: Scale | None = None
        if not content:
            raise UserError("The file is empty.")
        header = _PNM.match(content[:2000])
        if header and header[1] in b"56":
            _check_length(content, header)
        with reading("an image"):
            self.image = image = _open(content)
            width, height = image.size
            limits.check(width * height, limits.MAX_PIXELS, "pixels in an image")
            # Their decoders turn these.
            is_upright = image.format in ("TIFF", "HEIF")
            tagged = image.format == "PNG" or (not is_upright and "exif" in image.info)
            self.orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if tagged else 1
        # A PGM declares its white, and Pillow scales that to 16 bits.
        self._has_white = header is not None and int(header[4]) < 65535
        self.size = (height, width) if self.orientation in _TURNED else (width, height)
        self.may_have_colour = image.mode == "P" or Image.getmodebase(image.mode) != "L"

    def picture(self, colour: bool = True, reduction: float = 1) -> Image.Image:
        """Mode RGB if colour is wanted and the photo has some, or else mode L.

        A JPEG comes up to `reduction` times smaller, which is much faster.
        """
        if colour and self.may_have_colour:
            image = self._decoded("RGB", reduction)
            small = image.reduce(max(1, min(image.size) // _JUDGED_SIDE))
            if has_colour(np.asarray(small)[None]):
                return image
        return self._decoded("L", reduction)

    def grey(self) -> Image.Image:
        return self.picture(False)

    def _decoded(self, mode: str, reduction: float) -> Image.Image:
        with reading("an image"):
            if isinstance(self.image, JpegImageFile) and not self.image.tile:
                # It was decoded for one mode and size.
                self.image = _open(self._content)
            image = self.image
            width, height = image.size
            factor = next(
                f for f in (8, 4, 2, 1) if f <= max(1, reduction) and not width % f + height % f
            )
            image.draft(mode, (width // factor, height // factor))
            require_memory(8 * image.width * image.height, "The image", "Make it smaller.")
            image.load()
            if self.orientation != 1:
                # Pillow would write the other tags back, and fails on some that cameras write.
                for key in ("exif", "Raw profile type exif"):
                    image.info.pop(key, None)
                ImageOps.exif_transpose(image, in_place=True)
            is_deep = image.mode.startswith(("I", "F"))
            return self._scaled(image) if is_deep else _converted(image, mode)

    def _scaled(self, image: Image.Image) -> Image.Image:
        """An image of more than 8 bits, which Pillow's own conversion would clip at 255."""
        values = np.asarray(image)
        # Pillow heeds a TIFF's "white is zero" only up to 8 bits.
        if getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0:
            values = 1 - values if image.mode == "F" else ~values
        self.range = (0, 65535) if self._has_white else (values.min().item(), values.max().item())
        return Image.fromarray(to_bytes(values, self._scale or photo_scale(*self.range)))


def _open(content: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(content), formats=_FORMATS)
    except UnidentifiedImageError:
        raise UserError(f"{NOT_AN_IMAGE.removesuffix('.')}, or a damaged one.") from None
    except Image.DecompressionBombError:
        raise UserError(
            f"Too large: the limit is {limits.MAX_PIXELS:,} pixels in an image."
        ) from None


def _converted(image: Image.Image, mode: str) -> Image.Image:
    if image.mode == "LAB":
        image = image.convert("RGB")
    elif image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _check_length(content: bytes, header: re.Match[bytes]) -> None:
    """Pillow silently reads wrong pixels from a binary PGM whose line ends were converted."""
    kind, width, height, top = map(int, header.groups())
    expected = width * height * (3 if kind == 6 else 1) * (2 if top > 255 else 1)
    found = len(content) - header.end()
    closing_newline = content[header.end() + expected :] == b"\n" and b"\r" not in header[0]
    if found != expected and not closing_newline:
        raise UserError(
            f"Damaged: {found:,} bytes of pixels where {expected:,} belong. It was cut short, or "
            "its line ends were converted as if it were text."
        )
