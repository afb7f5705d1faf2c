import pytest

from loaderbench.plan.catalogue import Catalogue, read_yaml

CATALOGUE = Catalogue()
COMMON_BASE = {"python=3.11", "pytorch=2.10.0", "torchvision=0.25.0", "libjpeg-turbo=3.2.0"}


@pytest.mark.parametrize("loader", CATALOGUE.loaders)
def test_loaders_share_one_base(loader):
    env = CATALOGUE.envs[CATALOGUE.loaders[loader].facts.env]
    assert set(read_yaml(env)["dependencies"]) >= COMMON_BASE
    assert "torch==2.10.0" in env.with_suffix(".post-deploy.sh").read_text()
