"""OpenCV, if the job has it."""

import os
from functools import cache
from typing import Any

from loaderbench_runtime.images.shortcuts.patching import current


@cache
def opencv() -> Any:
    search_path = os.environ.get("LD_LIBRARY_PATH")
    try:
        import cv2
    except ImportError:
        return None
    finally:  # its import adds to this, which would reach the job's other programs
        os.environ.pop("LD_LIBRARY_PATH", None)
        if search_path is not None:
            os.environ["LD_LIBRARY_PATH"] = search_path
    return cv2


def wanted_opencv() -> Any:
    """OpenCV, or None after a note that installing it would gain."""
    if not opencv():
        current().notes.missing_packages.add("opencv-python-headless")
    return opencv()


@cache
def use_one_thread(_pid: int) -> None:
    """For a process of the loader's own, where torch has one thread too."""
    if opencv():
        opencv().setNumThreads(0)
