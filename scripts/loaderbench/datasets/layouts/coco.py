"""COCO's JSON annotations: boxes or captions."""

import json
import math
import posixpath
from typing import Any

from loaderbench.datasets.layouts.image_finder import ImageFinder
from loaderbench.datasets.layouts.source import Source
from loaderbench.datasets.listing import Listing
from loaderbench.datasets.splits import split_mentioned
from loaderbench.datasets.spreadsheet import decode_text
from loaderbench.datasets.tree import read_table
from loaderbench.errors import UserError
from loaderbench.model.plain import Document

# Past this many JSON files they are per-image sidecars, and only telling names are opened.
FEW_JSON_FILES = 20
_TELLING = ("instances", "captions", "annotations", "coco")


def is_coco(source: Source) -> bool:
    return bool(source.all_images) and any(
        _is_coco_file(source, name) for name in _json_files(source)
    )


def read_coco(source: Source) -> Listing:
    wanted = source.spec.layout
    finder = ImageFinder(source.images)
    names = [name for name in _json_files(source) if _is_coco_file(source, name)]
    if wanted is None and any("captions" in name for name in names) and len(names) > 1:
        source.notes.append("Boxes are used; layout: coco-captions takes the captions.")
    # Annotations for images that the user never downloaded are common, so each file is tried.
    preferred = "captions" if wanted == "coco-captions" else "instances"
    split = source.spec.split or split_mentioned(posixpath.dirname(source.images[0]))
    names.sort(
        key=lambda name: (preferred not in name, split_mentioned(name) != (split or "train"))
    )
    for name in names:
        try:
            if listing := _read(source, name, finder, wanted):
                return listing
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise UserError(f"{name} is not valid COCO JSON: {error!r}.") from error
    raise UserError(
        f"no COCO file has {wanted or 'annotations'} for images such as {source.images[0]}."
    )


def _json_files(source: Source) -> list[str]:
    names = [name for name in source.tables_ending("json") if "keypoints" not in name]
    if len(names) > FEW_JSON_FILES:
        return [
            name for name in names if any(word in posixpath.basename(name) for word in _TELLING)
        ]
    return names


def _is_coco_file(source: Source, name: str) -> bool:
    if posixpath.basename(name).startswith(("instances_", "captions_")):
        return True
    text = decode_text(read_table(name, source.tables[name]))
    return '"images"' in text and '"annotations"' in text


def _without_masks(item: Document) -> Document:
    item.pop("segmentation", None)  # most of the file, and unused
    return item


def _read(source: Source, name: str, finder: ImageFinder, wanted: str | None) -> Listing | None:
    document = json.loads(
        decode_text(read_table(name, source.tables[name])), object_hook=_without_masks
    )
    notes = sorted(document["annotations"], key=lambda note: note.get("id", 0))
    has_captions = any("caption" in note and "bbox" not in note for note in notes)
    layout = "coco-captions" if has_captions else "coco-boxes"
    files = {}
    for image in document["images"]:
        found = finder.matches(image["file_name"])
        if len(found) > 1:
            raise UserError(f"{name}: '{image['file_name']}' could be {' or '.join(found[:2])}.")
        if found:
            files[image["id"]] = found[0]
    if not files or wanted not in (None, layout):
        return None
    if absent := len(document["images"]) - len(files):
        source.notes.append(f"{absent:,} images in {name} are not in the source.")
    notes = [note for note in notes if note["image_id"] in files]
    targets: dict[str, Any]
    if has_captions:  # the first of an image's several
        targets = {files[note["image_id"]]: note["caption"].strip() for note in reversed(notes)}
    else:
        categories = {each["id"]: str(each["name"]) for each in document["categories"]}
        targets = {file: [] for file in files.values()}
        for note in notes:
            targets[files[note["image_id"]]].append([*_box(note), categories[note["category_id"]]])
    source.skipped += [
        (each, f"not annotated in {name}") for each in source.images if each not in targets
    ]
    return source.listing(layout, targets.items(), layout.removeprefix("coco-"))


def _box(note: Document) -> list[float]:
    box = [float(value) for value in note["bbox"]]
    if len(box) != 4 or not all(map(math.isfinite, box)):
        raise ValueError(f"annotation {note.get('id')} has the bbox {note['bbox']}")
    return box
