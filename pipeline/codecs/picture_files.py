"""Picture files to arrays and back, as a viewer shows them and with nothing measured left out."""

import contextlib
import functools
import io
import logging
import math
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from pipeline import files
from pipeline.errors import UserError

MAX_PIXELS = 100_000_000
SMOOTH = Image.Resampling.BILINEAR
EXTENSIONS = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm"}
    | {".tif", ".tiff", ".webp"}
)

_PILLOW_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_BYTE = 24
_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels"

# MAX_PIXELS is the limit here, and Pillow's warning starts below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# libpng remarks on every interlaced file.
logging.getLogger("imagecodecs").setLevel(logging.ERROR)


class PictureFile(NamedTuple):
    """A picture that is yet to be decoded: all of a file, or one of the panels side by side in it."""

    path_or_data: str | bytes
    panel: int = 0
    panels: int = 1

    def read(self) -> bytes:
        if isinstance(self.path_or_data, bytes):
            return self.path_or_data
        try:
            return files.read_bytes(self.path_or_data)
        except (FileNotFoundError, PermissionError) as error:
            raise UserError(str(error.strerror).lower()) from None

    def cut_panel(self, pixels: np.ndarray) -> np.ndarray:
        width, rest = divmod(pixels.shape[1], self.panels)
        if rest:
            raise UserError(f"its width of {pixels.shape[1]} does not divide into {self.panels} panels")
        return pixels[:, self.panel * width : (self.panel + 1) * width]


def decode_colours(data: bytes, size_hint: tuple[int, ...] | None = None) -> np.ndarray:
    """[H, W, C] of uint8, uint16 or float32: upright, with transparency laid on white.

    A plain JPEG comes at the (height, width) of `size_hint`, which is faster than resizing it afterwards.
    """
    with _reasons():
        if data.startswith(_TIFF_MAGIC) and (pixels := _decode_measurements(data)) is not None:
            return pixels
        image = _open(data)
        if size_hint and image.format == "JPEG" and image.mode in ("L", "RGB") and _orientation(image) == 1:
            return np.atleast_3d(np.asarray(image.resize((size_hint[1], size_hint[0]), SMOOTH)))
        return _upright(_colours(image, data), _orientation(image))


def decode_indices(data: bytes) -> tuple[np.ndarray, np.ndarray | None]:
    """The numbers stored in a file as upright [H, W, C], and its palette if it has one."""
    with _reasons():
        image = _open(data)
        if image.format in ("JPEG", "MPO"):
            raise UserError("JPEG blurs class numbers, so a label map must be PNG or TIFF")
        if getattr(image, "n_frames", 1) > 1:
            raise UserError("it has several pages, and a label map has one")
        pixels = _upright(_storable(np.atleast_3d(np.asarray(image))), _orientation(image))
        palette = image.getpalette() if image.mode == "P" else None
        return pixels, None if palette is None else np.reshape(palette, (-1, 3))


def encode(pixels: np.ndarray) -> tuple[bytes, str]:
    """PNG for grey and colour integers. TIFF for the rest, where PNG would make a channel alpha."""
    import tifffile

    pixels = np.ascontiguousarray(pixels)
    channels = pixels.shape[2]
    if pixels.dtype.kind == "u" and channels in (1, 3):
        return bytes(imagecodecs.png_encode(pixels)), ".png"
    buffer = io.BytesIO()
    if channels == 1:
        tifffile.imwrite(buffer, pixels[..., 0], compression="zlib")
    else:
        tifffile.imwrite(buffer, pixels, photometric="minisblack", planarconfig="contig", compression="zlib")
    return buffer.getvalue(), ".tif"


def to_pillow(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def cast(pixels: np.ndarray, dtype: Any) -> np.ndarray:
    """Rounds and clips where `dtype` holds whole numbers."""
    if pixels.dtype != dtype and np.dtype(dtype).kind == "u":
        pixels = np.clip(np.rint(pixels), 0, np.iinfo(dtype).max)
    return pixels.astype(dtype, copy=False)


@contextlib.contextmanager
def _reasons() -> Iterator[None]:
    try:
        yield
    except UserError, MemoryError:
        raise
    except UnidentifiedImageError:
        raise UserError("it is not a picture in a known format") from None
    except Image.DecompressionBombError:
        raise UserError(_TOO_LARGE) from None
    except Exception as error:  # Each decoder has exceptions of its own for a damaged file.
        raise UserError(f"it is damaged ({error})") from None


@functools.cache
def _formats_with_heic() -> tuple[str, ...]:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return (*_PILLOW_FORMATS, "HEIF")


def _open(data: bytes) -> Image.Image:
    image = Image.open(
        io.BytesIO(data), formats=_formats_with_heic() if data[4:8] == b"ftyp" else _PILLOW_FORMATS
    )
    if image.width * image.height > MAX_PIXELS:
        raise UserError(_TOO_LARGE)
    return image


def _colours(image: Image.Image, data: bytes) -> np.ndarray:
    if image.format == "PNG" and data[_PNG_DEPTH_BYTE] != 8 and image.mode != "P":
        # Pillow cuts 16-bit colour to 8 bits, and misses transparency in grey of under 8.
        pixels = np.atleast_3d(imagecodecs.png_decode(data))
        return _on_white(pixels) if pixels.shape[2] in (2, 4) else pixels
    if image.mode.startswith(("I", "F")):
        return _storable(np.atleast_3d(np.asarray(image)))
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        return _on_white(np.asarray(image.convert(mode + "A")))
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def _on_white(pixels: np.ndarray, premultiplied: bool = False) -> np.ndarray:
    white = np.iinfo(pixels.dtype).max
    opacity = pixels[..., -1] / np.float32(white)
    planes = (plane if premultiplied else plane * opacity for plane in np.moveaxis(pixels[..., :-1], 2, 0))
    return np.dstack([cast(plane + white * (1 - opacity), pixels.dtype) for plane in planes])


def _orientation(image: Image.Image) -> int:
    """For a TIFF, ask once the pixels are loaded: Pillow has then turned it, and dropped the tag."""
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def _storable(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype.kind in "ub" and pixels.dtype.itemsize <= 2:
        return pixels.astype(f"u{pixels.dtype.itemsize}", copy=False)
    pixels = pixels.astype(np.float32, copy=False)
    if not np.isfinite(pixels).all():
        raise UserError("it has pixels that are not finite numbers")
    return pixels


def _decode_measurements(data: bytes) -> np.ndarray | None:
    """A TIFF with every page and sample as a channel. None for palettes, CMYK and the like: Pillow's job."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages.first
        if page.photometric.name not in ("MINISBLACK", "RGB") or page.bitspersample < 8:  # type: ignore[attr-defined]
            if len(tiff.pages) > 1:
                raise UserError("it has several pages that are not plain grey or RGB")
            return None
        stacks = [series for series in tiff.series if not series.keyframe.is_reduced]
        if sum(math.prod(series.shape) for series in stacks) > MAX_PIXELS * page.samplesperpixel:
            raise UserError(_TOO_LARGE)
        planes = [_channels_last(series.asarray(), series.axes) for series in stacks]
        if len({plane.shape[:2] for plane in planes}) > 1:
            raise UserError("its pages differ in size")
        pixels = _storable(np.dstack(planes))
        # Array libraries tag any fourth channel as alpha, so the tag counts only in files from elsewhere.
        from_array = tiff.is_shaped or tiff.is_ome or tiff.is_imagej
        tagged_alpha = page.extrasamples in ((1,), (2,)) and pixels.shape[2] == page.samplesperpixel
        could_be_alpha = pixels.dtype == np.uint8 or (
            pixels.dtype == np.uint16 and pixels[..., -1].max() == 65535
        )
        if tagged_alpha and could_be_alpha and not from_array:
            pixels = _on_white(pixels, premultiplied=page.extrasamples == (1,))
        return _upright(pixels, page.tags.valueof("Orientation", 1))


def _channels_last(stack: np.ndarray, axes: str) -> np.ndarray:
    if axes == "QYX" and stack.shape[2] < min(stack.shape[:2]):
        return stack  # An [H, W, C] array saved without axes, which became H pages of W by C.
    stack = np.moveaxis(stack, (axes.index("Y"), axes.index("X")), (0, 1))
    return stack.reshape(*stack.shape[:2], -1)
