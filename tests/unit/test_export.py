import subprocess
import sys

import pytest

from loaderbench.errors import UserError
from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.plan.catalogue import Catalogue
from loaderbench.tune.export import standalone
from runs import PLUGIN

RECIPES = [
    (name, recipe) for name, each in Catalogue().loaders.items() for recipe in each.facts.recipes
]


def exported(loader, recipe, plugin=None):
    spec = LoadSpec(recipe, "train", 8, 1, 0, 9, "labels", False)
    return standalone(loader, plugin, Location("""it's a "{folder}" """), spec)


@pytest.mark.parametrize(("loader", "recipe"), RECIPES)
def test_every_recipe_is_written_out_whole_and_without_the_other(loader, recipe):
    code = exported(loader, recipe)
    check = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", "-"]
    done = subprocess.run(check, input=code, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "from loaderbench" not in code
    assert ("class TunedLoader" in code, "class Loader" in code) == (
        recipe == "tuned",
        recipe == "stock",
    )


def test_an_adapter_that_cannot_be_written_out_says_why():
    with pytest.raises(UserError, match=r"tampering\.py must import ours as"):
        exported("drops", "stock", str(PLUGIN))
