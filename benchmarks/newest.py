"""A Python with the newest torch and training frameworks, as a user's job would have."""

import os
import subprocess
import sys
from pathlib import Path

from loaderbench.model.locations import cache_folder

PACKAGES = (
    *("torch", "torchvision", "pillow", "timm", "turbojpeg", "xxhash", "spdl"),
    *("lightning", "accelerate", "transformers", "datasets", "webdataset", "torchdata"),
    *("ultralytics", "trl", "monai", "albumentations", "train-doctor"),
    *("soundfile", "soxr", "librosa", "av", "torchcodec", "torchaudio", "nibabel", "h5py"),
)


def newest_python() -> Path:
    """Installs several gigabytes from PyPI once. Delete the folder to get newer releases."""
    venv = cache_folder() / "venvs" / "newest"
    python = venv / "bin" / "python"
    marker = venv / ".complete"
    if not marker.exists() or marker.read_text() != " ".join(PACKAGES):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES], env=variables, check=True)
        marker.write_text(" ".join(PACKAGES))
    return python
