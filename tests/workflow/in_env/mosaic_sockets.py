"""Prints how many sockets Mosaic's workers would inherit. Runs in its env."""

import gc
import os
import sys
from pathlib import Path

from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.mosaic import Loader

loader = Loader(Location(*sys.argv[1:]), LoadSpec("stock", "decode", 8, 2, 0, 1, "labels", False))
gc.collect()
print(sum(path.is_socket() for path in Path("/proc/self/fd").iterdir()), flush=True)
os._exit(0)
