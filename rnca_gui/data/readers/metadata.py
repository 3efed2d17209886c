"""Removes a photo's metadata, such as where and when it was taken. Its pixels stay the same."""

from io import BytesIO
from typing import Any

from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile
from pillow_heif import open_heif

from rnca_gui.data.readers.files import reading
from rnca_gui.data.readers.images import Photo

# These two say how the colours are coded.
_NEEDED_SEGMENTS = ("APP0", "APP14")
_START, _END = b"\xff\xd8", b"\xff\xd9"


def without_metadata(content: bytes) -> bytes:
    photo, turn = Photo(content), Image.Exif()
    if photo.orientation != 1:
        turn[ExifTags.Base.Orientation] = photo.orientation
    with reading("an image"):
        match photo.image.format:
            case "JPEG" | "MPO":
                return _jpeg(content, turn)
            case "HEIF":
                return _heif(content)
            case "PPM" | "BMP" | "GIF":
                # They have neither EXIF nor XMP.
                return content
        return _saved_anew(photo.image, turn)


def _jpeg(content: bytes, turn: Image.Exif) -> bytes:
    """What follows the picture goes too: phones put videos there."""
    stream = BytesIO(content)
    segments = JpegImageFile(stream).applist
    header, scans = content[2 : stream.tell()], stream.read()
    for name, data in segments:
        if name not in _NEEDED_SEGMENTS:
            marker = 0xFE if name == "COM" else 0xE0 + int(name.removeprefix("APP"))
            header = header.replace(_segment(marker, data), b"", 1)
    exif = _segment(0xE1, turn.tobytes()) if turn else b""
    return _START + exif + header + scans.partition(_END)[0] + _END


def _segment(marker: int, data: bytes) -> bytes:
    return bytes([0xFF, marker]) + (len(data) + 2).to_bytes(2) + data


def _heif(content: bytes) -> bytes:
    """Each block is overwritten, since the file's index gives the place of everything after it."""
    for image in open_heif(content):
        info: dict[str, Any] = image.info
        others = [each["data"] for each in info["metadata"]]
        for block in filter(None, [info["exif"], info.get("xmp"), *others]):
            content = content.replace(block, bytes(len(block)))
    return content


def _saved_anew(image: Image.Image, turn: Image.Exif) -> bytes:
    """With lossless compression."""
    bare, saved = image.copy(), BytesIO()
    bare.info = {key: image.info[key] for key in image.info.keys() & {"transparency"}}
    if image.format == "TIFF":
        # Pillow heeds "white is zero" only up to 8 bits, and `Photo` does above that.
        tag, is_deep = ExifTags.Base.PhotometricInterpretation, image.mode.startswith(("I", "F"))
        tags = {tag: image.getexif().get(tag, 1)} if is_deep else {}
        bare.save(saved, "TIFF", tiffinfo=tags, compression="tiff_adobe_deflate")
    else:
        bare.save(saved, "PNG", exif=turn or None)
    return saved.getvalue()
