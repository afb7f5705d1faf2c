import io
import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from images import class_files, encoded, photo, write_files
from loaderbench.errors import UserError
from prepared import Prepared, spec_of

PHOTO = photo(0, (64, 48))
GREY = PHOTO.convert("L")


def rotated_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(PHOTO.transpose(Image.Transpose.ROTATE_90), exif=exif, quality=95)


def half_transparent():
    image = PHOTO.convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 32, 48))
    shown = PHOTO.copy()
    shown.paste("white", (0, 0, 32, 48))
    return encoded(image, "PNG"), shown


# The file, the picture that it shows, and why it is converted.
ODDITIES = {
    "grey.jpg": (encoded(GREY, quality=95), GREY, None),
    "progressive.JPG": (encoded(PHOTO, progressive=True, quality=95, subsampling=0), PHOTO, None),
    "cmyk.jpg": (encoded(PHOTO.convert("CMYK"), quality=95), PHOTO, "CMYK"),
    "rotated.jpeg": (rotated_by_exif(), PHOTO, "EXIF rotation"),
    "palette.png": (encoded(PHOTO.quantize(), "PNG"), PHOTO, "PNG"),
    "alpha.png": (*half_transparent(), "PNG with transparency"),
    "deep.png": (
        encoded(Image.fromarray(np.asarray(GREY, np.uint16) * 257), "PNG"),
        GREY,
        "PNG with more than 8 bits",
    ),
    "web.webp": (encoded(PHOTO, "WEBP", lossless=True), PHOTO, "WEBP"),
    "new.avif": (encoded(PHOTO, "AVIF", quality=95), PHOTO, "AVIF"),
    "really a png.JPEG": (encoded(PHOTO, "PNG"), PHOTO, "PNG"),
}


@pytest.mark.parametrize("name", ODDITIES)
def test_an_odd_image_keeps_its_bytes_and_decodes_to_its_picture(tmp_path, name):
    content, picture, _conversion = ODDITIES[name]
    dataset = Prepared(source=write_files(tmp_path, {name: content}))
    assert (dataset.images, dataset.manifest["conversions"]) == ([content], {})
    assert np.abs(dataset.pixels(name) - np.asarray(picture.convert("RGB"), int)).mean() < 6


@pytest.mark.parametrize("name", ODDITIES)
def test_re_encoding_changes_only_the_images_that_are_no_plain_jpeg(tmp_path, name):
    content, picture, conversion = ODDITIES[name]
    dataset = Prepared(source=write_files(tmp_path, {name: content}), keep_bytes=False)
    assert dataset.manifest["conversions"] == ({conversion: 1} if conversion else {})
    assert (dataset.images[0] == content) == (conversion is None)
    stored = Image.open(io.BytesIO(dataset.images[0]))
    assert (stored.format, dict(stored.getexif())) == ("JPEG", {})
    got, wanted = (np.asarray(each.convert("RGB"), int) for each in (stored, picture))
    assert np.abs(got - wanted).mean() < 6


@pytest.mark.parametrize(
    ("kind", "scale", "shift"),
    [
        (np.uint16, 16, 0),
        (np.uint16, 4, 0),
        (np.float32, 1, 0),
        (np.float32, 1 / 255, 0),
        (np.int32, 1, -128),
    ],
)
def test_deep_pixels_span_eight_bits_and_a_dark_image_stays_dark(tmp_path, kind, scale, shift):
    bright = np.asarray(GREY, float).copy()
    bright[:4, :4], bright[-4:, -4:] = 255, 0
    pictures = {"bright.tif": bright, "dark.tif": bright // 8}
    files = {
        name: encoded(Image.fromarray((values * scale + shift).astype(kind)), "TIFF")
        for name, values in pictures.items()
    }
    dataset = Prepared(source=write_files(tmp_path, files))
    for name, values in pictures.items():
        got = dataset.pixels(name)[..., 0]
        assert np.abs(got - values).mean() < 3


def test_litter_links_and_odd_names_change_nothing(tmp_path):
    files = class_files(6)
    clean = Prepared(source=write_files(tmp_path / "clean", files))
    names = iter(
        ["A B.JPG", "фото.jpeg", "写真 (1).Jpg", "deep/er.jpg", os.fsdecode(b"\xe9.jpg"), "$x'.jpg"]
    )
    odd = {f"{name.split('/')[0]}/{next(names)}": content for name, content in files.items()}
    litter = [".DS_Store", "cat/._A B.JPG", "__MACOSX/cat/x.jpg", "README.md", "dog/Thumbs.db"]
    source = write_files(tmp_path / "odd", odd | dict.fromkeys(litter, b"litter"))
    (source / "empty class").mkdir()
    (source / "owl").rename(tmp_path / "elsewhere")
    (source / "owl").symlink_to(tmp_path / "elsewhere")
    (source / "cat/loop").symlink_to(source)
    dataset = Prepared(source=source)
    assert (dataset.manifest["digest"], dataset.skipped) == (clean.manifest["digest"], {})


def png_claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    real = encoded(PHOTO, "PNG")
    return real[:8] + chunk + real[33:]


def test_unusable_images_are_listed_and_replaced(tmp_path):
    bad = {
        "cat/cut.jpg": encoded(photo(0, (300, 300)))[:-2000],
        "cat/empty.jpg": b"",
        "dog/page.jpg": b"<html>",
        "dog/bomb.png": png_claiming(60_000),
    }
    source = write_files(tmp_path, class_files(9) | bad)
    (source / "owl/broken.jpg").symlink_to("nowhere")
    dataset = Prepared(source=source, max_skipped=0.5)
    assert dataset.manifest["samples"] == 9
    assert list(dataset.skipped) == sorted([*bad, "owl/broken.jpg"])
    assert "truncated" in dataset.skipped["cat/cut.jpg"]
    assert "past the limit of 100,000,000 pixels" in dataset.skipped["dog/bomb.png"]
    subset = Prepared(source=source, max_skipped=1, samples=6)
    assert sorted(subset.targets) == ["cat", "cat", "dog", "dog", "owl", "owl"]
    with pytest.raises(UserError, match=r"past max_skipped \(5%\). For example"):
        Prepared(source=source)


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (lambda source: (source / "cat/new.jpg").write_bytes(b"x"), True),
        (lambda source: (source / "cat/000.jpg").write_bytes(b"x"), True),
        (lambda source: (source / "cat/000.jpg").rename(source / "dog/000.jpg"), True),
        (lambda source: (source / "labels.csv").write_text("x"), True),
        (lambda source: (source / ".DS_Store").write_bytes(b"x"), False),
    ],
)
def test_a_change_to_the_source_makes_the_dataset_stale(tmp_path, change, stale):
    before = spec_of(source=write_files(tmp_path, class_files(3)))
    change(tmp_path)
    assert (spec_of(source=tmp_path) != before) == stale
