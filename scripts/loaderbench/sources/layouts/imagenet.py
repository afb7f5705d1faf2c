"""ImageNet's own forms: synset folders, the tar of tars, and the flat validation set.

`imagenet` reads synset folders, Kaggle's tree or the tar of tars. Validation labels come from the
devkit, `LOC_val_solution.csv` or a list of synsets, inside the source or beside it.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from functools import partial

from loaderbench.errors import UserError
from loaderbench.sources.archives import open_archive
from loaderbench.sources.layouts.folders import below_the_top
from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import Entry, Listing
from loaderbench.sources.names import folder_of, stem_of
from loaderbench.sources.tree import File, Tree, read_table
from loaderbench.workloads.source_files import archive_stem, medium_of

SYNSET = re.compile(r"n\d{8}")
_VALIDATION_IMAGE = re.compile(r"ILSVRC2012_val_(\d{8})", re.IGNORECASE)
_SOLUTION_ROW = re.compile(r"ILSVRC2012_val_(\d{8})\S*?\W+(n\d{8})", re.IGNORECASE)
_GROUND_TRUTH = "ILSVRC2012_validation_ground_truth.txt"


def synset_archives(source: Source) -> dict[str, str]:
    stems = {name: archive_stem(posixpath.basename(name)) for name in source.files}
    return {stem: name for name, stem in stems.items() if stem and SYNSET.fullmatch(stem)}


def imagenet(source: Source) -> Iterator[Reading]:
    found = partial(Reading, layout="imagenet", weight=Weight.STATED)
    below = source.once(below_the_top)
    synsets = {name: parts[0] for name, parts in below.items() if parts}
    synsets = synsets or {name: posixpath.basename(folder_of(name)) for name in below}
    if all(map(SYNSET.fullmatch, set(synsets.values()))):
        why = "the images lie in a folder for each synset"
        yield found(why=why, targets=synsets, lacking="outside every class folder")
    elif all(map(_validation_number, source.samples)):
        file, by_number = _validation_synsets(source)
        for name in source.samples:
            if _validation_number(name) not in by_number:
                raise UserError(f"the ImageNet validation labels have no entry for {name}.")
        yield found(
            why=f"these are its validation images, and {file} labels them",
            targets={name: by_number[_validation_number(name)] for name in source.samples},
            uses={file, *source.label_files, *(n for n in source.files if "devkit" in n)},
        )


def _validation_number(name: str) -> int:
    found = _VALIDATION_IMAGE.fullmatch(stem_of(name))
    return int(found[1]) if found else 0


def read_tar_of_tars(source: Source) -> Listing:
    def open_class(synset: str, name: str) -> list[Entry]:
        members = open_archive(name, source.files[name], source.text).items()
        return [
            Entry(f"{synset}/{each}", synset, file) for each, file in members if medium_of(each)
        ]

    archives = synset_archives(source)
    source.explained.update(archives.values())
    # Opening classes out of order would decompress the whole for each of them.
    is_eager = any(source.files[name].container.sequential for name in archives.values())
    return Listing(
        layout="imagenet",
        why=f"there is an archive for each of {len(archives):,} synsets",
        read=File.read,
        groups={
            synset: open_class(synset, name).copy if is_eager else partial(open_class, synset, name)
            for synset, name in archives.items()
        },
    )


def _validation_synsets(source: Source) -> tuple[str, dict[int, str]]:
    """The file of validation labels, and its synsets by image number, which starts at 1."""
    tables = {name: source.files[name] for name in source.label_files or source.files}
    for name in [name for name in tables if "devkit" in name and archive_stem(name)]:
        tables |= open_archive(name, tables[name], source.text)
    by_basename = {posixpath.basename(name): file for name, file in tables.items()}
    if {"meta.mat", _GROUND_TRUTH} <= by_basename.keys():
        return "the devkit", _from_devkit(by_basename)
    for name in tables:
        if source.label_files or (name.endswith((".txt", ".csv")) and "val" in name.lower()):
            text = source.text.glance(read_table(name, tables[name]))
            if rows := _SOLUTION_ROW.findall(text):
                return name, {int(number): synset for number, synset in rows}
            if (words := text.split()) and all(map(SYNSET.fullmatch, words)):
                return name, dict(enumerate(words, 1))
    raise UserError(
        "these are ImageNet's validation images, and their labels were not found. Set `labels` to "
        "the devkit, LOC_val_solution.csv or a list of one synset a line; or set `layout: flat`."
    )


def _from_devkit(devkit: Tree) -> dict[int, str]:
    """The ground truth holds the devkit's own ids, which are not the places of sorted synsets."""
    from scipy.io import loadmat  # slow to import

    meta, truth = (read_table(name, devkit[name]) for name in ("meta.mat", _GROUND_TRUTH))
    try:
        synsets = loadmat(io.BytesIO(meta), simplify_cells=True)["synsets"]
        names = {int(each["ILSVRC2012_ID"]): str(each["WNID"]) for each in synsets}
        return {n: names[int(word)] for n, word in enumerate(truth.split(), 1)}
    except Exception as error:  # scipy raises many kinds
        raise UserError(f"the ImageNet devkit is damaged: {error!r}.") from error
