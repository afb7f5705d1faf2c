"""How often a pretrained classifier gives the stock pipeline's answer under `eval`.

It downloads timm's resnet18.a1_in1k from Hugging Face, and installs safetensors to read that.
"""

import os
import subprocess
from pathlib import Path

from benchmarks.common import HERE, python_of
from loaderbench.model.locations import SCRIPTS


def main(folder: Path, images: str) -> None:
    python, packages = python_of("huggingface", folder), folder / "packages"
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", str(packages)]
    subprocess.run([python, *install, "safetensors"], check=True)
    variables = {
        "PYTHONPATH": f"{SCRIPTS}:{SCRIPTS}/runtime:{packages}",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    script = HERE / "baselines/classify.py"
    subprocess.run([python, script, images], env=os.environ | variables, check=True)
