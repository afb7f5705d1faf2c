"""ImageNet's own forms: synset folders, the tar of tars, and the flat validation set."""

import io
import posixpath
import re
from functools import partial

from loaderbench.datasets.archives import open_archive
from loaderbench.datasets.layouts.folders import class_of_each, read_class_folders
from loaderbench.datasets.layouts.source import Source, stem_of
from loaderbench.datasets.listing import Entry, Listing
from loaderbench.datasets.spreadsheet import decode_text
from loaderbench.datasets.tree import File, Tree, read_table
from loaderbench.errors import UserError
from loaderbench.model.source_files import archive_stem, is_image

SYNSET = re.compile(r"n\d{8}")
_VALIDATION_IMAGE = re.compile(r"ILSVRC2012_val_(\d{8})", re.IGNORECASE)
_SOLUTION_ROW = re.compile(r"ILSVRC2012_val_(\d{8})\S*?\W+(n\d{8})", re.IGNORECASE)
_GROUND_TRUTH = "ILSVRC2012_validation_ground_truth.txt"


def synset_archives(source: Source) -> dict[str, str]:
    stems = {name: archive_stem(posixpath.basename(name)) for name in source.files}
    return {stem: name for name, stem in stems.items() if stem and SYNSET.fullmatch(stem)}


def is_imagenet(source: Source) -> bool:
    if not source.images:
        return bool(synset_archives(source))
    return _in_synset_folders(source) or all(map(_validation_number, source.images))


def read_imagenet(source: Source) -> Listing:
    if not source.images:
        return _read_tar_of_tars(source)
    if _in_synset_folders(source):
        return read_class_folders(source, "imagenet")
    synsets = _validation_synsets(source)
    for name in source.images:
        if _validation_number(name) not in synsets:
            raise UserError(f"the ImageNet validation labels have no entry for {name}.")
    return source.listing("imagenet", ((n, synsets[_validation_number(n)]) for n in source.images))


def _in_synset_folders(source: Source) -> bool:
    classes = set(filter(None, class_of_each(source).values()))
    classes = classes or {posixpath.basename(posixpath.dirname(source.images[0]))}
    return all(map(SYNSET.fullmatch, classes))


def _validation_number(name: str) -> int:
    found = _VALIDATION_IMAGE.fullmatch(stem_of(name))
    return int(found[1]) if found else 0


def _read_tar_of_tars(source: Source) -> Listing:
    def open_class(synset: str, name: str) -> list[Entry]:
        members = open_archive(name, source.files[name]).items()
        return [Entry(f"{synset}/{each}", synset, file) for each, file in members if is_image(each)]

    archives = synset_archives(source)
    if any(source.files[name].container.sequential for name in archives.values()):
        # Opening classes out of order would decompress the whole for each of them.
        groups = {synset: open_class(synset, name).copy for synset, name in archives.items()}
        return Listing("imagenet", File.read, dict(groups))
    return Listing(
        "imagenet", File.read, {s: partial(open_class, s, n) for s, n in archives.items()}
    )


def _validation_synsets(source: Source) -> dict[int, str]:
    """By image number, which starts at 1."""
    tables = dict(source.tables)
    for name in [name for name in tables if "devkit" in name and archive_stem(name)]:
        tables |= open_archive(name, tables[name])
    by_basename = {posixpath.basename(name): file for name, file in tables.items()}
    if {"meta.mat", _GROUND_TRUTH} <= by_basename.keys():
        return _from_devkit(by_basename)
    for name in tables:
        if source.label_files or (name.endswith((".txt", ".csv")) and "val" in name.lower()):
            text = decode_text(read_table(name, tables[name]))
            if rows := _SOLUTION_ROW.findall(text):
                return {int(number): synset for number, synset in rows}
            if (words := text.split()) and all(map(SYNSET.fullmatch, words)):
                return dict(enumerate(words, 1))
    raise UserError(
        "these are ImageNet's validation images, and their labels were not found. Set `labels` to "
        "the devkit, LOC_val_solution.csv or a list of one synset a line; or set layout: flat."
    )


def _from_devkit(devkit: Tree) -> dict[int, str]:
    """The ground truth holds the devkit's own ids, which are not the places of sorted synsets."""
    from scipy.io import loadmat  # slow to import

    meta, truth = (read_table(name, devkit[name]) for name in ("meta.mat", _GROUND_TRUTH))
    try:
        synsets = loadmat(io.BytesIO(meta), simplify_cells=True)["synsets"]
        names = {int(each["ILSVRC2012_ID"]): str(each["WNID"]) for each in synsets}
        return {n: names[int(word)] for n, word in enumerate(decode_text(truth).split(), 1)}
    except Exception as error:  # scipy raises many kinds
        raise UserError(f"the ImageNet devkit is damaged: {error!r}.") from error
