"""Chooses a corpus's files, and reads their documents one after another."""

from collections.abc import Iterator

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt
from loaderbench.sources.corpus.documents import Piece, pieces_of, states_splits
from loaderbench.sources.corpus.token_files import in_class_folders, index_of
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.splits import TRAIN, choose_split, present_as, splits_of_files
from loaderbench.workloads.medium import medium_named
from loaderbench.workloads.source_files import documents_among, suffix_of

MOST_SAMPLES, MOST_NAMED = 20_000_000, 1000


def packed_length(spec: DatasetSpec) -> int:
    medium = medium_named(spec.medium)
    return spec.length or medium.transforms[medium.default_transform][0].length


def files_of_the_split(source: Source) -> list[str]:
    """Sets the source's split too, by which any rows that state theirs are then chosen."""
    names = sorted(documents_among(source.files), key=lambda n: source.files[n].order)
    if not names:
        raise UserError("the source holds no text, JSON lines, parquet or token arrays.")
    splits, wanted = splits_of_files(names, source.notes), source.spec.split
    is_for_rows = wanted and present_as(wanted, set(splits.values())) not in splits.values()
    if is_for_rows:
        source.split = wanted
        names = [name for name in names if splits[name] in (None, TRAIN)]
        if not (names := [name for name in names if states_splits(source, name)]):
            raise UserError(f"split: the source has no split '{wanted}'.")
        return names
    source.split = choose_split(splits.values(), wanted, source.notes)
    return [name for name in names if splits[name] == source.split]


def name_unused(source: Source, names: list[str]) -> None:
    others = source.files.keys() - {*names, *map(index_of, names)}
    tables = {name for name in others if suffix_of(name) in ("csv", "tsv", "xml", "ann")}
    source.leave_out("tables or annotation", list(tables), Doubt("Only documents are read."))
    source.leave_out("other files", list(others - tables))
    if suffix_of(names[0]) == "txt" and in_class_folders(names):
        source.notes.append(
            Doubt(
                f"Files such as {names[0]} lie in folders that look like classes. Those are "
                "not kept as labels."
            )
        )


def first_piece(source: Source, names: list[str]) -> Piece:
    """It is read at once, so that most faults show before anything long begins."""
    first = next((p for name in names for p in pieces_of(source, name) if not p.is_empty), None)
    if first is None:
        raise UserError(f"the source holds no document of the split '{source.split or TRAIN}'.")
    return first


def all_pieces(source: Source, names: list[str]) -> Iterator[tuple[str, Piece, float]]:
    """Yields each piece that is not empty, with its file's name and the share of all read."""
    sizes = [source.files[n].container.size(source.files[n].key) for n in names]
    before, total = 0, max(1, sum(sizes))
    for name, size in zip(names, sizes, strict=True):
        for piece in pieces_of(source, name):
            if not piece.is_empty:
                yield name, piece, (before + size * piece.share_read) / total
            elif len(source.skipped) < MOST_NAMED:
                source.skipped.append((piece.where, "an empty document"))
        source.notes += [Doubt(n) for n in source.text.guesses.values() if n not in source.notes]
        before += size
