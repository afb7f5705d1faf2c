"""The CUDA path, where there is a GPU, and what is said when it cannot be taken."""

import os
import subprocess

import pytest

from images import class_files, write_files
from loaderbench.harness.process.gpus import gpu_names
from loaderbench.model.locations import SCRIPTS
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import Study

GPUS = len(gpu_names())
CHOOSE = """
import sys, torch
from loaderbench.worker.consumers.devices import choose_device
torch.cuda.is_available, torch.version.cuda = lambda: False, None
print(choose_device("auto", False).description.kind, choose_device("cpu", True).backend)
choose_device("auto", True)
"""


def test_a_gpu_with_a_cpu_only_torch_is_an_error_and_no_cpu_run(env_programs):
    python = env_programs("pytorch") / "python"
    done = subprocess.run([python, "-c", CHOOSE], cwd=SCRIPTS, capture_output=True, text=True)
    assert done.stdout == "cpu gloo\n"
    assert "has a GPU, but the env's torch is a CPU-only build" in done.stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_every_loader_trains_on_cuda(tmp_path, ranks):
    if ranks > GPUS:
        pytest.skip(f"needs {ranks} GPU(s)")
    experiment = {"datasets": ["photos"], "loaders": sorted(Catalogue().loaders), "ranks": [ranks]}
    experiment["recipes"] = ["stock", "ffcv/tuned", "gpu"]
    config = {
        "datasets": {"photos": {"source": str(write_files(tmp_path / "photos", class_files(512)))}},
        "experiments": {"gpu": experiment | {"consumer": "resnet50", "repetitions": 1}},
    }
    study = Study(tmp_path / "work", config)
    study.run()
    for row in study.table("summary"):
        if (row["loader"], row["recipe"]) == ("ffcv", "gpu"):
            continue
        assert float(row["gpu_memory_bytes"]) > 0
        assert (row["status"], row["reason"]) == ("ok", "")
        assert row["device"] in gpu_names()
        assert 0 < float(row["accelerator_utilisation"]) <= 1
        assert 0 <= float(row["gpu_utilisation"]) <= 1
        assert float(row["last_loss"]) > 0


def test_a_gpu_that_only_nvml_can_see_is_named_as_the_cause(env_programs):
    script = CHOOSE.replace("False, None", 'True, "99.0"; torch.cuda.device_count = lambda: 1')
    python, hidden = env_programs("pytorch") / "python", os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([python, "-c", script], cwd=SCRIPTS, env=hidden, capture_output=True)
    assert b"torch for CUDA 99.0 cannot run on this machine's GPU" in done.stderr
