"""Test images, cut from the public-domain and CC0 photographs that scikit-image ships."""

import io
import random
from functools import cache

import skimage.data
from PIL import Image


@cache
def photographs():
    names = ("astronaut", "coffee", "chelsea", "rocket")
    return [Image.fromarray(getattr(skimage.data, name)()) for name in names]


def photo(number, size=(96, 72)):
    """A different picture for each number."""
    rng = random.Random(number)
    whole = photographs()[number % 4]
    left, top = rng.randrange(whole.width // 3), rng.randrange(whole.height // 3)
    box = left, top, left + whole.width * 2 // 3, top + whole.height * 2 // 3
    return whole.resize(size, box=box)


def encoded(image, image_format="JPEG", **options):
    output = io.BytesIO()
    image.save(output, image_format, **options)
    return output.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def class_files(count, classes=("cat", "dog", "owl"), mixed_sizes=False):
    return {
        f"{classes[n % len(classes)]}/{n:03}.jpg": encoded(
            photo(n, (96 + 7 * (n % 5), 72 + 11 * (n % 7)) if mixed_sizes else (96, 72))
        )
        for n in range(count)
    }


def odd_files():
    return class_files(3, mixed_sizes=True) | {
        "cat/grey.jpg": encoded(photo(50).convert("L")),
        "dog/progressive.jpg": encoded(photo(51), progressive=True),
    }


def tinted(count, size=(32, 32)):
    """Pictures whose colour gives their class away."""
    tints = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
    return {
        f"{name}/{n}.jpg": encoded(Image.blend(photo(n, size), Image.new("RGB", size, tint), 0.6))
        for n in range(count)
        for name, tint in tints.items()
    }


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
