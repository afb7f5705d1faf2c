"""Under torchrun, prints the samples a second of an export's later epoch, over all ranks."""

import runpy
import sys
import time
import warnings

from torch import distributed

warnings.simplefilter("ignore")  # that it reads the measured subset
distributed.init_process_group("gloo")
exported = runpy.run_path(sys.argv[1])
loader = exported["build"](exported["MEASURED"].location.url)
for _epoch in range(2):
    distributed.barrier()
    began = time.perf_counter()
    for _batch in loader:
        pass
distributed.barrier()
if distributed.get_rank() == 0:
    print(loader.samples / (time.perf_counter() - began))
