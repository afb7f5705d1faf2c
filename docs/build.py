"""Brings the reference up to date and builds the site. With --check, it only looks for faults."""

import subprocess
import sys
import tempfile
from pathlib import Path

GENERATED = [
    "config/README.md",
    "results/README.md",
    *map(str, Path("docs/reference").glob("*.md")),
]
COG = ["-m", "cogapp", "-I", "docs", "-p", "from reference import *", "--verbosity=1"]
SPHINX = ["-m", "sphinx", "--quiet", "--fail-on-warning", "--fresh-env", "--conf-dir", "docs", "."]
SITE = "dist/manual"


def fails(*arguments: str) -> bool:
    return subprocess.run([sys.executable, *arguments]).returncode != 0


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(fails(*COG, "--check", "--diff", *GENERATED) | fails(*SPHINX, folder))
    if fails(*COG, "-r", *GENERATED) or fails(*SPHINX, SITE):
        sys.exit(1)
    print(f"Open {SITE}/README.html")
