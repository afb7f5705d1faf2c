"""./run benchmark NAME"""

import argparse
import importlib
import tempfile
from pathlib import Path

HELPERS = ("__init__", "__main__", "common", "newest")
NAMES = sorted(p.stem for p in Path(__file__).parent.glob("*.py") if p.stem not in HELPERS)

parser = argparse.ArgumentParser(prog="./run benchmark")
parser.add_argument("name", choices=NAMES)
parser.add_argument("arguments", nargs="*")
chosen = parser.parse_args()
# Not /tmp, which may be a tmpfs.
with tempfile.TemporaryDirectory(prefix="benchmark-", dir="results") as folder:
    module = importlib.import_module(f"benchmarks.{chosen.name}")
    module.main(Path(folder).resolve(), *chosen.arguments)
