"""Gives each image its mask: by a table's column, or as its twin by name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from loaderbench.errors import UserError, suggest
from loaderbench.sources.layouts.manifest import WRITE_A_MANIFEST
from loaderbench.sources.layouts.masks import stems_of_its_image, suspected_masks
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.layouts.tables import Table, find_tables
from loaderbench.sources.names import (
    folder_of,
    is_role,
    names_a_mask,
    stem_of,
    without_roles,
    words_of,
)
from loaderbench.sources.splits import split_mentioned, split_named

# Of several masks for an image: Cityscapes' 19 classes, its raw ones, and VOC's classes.
_USUAL_KINDS = ("labelTrainIds", "labelIds", "SegmentationClass")


def find_masks(source: Source) -> dict[str, str]:
    """Maps the images of every split to their masks."""
    images = list(filter(source.is_sample, source.files))
    if not images:
        raise UserError("the source holds no images.")
    masks = _by_tables(replace(source, all_samples=images, _kept={})) or _by_names(source, images)
    if not masks:
        raise UserError(f"no image has a mask of the same name. To pair them, {WRITE_A_MANIFEST}.")
    source.explained.update(masks.values())
    rest = [name for name in images if name not in masks and name not in source.explained]
    source.leave_out("images without a mask", rest, "")
    _keep_the_lists_for_segmentation(source)
    return masks


def _by_tables(source: Source) -> dict[str, str]:
    masks: dict[str, str] = {}
    for table in find_tables(source):
        is_wanted = not source.label_files or table.name in source.label_files
        if is_wanted and (column := _mask_column(table)):
            source.explained.add(table.name)
            for where, image, mask in _named_pairs(table, column):
                if masks.setdefault(image, mask) != mask:
                    raise UserError(f"{where}: {image} has two masks, {masks[image]} and {mask}.")
    return masks


def _mask_column(table: Table) -> str | None:
    asked, join = table.source.spec.label_column, table.join()
    for column in table.other_columns:
        cells = (str(row.get(column)) for row in table.sample)
        if (column == asked or (not asked and names_a_mask(column))) and any(
            "." in cell and join.image_of(cell) for cell in cells
        ):
            return column
    return None


def _named_pairs(table: Table, column: str) -> Iterator[tuple[str, str, str]]:
    of_masks = table.join()
    for where, row, image, split in table.joined(table.join()):
        try:
            mask = of_masks.image_of(str(row.get(column)), split)
        except ValueError as error:
            raise UserError(f"{where}: {error}.") from error
        if not image or not mask or image == mask:
            raise UserError(
                f"{where}: there is no file '{row.get(column if image else table.file_column)}'."
            )
        yield where, image, mask


def _by_names(source: Source, images: list[str]) -> dict[str, str]:
    suspects, by_stem = suspected_masks(source, images), dict[str, list[str]]()
    for name in images:
        if name not in suspects:
            for stem in {stem_of(name), _without_role(stem_of(name))}:
                by_stem.setdefault(stem, []).append(name)
    by_kind: dict[str, dict[str, str]] = {}
    for mask in sorted(suspects):
        if image := _image_of(mask, by_stem):
            masks = by_kind.setdefault(_kind_of(mask, image), {})
            if masks.setdefault(image, mask) != mask:
                raise UserError(
                    f"both {masks[image]} and {mask} may be the mask of {image}. To say which, "
                    f"{WRITE_A_MANIFEST}."
                )
    paired = {mask for masks in by_kind.values() for mask in masks.values()}
    lone = source.doubt("No image of the same name was found for them.")
    source.leave_out("masks without an image", list(suspects - paired) if paired else [], lone)
    chosen = _of_one_kind(by_kind, source.spec.label_column)
    source.leave_out("masks of other kinds", list(paired - set(chosen.values())))
    return chosen


def _without_role(stem: str) -> str:
    """The stem `7` for `7_img` or `7.rgb`."""
    bare, affix = re.split(r"[._-](?=[^._-]+$)|$", stem, maxsplit=1)
    return bare if is_role(affix.lower()) else stem


def _image_of(mask: str, by_stem: dict[str, list[str]]) -> str | None:
    """The namesake in the parallel folder, or else the only one in the mask's split."""
    folder = folder_of(mask)
    for stem in stems_of_its_image(stem_of(mask)):
        named = by_stem.get(stem, [])
        near = [n for n in named if without_roles(folder_of(n)) == without_roles(folder)]
        if not near:
            near = [n for n in named if split_mentioned(folder_of(n)) == split_mentioned(folder)]
        if near:
            return near[0] if len(near) == 1 else None
    return None


def _kind_of(mask: str, image: str) -> str:
    """What the mask's path has that the image's lacks, such as `gtFine_gtFine_labelIds`."""
    own = [part for part in folder_of(mask).split("/") if part not in image.split("/")]
    parts = [
        "_".join(w for w in words_of(p) if not split_named(w)) if split_mentioned(p) else p
        for p in own
    ]
    stem = stem_of(mask)
    if _without_role(stem_of(image)) in stem:
        rest = stem.replace(_without_role(stem_of(image)), "", 1)
    else:
        rest = "_".join(part for part in stem.split("_") if part not in stem_of(image).split("_"))
    return "_".join(filter(None, [*parts, rest.strip("._-")])) or mask.rpartition(".")[2]


def _of_one_kind(by_kind: dict[str, dict[str, str]], asked: str | None) -> dict[str, str]:
    pooled = {image: mask for masks in by_kind.values() for image, mask in masks.items()}
    if not pooled or (not asked and len(pooled) == sum(map(len, by_kind.values()))):
        return pooled
    for wanted in [asked] if asked else _USUAL_KINDS:
        if len(fitting := [k for k in by_kind if k.endswith(wanted)]) == 1 or wanted in by_kind:
            return by_kind.get(wanted) or by_kind[fitting[0]]
    if asked:
        raise UserError(f"label_column: no masks are called '{asked}'. {suggest(asked, by_kind)}")
    choices = " or ".join(f"`label_column: {kind}`" for kind in list(by_kind)[:8])
    raise UserError(f"images have several masks. Set {choices}.")


def _keep_the_lists_for_segmentation(source: Source) -> None:
    """Pascal VOC splits its images in another way for each task."""
    lists = [name for name in source.files if "ImageSets/" in name]
    if any("ImageSets/Segmentation/" in name for name in lists):
        source.other_folds.update(n for n in lists if "ImageSets/Segmentation/" not in n)
        source.leave_out("lists for other tasks", list(source.other_folds))
