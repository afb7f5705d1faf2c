"""What planning must know of a source that is in a bucket, or that is measured in place."""

import json
from typing import Any, cast

from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.records import digest
from loaderbench.sources.in_place.discovery import container_of, discover
from loaderbench.workloads.detection import detect_medium


def print_survey(spec: DatasetSpec, in_place: bool) -> None:
    container: Any = container_of(spec)[0]
    kind, files = discover(spec)[:2] if in_place else ("", container.tree())
    states = [(name, cast(Any, file.container).state(name)) for name, file in files.items()]
    folder = container.url if spec.bucket else str(container.path)
    medium = detect_medium(list(files), lambda name: files[name].open())
    found = {"in_place": kind, "fingerprint": files and digest(states), "folder": folder}
    print(json.dumps(found | {"medium": medium}))
