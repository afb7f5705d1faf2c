"""Which of a prepared dataset's samples an experiment's `classes` asks loaders for."""

import unicodedata
from pathlib import Path

from loaderbench.errors import UserError, suggest
from loaderbench.model import paths
from loaderbench.model.datasets import Manifest, Selection
from loaderbench.model.records import read_record, write_record
from loaderbench.model.store import StoredDataset
from loaderbench_runtime.batches import has_class


def select_classes(dataset: str, classes: list[str], output: Path) -> None:
    content = read_record(Manifest, manifest := paths.manifest(dataset))
    # macOS stores accents apart from their letters, and people type them joined.
    known = {unicodedata.normalize("NFC", name): n for n, name in enumerate(content.classes)}
    if not known:
        raise UserError(f"classes: the dataset '{content.name}' has no classes to filter by.")
    wanted = [unicodedata.normalize("NFC", name) for name in classes]
    for name in wanted:
        if name not in known:
            where = f"no class of the dataset '{content.name}'"
            raise UserError(f"classes: '{name}' is {where}. {suggest(name, known)}")
    indices = sorted({known[name] for name in wanted})
    targets = StoredDataset(manifest.parent).index.target
    samples = sum(has_class(target, content.task, indices) for target in targets)
    if not samples:
        raise UserError(
            f"classes: the dataset '{content.name}' has no sample of {', '.join(wanted)}."
        )
    write_record(output, Selection(samples, indices))
