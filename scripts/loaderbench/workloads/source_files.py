"""Which files of a source count, for both planning and preparation."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.paths import RESULTS_MARKER
from loaderbench.workloads.medium import all_media, medium_named

DEEPEST_FOLDER = 100
FEW_IMAGES = 5  # so few may be banners beside a dataset
TEXT_COLUMNS = ("text", "content", "inputids", "tokens")
# Beside a tokenizer.json, these say how a conversation is written.
TEMPLATE_FILES = ("chat_template.jinja", "tokenizer_config.json", "special_tokens_map.json")
_DOCUMENTS = re.compile(
    r".*\.((txt|jsonl|ndjson)(\.gz|\.zst)?|json\.(gz|zst)|parquet|arrow|npy|bin)", re.DOTALL
)
_LITTER = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found", "__pycache__"})
_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_KNOWN_LITTER = re.compile(
    r"(readme|licen[cs]e|copying|citation|changelog|notice|requirements|md5sums|sha\d+sums)\b.*"
    r"|.*\.(md|rst|pdf|html?|py|ipynb|sh|log|cache|md5|sha\d+|lock|url)"
    r"|thumbs\.db|desktop\.ini|dataset_infos?\.json|\d+_stats\.json|_success"
    r"|(merges|vocab)\.txt|cache-\w+\.arrow"
    r"|(state|dataset_dict|tokenizer|tokenizer_config|special_tokens_map|vocab)\.json"
)


def suffix_of(name: str) -> str:
    return name.rpartition(".")[2].lower()


def inner_suffix(name: str) -> str:
    return suffix_of(name.lower().removesuffix(".gz").removesuffix(".zst"))


def is_columnar(name: str) -> bool:
    """Whether it is parquet, or an Arrow file as Hugging Face's save_to_disk writes it."""
    return suffix_of(name) in ("parquet", "arrow") and not is_known_litter(name)


def is_file_of(name: str, medium: str) -> bool:
    """Whether the file is a sample of the medium, or a part of one."""
    return medium_of(name) == (medium_named(medium).reads or medium)


def medium_of(name: str) -> str | None:
    """The name of its medium, if the file is a sample by itself."""
    return media_by_suffix().get(suffix_of(name)) if "." in name else None


@cache
def media_by_suffix() -> dict[str, str]:
    return {suffix: medium.name for medium in all_media() for suffix in medium.suffixes}


def holds_documents(name: str) -> bool:
    return bool(_DOCUMENTS.fullmatch(name.lower())) and not is_known_litter(name)


def documents_among(names: Iterable[str]) -> list[str]:
    """Plain .json files count only where nothing else does, since so many are mere settings."""
    names = [name for name in names if not is_known_litter(name)]
    return list(filter(holds_documents, names)) or [n for n in names if suffix_of(n) == "json"]


def example_columns(columns: Collection[str]) -> list[str]:
    """The columns that make a row an example for fine-tuning, or none."""
    if {"input_ids", "labels"} <= set(columns):
        return ["input_ids"]
    kinds = (["messages"], ["conversations"], ["prompt", "completion"])
    return next((each for each in kinds if set(each) <= set(columns)), [])


def is_litter(part: str) -> bool:
    return part.startswith((".", "~$")) or part in _LITTER


def is_known_litter(name: str) -> bool:
    """A visible file that says nothing about the samples."""
    return bool(_KNOWN_LITTER.fullmatch(name.rpartition("/")[2].lower()))


def walk(folder: Path, prefix: str = "", above: tuple[str, ...] = ()) -> Iterator[str]:
    """Yields a folder's relative file names in sorted order.

    Links are followed, but not round a loop.
    """
    if len(above) > DEEPEST_FOLDER:
        raise UserError(f"{above[0]} has folders nested past the limit of {DEEPEST_FOLDER} levels.")
    real = os.path.realpath(folder)
    if real in above or (prefix and os.path.lexists(folder / RESULTS_MARKER)):
        return
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError as error:
        raise UserError(f"cannot read the folder {folder}: {error.strerror}.") from error
    for child in children:
        if is_litter(child.name):
            continue
        if os.path.isdir(child) if child.is_symlink() else child.is_dir():
            yield from walk(folder / child.name, f"{prefix}{child.name}/", (*above, real))
        else:
            yield prefix + child.name


def archive_stem(name: str) -> str | None:
    """The name without its archive suffix, or None if it has none."""
    suffix = next((each for each in _ARCHIVE_SUFFIXES if name.lower().endswith(each)), None)
    return name[: -len(suffix)] if suffix else None
