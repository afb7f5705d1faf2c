"""Which of a prepared dataset's samples an experiment's `classes` asks loaders for."""

import unicodedata
from pathlib import Path

from loaderbench.datasets.store import StoredDataset
from loaderbench.errors import UserError, suggest
from loaderbench.loaders.contract import has_class
from loaderbench.records import Record, read_record, write_record


def select_classes(spec: Record, manifest: Path, output: Path) -> None:
    content = read_record(manifest)
    # macOS stores accents apart from their letters, and people type them joined.
    known = {unicodedata.normalize("NFC", name): n for n, name in enumerate(content["classes"])}
    if not known:
        raise UserError(f"classes: the dataset '{content['name']}' has no classes to filter by.")
    wanted = [unicodedata.normalize("NFC", name) for name in spec["classes"]]
    for name in wanted:
        if name not in known:
            where = f"no class of the dataset '{content['name']}'"
            raise UserError(f"classes: '{name}' is {where}. {suggest(name, known)}")
    indices = sorted({known[name] for name in wanted})
    targets = StoredDataset(manifest.parent).index.target
    samples = sum(has_class(target, content["task"], indices) for target in targets)
    if not samples:
        raise UserError(
            f"classes: the dataset '{content['name']}' has no sample of {', '.join(wanted)}."
        )
    write_record(output, {"class_indices": indices, "samples": samples})
