"""What Hub and Deep Lake 3 share: opening a dataset, and a view of its selected rows."""

from typing import Any

from loaderbench.formats.deep_lake_path import deep_lake_path
from loaderbench.loaders.contract import LoadSpec, Location, Unsupported

TENSORS = ["sample_id", "image", "target"]


def open_view(library: Any, location: Location, spec: LoadSpec) -> Any:
    dataset = library.load(
        deep_lake_path(location.url), read_only=True, creds=location.s3_options(), verbose=False
    )
    if spec.classes is not None:
        targets = enumerate(dataset["target"].numpy(fetch_chunks=True).reshape(-1))
        dataset = dataset[[row for row, target in targets if spec.selects(target)]]
    if left_over := len(dataset) % spec.ranks:
        raise Unsupported(
            f"it drops the same {left_over} of {len(dataset):,} samples in every epoch, "
            f"to make them divide by {spec.ranks} ranks"
        )
    return dataset


def stored_in(row: Any) -> tuple[Any, Any, Any]:
    return row["sample_id"][0], row["image"], row["target"][0]


def only_reader(rows: Any, _epoch: int) -> list[Any]:
    return [rows]
