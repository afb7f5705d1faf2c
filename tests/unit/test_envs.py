import pytest

from loaderbench.workflow.plan import cuda_envs
from loaderbench.workflow.plan.catalogue import Catalogue, read_yaml

CATALOGUE = Catalogue()
COMMON_BASE = {"python=3.11", "pytorch=2.10.0", "torchvision=0.25.0", "libjpeg-turbo=3.2.0"}


@pytest.mark.parametrize("loader", CATALOGUE.loaders)
def test_loaders_share_one_base(loader):
    env = CATALOGUE.envs[CATALOGUE.loaders[loader].facts.env]
    assert set(read_yaml(env)["dependencies"]) >= COMMON_BASE
    assert "torch==2.10.0" in env.with_suffix(".post-deploy.sh").read_text()


@pytest.mark.parametrize("name", CATALOGUE.envs)
def test_for_a_gpu_only_torch_comes_from_elsewhere(name, tmp_path, monkeypatch):
    monkeypatch.setattr(cuda_envs, "cache_folder", lambda: tmp_path)
    env = CATALOGUE.envs[name]
    before, after = read_yaml(env), read_yaml(variant := cuda_envs.with_cuda(env))
    if "pytorch=2.10.0" not in before["dependencies"]:
        assert variant == env
        return
    changed = set(before.pop("dependencies")) ^ set(after.pop("dependencies"))
    assert (changed, before) == ({"pytorch=2.10.0", "torchvision=0.25.0", "uv", "libstdcxx"}, after)
    script = variant.with_suffix(".post-deploy.sh").read_text()
    assert "'torch==2.10.0.*' 'torchvision==0.25.0.*'" in script
    assert script.endswith(env.with_suffix(".post-deploy.sh").read_text())


def test_the_key_overrules_the_machine(monkeypatch):
    for found in ("0", "1"):
        monkeypatch.setenv("LOADERBENCH_HAS_GPU", found)
        assert list(map(cuda_envs.wants_cuda, (None, True, False))) == [found == "1", True, False]
