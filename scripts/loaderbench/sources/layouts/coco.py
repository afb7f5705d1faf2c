"""COCO's JSON annotations: boxes or captions.

`coco-boxes` leaves out crowd regions, and keeps images without a box. `coco-captions` takes an
image's first caption. The JSON may lie in `annotations/` beside the source.
"""

import json
import math
import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

from loaderbench.errors import UserError
from loaderbench.model.plain import Document
from loaderbench.sources.layouts.columns import further_captions
from loaderbench.sources.layouts.image_finder import Join
from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.layouts.twins import whole_files
from loaderbench.sources.splits import split_mentioned

_NAMED_KINDS = ("instances_", "captions_")
_OTHER_TASKS = ("keypoints", "panoptic", "stuff_", "image_info")
_BOTH = "Boxes are used, as with `layout: coco-boxes`; `layout: coco-captions` takes the captions."


class Annotated(NamedTuple):
    task: str
    targets: dict[str, Any]
    notes: list[str]


def coco_files(source: Source) -> list[str]:
    return [
        name
        for name in whole_files(source, "json")
        if not any(word in posixpath.basename(name) for word in _OTHER_TASKS)
        and (posixpath.basename(name).startswith(_NAMED_KINDS) or _has_coco_keys(source, name))
    ]


def _has_coco_keys(source: Source, name: str) -> bool:
    text = source.text.glance(source.bytes_of(name))
    return '"images"' in text and '"annotations"' in text and '"file_name"' in text


def coco(source: Source) -> Iterator[Reading]:
    wanted, chosen = (source.spec.layout or "").removeprefix("coco-"), set(source.samples)
    all_names = source.once(coco_files)
    own = list(filter(source.may_label, all_names))
    preferred = [name for name in own if ("captions" in name) == (wanted == "captions")]
    captions = [name for name in own if "captions" in name and not wanted]
    # A file named for another split counts only if this split has none.
    for names in (preferred, own, [] if source.label_files else all_names):
        found = [
            Reading(
                layout=f"coco-{each.task}",
                why=f"{name} has COCO's {each.task} for the images",
                weight=Weight.STATED,
                task=each.task,
                targets=targets,
                file=name,
                uses={name, *captions},
                notes=each.notes
                + ([source.doubt(_BOTH)] if captions and each.task == "boxes" else []),
                lacking=f"not annotated in {name}",
            )
            for name in names
            if (each := source.once(annotated, name)).task == (wanted or each.task)
            and (targets := {n: t for n, t in each.targets.items() if n in chosen})
        ]
        if found:
            yield from [each for each in found if each.task == "boxes"] or found
            return


def _without_masks(item: Document) -> Document:
    if "segmentation" in item:  # most of the file, and unused
        item["segmentation"] = bool(item["segmentation"])
    return item


def annotated(source: Source, name: str) -> Annotated:
    try:
        return _annotated(
            source, name, json.loads(source.text_of(name), object_hook=_without_masks)
        )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{name} is not valid COCO JSON: {error!r}.") from error


def _annotated(source: Source, name: str, document: Document) -> Annotated:
    files, remarks = _joined(source, name, document["images"])
    # Annotations for images that the user never downloaded are common.
    if (absent := len(document["images"]) - len(files)) and not source.spec.in_place:
        remarks.append(f"{absent:,} images in {name} are not in the source.")
    notes = sorted(document["annotations"], key=lambda note: note.get("id", 0))
    has_captions = any("caption" in note and "bbox" not in note for note in notes)
    notes = [note for note in notes if note["image_id"] in files]
    if has_captions:  # the first of an image's several
        captions = {files[note["image_id"]]: note["caption"].strip() for note in reversed(notes)}
        if len(notes) > len(captions):
            remarks.append(further_captions(name))
        return Annotated("captions", captions, remarks)
    objects = [note for note in notes if not note.get("iscrowd")]
    if crowds := len(notes) - len(objects):
        remarks.append(f"{crowds:,} regions in {name} are crowds, and give no box.")
    if any(note.get("segmentation") or note.get("keypoints") for note in objects):
        text = (
            f"Not used: the masks or keypoints in {name}. `layout: coco-boxes` takes boxes alone."
        )
        remarks.append(source.doubt(text))
    categories = {each["id"]: str(each["name"]) for each in document["categories"]}
    targets: dict[str, Any] = {file: [] for file in files.values()}
    for note in objects:
        targets[files[note["image_id"]]].append([*_box(note), categories[note["category_id"]]])
    return Annotated("boxes", targets, remarks)


def _joined(source: Source, name: str, images: list[Document]) -> tuple[dict[Any, str], list[str]]:
    for loose in (False, True):
        join = Join(source.finder, name, split_mentioned(name), loose)
        try:
            found = {each["id"]: join.image_of(each["file_name"]) for each in images}
        except ValueError as error:
            raise UserError(f"{name}: {error}.") from error
        if files := {number: file for number, file in found.items() if file}:
            break
    return files, join.remarks()


def _box(note: Document) -> list[float]:
    box = [float(value) for value in note["bbox"]]
    if len(box) != 4 or not all(map(math.isfinite, box)):
        raise ValueError(f"annotation {note.get('id')} has the bbox {note['bbox']}")
    return box
