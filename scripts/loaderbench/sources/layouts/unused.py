"""Names every file and column of a source that its reading does not explain."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from loaderbench.model.understood import Doubt, LeftOut
from loaderbench.sources.layouts.columns import heading_of, is_bookkeeping
from loaderbench.sources.layouts.folds import merged_folds
from loaderbench.sources.layouts.manifest import WRITE_A_MANIFEST
from loaderbench.sources.layouts.reading import Reading, agree
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.layouts.tables import find_tables, split_of_table
from loaderbench.sources.names import shard_key, stem_of
from loaderbench.workloads.source_files import archive_stem, is_known_litter, medium_of, suffix_of

MOST_KINDS = 12
FILES_GLANCED_AT, BYTES_GLANCED_AT = 20, 2**16
_TABLES = ("csv", "tsv", "txt", "json", "jsonl", "ndjson", "parquet")
_UNREAD = ("xml", "xlsx", "xls", "ods", "mat", "npy", "npz", "pkl", "h5", "yaml", "yml", "cls")
_ANNOTATION_WORDS = re.compile("annot|label|mask|caption|transcri", re.IGNORECASE)
_TIMES = re.compile(r"offset|(time)?(start|begin|onset).*")
_SETTLES_IT = "`layout: {}` says that the present reading is the right one."


def name_unused_files(
    source: Source,
    layout: str,
    chosen_reading: Reading | None = None,
    rivals: Sequence[Reading] = (),
) -> None:
    """Lists unused files.

    Those that look like annotation make a doubt, unless the user has chosen the reading.
    """
    images, chosen = set(source.all_samples), set(source.samples)
    own, others = ({_key(n) for n in names} for names in (chosen, images - chosen))
    kinds: dict[str, list[str]] = {}
    for name in source.files:
        if name not in images and name not in source.explained:
            is_twin = _key(name) in others and _key(name) not in own
            is_other = source.split and split_of_table(name) not in (None, source.split)
            kind = "files of other splits" if is_twin or is_other else _kind_of(name)
            kinds.setdefault(kind, []).append(name)
    ranked = sorted(kinds.items(), key=lambda pair: -len(pair[1]))
    is_settled = source.spec.layout or source.label_files
    # A file that says the same as the chosen reading is no loss.
    repeating = {
        name
        for each in rivals
        if chosen_reading and _repeats(each, chosen_reading)
        for name in each.uses
    }
    for kind, names in ranked[:MOST_KINDS]:
        advice = None if is_settled else _advice(source, kind, names, own, rivals)
        remark = advice and f"{advice} {_SETTLES_IT.format(layout)}"
        is_doubt = remark and _may_be_a_loss(source, kind, names) and not repeating >= set(names)
        source.leave_out(kind, names, Doubt(remark) if is_doubt else remark)
    source.leave_out(
        "files of other kinds", [n for _k, names in ranked[MOST_KINDS:] for n in names]
    )


def _repeats(rival: Reading, chosen: Reading) -> bool:
    says_no_more = not rival.fault and not any(rival.unused_columns.values())
    return (
        says_no_more and agree(chosen, rival) and not any(isinstance(n, Doubt) for n in rival.notes)
    )


def _may_be_a_loss(source: Source, kind: str, names: list[str]) -> bool:
    if kind == "archives":  # most are the download that was unpacked beside them
        return any(_ANNOTATION_WORDS.search(name) for name in names)
    if medium_of(names[0]):
        return 2 * len(names) > len(source.all_samples)
    return True


def _name_samples(source: Source, names: list[str], own: set[str]) -> bool:
    """Whether a file of no known kind lists samples, as Kaldi's `text` does."""
    for name in names[:FILES_GLANCED_AT]:
        with suppress(OSError), source.files[name].open() as file:
            start = file.read(BYTES_GLANCED_AT).decode(errors="replace")
            named = own.intersection(re.findall(r"[\w-]+", start))
            if "\0" not in start and len(named) >= min(3, len(own) or 1):
                return True
    return False


def _key(name: str) -> str:
    return stem_of(name).partition(".")[0]


def _kind_of(name: str) -> str:
    if is_known_litter(name):
        return "documents and litter"
    if archive_stem(name):
        return "archives"
    if medium := medium_of(name):
        return f"loose {medium}"
    return f".{suffix_of(name)} files" if shard_key(name)[1] else "files without a suffix"


def _advice(
    source: Source, kind: str, names: list[str], own: set[str], rivals: Sequence[Reading]
) -> str | None:
    suffix = suffix_of(names[0])
    if kind in ("documents and litter", "files of other splits", "loose images"):
        return None
    if kind == "archives":
        return "Beside loose images, no archive is opened; name it as the `source` to read it."
    if medium := medium_of(names[0]):
        return f"`medium: {medium}` takes those as the samples."
    for rival in rivals:
        if not rival.uses.isdisjoint(names):
            return rival.fault or f"{rival.key} takes {rival.task} from there."
    are_twins = 2 * sum(_key(name) in own for name in names) > len(names)
    if are_twins and suffix in _TABLES and not _is_nested(source, names[0]):
        return "If they hold the targets, `label_column` names their ending, or their key in JSON."
    if any(table.name in names for table in source.once(find_tables)):
        return "If one holds the targets, name it with `labels` and its column with `label_column`."
    if are_twins or suffix in _TABLES + _UNREAD or _name_samples(source, names, own):
        return f"If they hold the targets, {WRITE_A_MANIFEST}."
    return None


def _is_nested(source: Source, name: str) -> bool:
    return suffix_of(name) == "json" and bool(re.search(rb"\[\s*[\[{]", source.bytes_of(name)))


def name_unused_columns(source: Source, columns: Mapping[str, bool]) -> None:
    """Lists unused columns. `columns` says of each whether it looks like annotation."""
    if columns:
        source.left_out.append(LeftOut("columns", len(columns), ", ".join(list(columns)[:10])))
    folds = [column for column in columns if heading_of(column) in ("fold", "kfold", "cvfold")]
    if folds and not source.split:
        source.notes.append(merged_folds(f"the column '{folds[0]}'"))
    telling = [column for column in columns if not is_bookkeeping(column)]
    if telling and not source.spec.label_column:
        note = (
            f"Not used: the columns {', '.join(map(repr, telling[:10]))}. Name the one that holds "
            "the targets with `label_column`."
        )
        if any(map(_TIMES.fullmatch, map(heading_of, telling))):
            note += " Only audio is cut into segments, by `offset` and `duration` in seconds."
        source.notes.append(Doubt(note) if any(columns.values()) else note)
