"""Which data loader, format and settings to use for your data, storage and accelerator."""

import sys
from pathlib import Path

VERSION = "0.4.0"

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the whole workflow inside the package; a checkout has it two folders up.
ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
RUNTIME = ROOT / "scripts" / "runtime" / "loaderbench_runtime"

# Our own copy comes first, since the user's Python may have another version installed.
sys.path.insert(0, str(RUNTIME.parent))
