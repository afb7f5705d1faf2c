"""Before a run's jobs, forgets stored data that is damaged or gone, so that it is made again."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.harness.storage.access import open_inventory
from loaderbench.model import paths
from loaderbench.model.datasets import Manifest
from loaderbench.model.records import read_record
from loaderbench.model.storages import Storage
from loaderbench.model.store import ENCODED, INDEX


@dataclass
class StoredCopy:
    record: Path
    storage: Storage


def forget_damaged(needed: list[StoredCopy]) -> None:
    """Removes the records of damaged data, and prints a line for each."""
    for each in needed:
        if each.record.name == paths.MANIFEST:
            damage = _of_dataset(each.record)
        elif (mark := each.record.with_name(paths.DAMAGED)).exists():
            damage = mark.read_text()
        else:
            with open_inventory(each.storage, each.record) as inventory:
                damage = inventory.damage()
        if damage:
            each.record.unlink()
            print(f"{damage}, so that data is written again.")


def _of_dataset(record: Path) -> str | None:
    with suppress(UserError):
        manifest, encoded = read_record(Manifest, record), record.with_name(ENCODED)
        size = 0 if manifest.spec.in_place else manifest.bytes
        if (
            not (record.with_name(INDEX).exists() and encoded.exists())
            or encoded.stat().st_size < size
        ):
            return f"The files in {record.parent} are gone or cut short"
    return None
