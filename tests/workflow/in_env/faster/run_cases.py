"""Runs the named cases, each in a fork, and prints the errors of those that fail.

Arguments: a module of this folder, the folder of images, and the names of its `case_` functions.
"""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

if __name__ == "__main__":
    module, folder, *names = sys.argv[1:]
    cases, errors = importlib.import_module(module), {}
    for name in names:
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            os.dup2(2, 1)
            try:
                getattr(cases, f"case_{name}")(Path(folder))
                os.write(writing, b"passed")
            except BaseException:
                os.write(writing, traceback.format_exc()[-4000:].encode())
            os._exit(0)
        os.close(writing)
        os.waitpid(pid, 0)
        os.set_blocking(reading, False)
        errors[name] = os.read(reading, 5000).decode() or "it crashed"
    print(json.dumps(errors))
