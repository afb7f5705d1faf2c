"""The packages that an exported loader needs, in the versions that were measured."""

import re
from collections.abc import Collection
from pathlib import Path

import yaml

from loaderbench import PACKAGE
from loaderbench.model.declarations import FormatDeclaration, LoaderDeclaration
from loaderbench.model.environment import package_key
from loaderbench.model.plain import from_plain
from loaderbench.model.trials import TrialRecord
from loaderbench.workloads.medium import medium_named

# The packages behind the imports of our own code. Adapters declare their library's.
_PACKAGES = {
    "torch": "torch",
    "torchvision": "torchvision",
    "numpy": "numpy",
    "PIL": "pillow",
    "pillow_avif": "pillow-avif-plugin",
    "botocore": "botocore",
}
# A training job has these already, and a pin would replace its own.
_THE_JOBS_OWN = ("torch", "torchvision", "numpy", "pillow", "boto3", "botocore")


def declarations(loader: str, plugin: str | None) -> tuple[LoaderDeclaration, FormatDeclaration]:
    """Reads the declarations of a loader and of its format, which planning has checked."""

    def declared(name: str) -> object:
        paths = (Path(root, f"{name}.yaml") for root in (plugin or PACKAGE, PACKAGE))
        return next((yaml.safe_load(p.read_bytes()) for p in paths if p.exists()), {"env": ""})

    facts = from_plain(LoaderDeclaration, declared(f"loaders/{loader}"))
    return facts, from_plain(FormatDeclaration, declared(f"formats/{facts.format}"))


def requirements_of(
    record: TrialRecord,
    loader: LoaderDeclaration,
    written: FormatDeclaration,
    medium: str,
    imported: Collection[str],
) -> str:
    """The text of the requirements file. `imported` are the top names that the code imports."""
    decoder = medium_named(medium).decoders.get(record.spec.decoder, [])
    declared = (
        re.split(r"[^\w.-]", each)[0] for each in (*loader.requires, *written.requires, *decoder)
    )
    ours = (package for module, package in _PACKAGES.items() if module in imported)
    versions = record.versions
    lines = [f"# The versions that the trial ran with, under Python {versions['python']}."]
    for name in dict.fromkeys(map(package_key, (*ours, loader.package, *declared))):
        if name in _THE_JOBS_OWN and name in versions:
            lines.append(f"{name}  # measured with {versions[name]}")
        elif name in versions and name != "python":
            lines.append(f"{name}=={versions[name]}")
    if "PIL" in imported and record.spec.recipe != "stock":
        if "turbojpeg" in versions:
            lines.append(f"turbojpeg=={versions['turbojpeg']}")
        elif "libjpeg-turbo" in versions:
            lines.append(
                f"turbojpeg  # for conda-forge's libjpeg-turbo {versions['libjpeg-turbo']}"
            )
    return "\n".join(lines) + "\n"
