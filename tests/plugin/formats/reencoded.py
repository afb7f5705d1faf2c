"""Stores JPEGs through Pillow, as many ingestion scripts do by accident."""

from PIL import Image

from loaderbench.formats import files

read = files.read


def write(samples, folder):
    files.write(samples, folder)
    for path in folder.rglob("*.jpg"):
        Image.open(path).copy().save(path, quality=90)
