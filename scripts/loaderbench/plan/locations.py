"""Where the workflow's own files are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the whole workflow inside the package; a checkout has it two folders up.
ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
SCRIPTS = ROOT / "scripts"


def cache_folder() -> Path:
    return (
        Path(os.environ.get("LOADERBENCH_CACHE") or "~/.cache/loaderbench").expanduser().resolve()
    )
