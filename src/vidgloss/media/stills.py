"""A still image as one frame. Pillow reads it, as for published features: ffmpeg decodes a JPEG a little otherwise."""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from vidgloss.media.faults import DAMAGED, UNREADABLE, MediaError, reading

TOO_LARGE = "image too large"

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")  # whatever the suffix. Others start programs
MAX_BYTES = 1 << 30
FULL_SIZE_PIXELS, REDUCED_SIDE = 1 << 26, 4096  # an image of more pixels is reduced as it is read
MAX_ASPECT = 32  # encoders enlarge the short side, so a longer strip would fill the memory

# Pillow warns from 89 million pixels, which are reduced here, and refuses twice as many.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_still(file: Path) -> NDArray[np.uint8]:
    """Upright RGB, (height, width, 3), on white where it is transparent. An animation gives its first frame."""
    with reading(file):  # apart from decoding, so that a fault of the disk is not taken for damage
        if (size := file.stat().st_size) > MAX_BYTES:
            raise MediaError(TOO_LARGE, f"it has {size:,} bytes")
        content = file.read_bytes()
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            return _frame(image)
    except Image.DecompressionBombError as error:
        raise MediaError(TOO_LARGE, str(error).partition(",")[0]) from None
    except UnidentifiedImageError:
        raise MediaError(UNREADABLE, f"it is none of {', '.join(FORMATS)}") from None
    except MediaError, MemoryError:
        raise
    except Exception as error:  # each of Pillow's decoders has its own
        raise MediaError(DAMAGED, f"Pillow: {error}") from None


def _frame(image: Image.Image) -> NDArray[np.uint8]:
    if is_huge := image.width * image.height > FULL_SIZE_PIXELS:
        image.draft(None, (REDUCED_SIDE // 2, REDUCED_SIDE // 2))
    ImageOps.exif_transpose(image, in_place=True)
    image = _rgb(image)
    width, height = (min(side, MAX_ASPECT * min(image.size)) for side in image.size)
    if (width, height) != image.size:
        left, top = (image.width - width) // 2, (image.height - height) // 2
        image = image.crop((left, top, left + width, top + height))
    if is_huge:
        image.thumbnail((REDUCED_SIDE, REDUCED_SIDE))
    return np.array(image)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        raise MediaError(UNREADABLE, "floating-point pixels have no fixed white. Save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip at 255
        levels = np.asarray(image)
        grey = (levels.clip(0, 0xFFFF) >> 8).astype(np.uint8)
        grey[levels == image.info.get("transparency", -1)] = 255
        image = Image.fromarray(grey)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
