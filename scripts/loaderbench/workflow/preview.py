"""Looks at each new source before planning. Snakemake builds every env first, so this is no job."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from loaderbench.errors import UserError
from loaderbench.model import paths
from loaderbench.model.datasets import DatasetSpec, Manifest
from loaderbench.model.locations import JOB_ENTRY, this_python
from loaderbench.model.protocol import order
from loaderbench.model.records import read_record
from loaderbench.workflow.plan.config import Config
from loaderbench.workflow.plan.stored_forms import datasets_to_survey

# A cluster's job plans anew, and must come to the same plan without looking at the sources.
_UNUSUAL = "LOADERBENCH_UNUSUAL_DATASETS"


class _Preview(NamedTuple):
    is_refused: bool = False
    unusual_share: float = 0


def preview_datasets(config: Config) -> bool:
    """Says how each new source is read. False if all were refused: else only their jobs fail."""
    to_survey = datasets_to_survey(config)
    found = {name: _preview(spec, name in to_survey) for name, spec in config.datasets.items()}
    os.environ[_UNUSUAL] = json.dumps(
        {name: each.unusual_share for name, each in found.items() if each.unusual_share}
    )
    return not all(each.is_refused for each in found.values())


def unusual_datasets() -> dict[str, float]:
    """The share of each dataset's files that some libraries need re-encoded, where it has any."""
    return json.loads(os.environ.get(_UNUSUAL, "{}"))


def _preview(spec: DatasetSpec, surveys: bool) -> _Preview:
    with suppress(OSError, UserError):
        if (known := read_record(Manifest, paths.manifest(spec.name))).spec == spec:
            return _Preview(unusual_share=known.unconverted / known.samples)
    if not spec.source:
        return _Preview()
    asked = order("loaderbench.sources.preview.print_preview", spec=spec, surveys=surveys)
    done = subprocess.run([*this_python(), JOB_ENTRY, asked], capture_output=True, text=True)
    if done.returncode:
        # Other failures are left to the job: under bare Snakemake, this Python may lack a package.
        _before, refused, cause = done.stderr.partition("loaderbench: ")
        print(refused + cause, end="", file=sys.stderr, flush=True)
        return _Preview(is_refused=bool(refused))
    found = json.loads(done.stdout)
    print(found["text"], file=sys.stderr, flush=True)
    return _Preview(unusual_share=found["unusual_share"])
