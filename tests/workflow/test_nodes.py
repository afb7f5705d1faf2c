"""Two nodes, as two network namespaces that reach each other and nothing else."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

from images import class_files, write_files
from runs import TABLES, Study, thorough

TOOLS = ("unshare", "nsenter", "ip")


@contextmanager
def namespace():
    """The id of a process that holds it."""
    command = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield str(holder.pid)


def inside(holder):
    return ["nsenter", "--net", "--target", holder]


@pytest.fixture
def nodes():
    if not all(map(shutil.which, TOOLS)) or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("needs unshare, nsenter, ip and the privilege to make a network namespace")
    with namespace() as first, namespace() as second:
        cable = f"ip link add wire type veth peer name wire netns {second}"
        subprocess.check_call([*inside(first), *cable.split()])
        for number, holder in enumerate((first, second), 1):
            up = f"ip address add 192.0.2.{number}/24 dev wire; ip link set wire up"
            subprocess.check_call([*inside(holder), "sh", "-ec", f"{up}; ip link set lo up"])
        yield first, second


@thorough
def test_two_nodes_train_together_and_a_lost_node_is_named(tmp_path, nodes):
    first, second = nodes
    experiment = {"datasets": ["photos"], "loaders": ["pytorch"], "ranks": [2], "nodes": 2}
    experiment |= {
        "consumer": "resnet18",
        "transform": "decode",
        "repetitions": 1,
        "references": False,
    }
    config = {
        "datasets": {"photos": {"source": str(write_files(tmp_path / "photos", class_files(9)))}},
        "cluster": {"commands": [" ".join(inside(second))], "interface": "wire"},
        "experiments": {"two": experiment},
    }
    study = Study(tmp_path / "work", config)
    study.run("--conda-create-envs-only")
    study.run(TABLES, prefix=inside(first))
    row = study.row()
    assert (row["status"], row["reason"], row["samples"]) == ("ok", "", "9")
    assert (row["padded_samples"], len(study.record()["conditions"]["other_nodes"])) == ("1", 1)
    devices = subprocess.check_output([*inside(second), "cat", "/proc/self/net/dev"], text=True)
    assert int(devices.partition("wire:")[2].split()[0]) > 40e6  # ResNet-18's gradients

    config["cluster"]["commands"] = ["no-such-command"]
    study.run(TABLES, prefix=inside(first))
    assert study.row()["status"] == "failed"
    assert "node 2: 'no-such-command' ended early" in study.row()["reason"]
    assert study.processes() == []
