"""The one way from samples to values: for training, a test set, `apply` and a dropped photo.

What needs Pillow is imported late, so that arrays and tables open without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnca_gui.arrays import Array, Floats, channels_of
from rnca_gui.data.encoding.encoded import Encoded
from rnca_gui.data.encoding.rows import encode_rows, flag_gaps, input_columns, is_data
from rnca_gui.data.guessing.features import check_features
from rnca_gui.data.input_format import ImageFormat, InputColumn, InputFormat, Order, TableFormat
from rnca_gui.data.labels import listing
from rnca_gui.data.readers.pixels import (
    as_images,
    grey_bytes,
    image_rows,
    raw_images,
    scale_of,
    to_bytes,
    with_channels,
)
from rnca_gui.data.samples import Samples
from rnca_gui.data.source import Alignment, Source
from rnca_gui.errors import UserError

TAKEN_AS_ALIGNED = "taken_as_aligned"


@dataclass(frozen=True)
class Encoder:
    """It is fitted to the training samples. A task then normalises the values that it gives."""

    format: InputFormat

    @classmethod
    def fit(
        cls, samples: Samples, features: Sequence[str], source: Source, alignment: Alignment
    ) -> tuple["Encoder", Encoded]:
        """Without `features`, pictures are learned on. Rows of pixels become `samples.images`."""
        if samples.photos is not None:
            from rnca_gui.data.encoding.images import fit_photos

            encoded, images = fit_photos(samples, source, alignment)
            return cls(InputFormat(None, images)), encoded
        if samples.images is not None and not features:
            table, encoded = None, Encoded(samples.row_names("image"), np.empty(0))
        else:
            check_features(samples, features)
            columns = input_columns({name: samples.columns[name].values for name in features})
            table = TableFormat(columns, tuple(samples.columns), source.without)
            encoded = encode_rows(samples, table)
            is_plain = (
                samples.may_be_pixels
                and not samples.has_pictures
                and not any(each.categories for each in columns)
            )
            if not (is_plain and find_images(samples, encoded.values, source, features)):
                return cls(InputFormat(table, None)), encoded
        assert samples.images is not None
        encoded.values, shape = image_rows(samples.images, alignment)
        order: Order = "columns" if samples.understood.get("pixels") == "columns" else "rows"
        images = ImageFormat(
            shape,
            samples.raw_images or raw_images(samples.images),
            alignment,
            "arrays",
            order=order,
        )
        return cls(InputFormat(table, images)), encoded

    def encode(self, samples: Samples, source: Source, eyes: Floats | None = None) -> Encoded:
        """Other samples, as those of training were. `eyes` are for images in an array."""
        table, images = self.format.table, self.format.images
        if images is None:
            assert table is not None
            samples.split_vectors()
            if samples.has_pictures and not samples.with_role("feature"):
                raise self.refusal_of_pictures()
            encoded = encode_rows(samples, table)
            encoded.unread = samples.short_rows()
            flag_gaps(encoded, table)
            return encoded
        if samples.photos is not None:
            from rnca_gui.data.encoding.images import encode_photos

            return encode_photos(samples, source, images)
        columns, gaps = self._unflatten(samples, source) if samples.images is None else ((), [])
        encoded = self._encode_arrays(samples, source, eyes)
        encoded.columns = columns
        encoded.unread |= (
            dict.fromkeys(gaps, "Some of its pixels are missing.") | samples.short_rows()
        )
        return encoded

    def is_data(self, cells: Sequence[str]) -> bool | None:
        """Whether a new table's first row is data, and no header. None if training cannot tell."""
        table = self.format.table
        if table is None or not (table.named or any(each.categories for each in table.columns)):
            return None
        return is_data(table, cells)

    def refusal_of_pictures(self) -> UserError:
        assert self.format.table is not None
        names = [column.name for column in self.format.table.columns]
        return UserError(
            f"Training was on {len(names):,} columns ({listing(names, 3)}), not on pixels. Give a "
            "table or an array of the same values: beside a test set's photos, as --test-features."
        )

    def as_bytes(self, stack: Array) -> Array:
        """Images on the training set's scale if their values fit that, and with its channels."""
        like = self.format.images
        assert like is not None
        if stack.dtype != np.uint8:
            low, high = float(stack.min()), float(stack.max())
            scale = scale_of(low, high)
            if like.raw.scale is not None:
                black, white = like.raw.scale
                # Values that were stretched to their own range have no fixed limits.
                slack = (white - black) / 2 if black else 0
                fractions = scale == (0, 1) and black == 0 and white > 1
                if black - slack <= low and high <= white + slack and not fractions:
                    scale = black, white
            stack = to_bytes(stack, scale)
        if stack.ndim == 3:
            return stack
        return (
            stack[..., :3]
            if min(stack.shape[3], channels_of(like.shape)) > 2
            else grey_bytes(stack)
        )

    def _unflatten(self, samples: Samples, source: Source) -> tuple[Sequence[str], list[int]]:
        """Makes `samples.images` of rows. Returns the columns used, and the rows with gaps."""
        like, columns = self.format.images, list[str]()
        assert like is not None
        if len(samples.vectors) == 1:
            [values] = samples.vectors.values()
        else:
            samples.split_vectors()
            count = sum(
                not column.is_text for column in samples.with_role("any", "feature").values()
            )
            sizes = (n for n in (count, count - 1, count - 2) if like.sides_of_row(n))
            numbered = (InputColumn(f"feature {i + 1}") for i in range(next(sizes, count)))
            rows = (
                encode_rows(samples, self.format.table or TableFormat(tuple(numbered)))
                if count
                else None
            )
            values, columns = (rows.values, list(rows.columns)) if rows else (np.empty((0, 0)), [])
        if not (values.size and find_images(samples, np.nan_to_num(values), source, columns, like)):
            height, width = like.raw.narrowest if like.origin == "arrays" else like.shape[:2]
            raise UserError(
                f"Training was on images: give photos, images as (n, height, width), or rows of "
                f"{height * width:,} pixels, and not rows of {values.shape[1]:,} numbers."
            )
        return columns, np.flatnonzero(np.isnan(values).any(axis=1)).tolist()

    def _encode_arrays(self, samples: Samples, source: Source, eyes: Floats | None) -> Encoded:
        like = self.format.images
        assert like is not None and samples.images is not None
        stack, names = self.as_bytes(samples.images), list(samples.row_names("image"))
        is_final = stack.shape[1:3] == like.shape[:2]
        if eyes is not None or not (
            is_final or (like.origin != "photos" and stack.shape[1:3] == like.raw.narrowest)
        ):
            from rnca_gui.data.encoding.images import as_photos, encode_photos

            photos = as_photos(list(stack), names, eyes)
            encoded = encode_photos(replace(samples, photos=photos), source, like)
            return replace(encoded, eyes=None, photo_hashes=None)
        rows, shape = stack.reshape(len(stack), -1), stack.shape[1:]
        if not is_final:
            rows, shape = image_rows(stack, like.alignment)
        encoded = Encoded(names, with_channels(rows, shape, channels_of(like.shape)))
        words = (
            "taken to be aligned by the eyes already, as the training photos were. If only "
            "resized, the result is unreliable: give the original photos."
        )
        encoded.flag(TAKEN_AS_ALIGNED, range(len(names) if like.by_eyes else 0), "image", words)
        return encoded


def find_images(
    samples: Samples,
    values: Array,
    source: Source,
    names: Sequence[str],
    like: ImageFormat | None = None,
) -> bool:
    """Makes these rows the samples' `images`, if they are the pixels of images."""
    sides = like.sides_of_row(values.shape[1]) if like else None
    if like and sides and source.shape is None:
        is_own = like.origin == "arrays" and source.pixels == "auto"
        source = source.replace(shape=sides, pixels=like.order if is_own else source.pixels)
    samples.images = as_images(values, source, samples.pixel_order, names)
    order = samples.pixel_order if source.pixels == "auto" else source.pixels
    if samples.images is not None or values.shape[1] >= 25:
        samples.understood["pixels"] = "no" if samples.images is None else order
    if samples.images is not None:
        samples.understood["shape"] = "{},{}".format(*samples.images.shape[1:3])
    return samples.images is not None
