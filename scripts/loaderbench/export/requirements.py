"""The packages that an exported loader needs, in the versions that were measured."""

import re
from pathlib import Path

import yaml

from loaderbench.model.declarations import FormatDeclaration, LoaderDeclaration
from loaderbench.model.environment import package_key
from loaderbench.model.locations import PACKAGE
from loaderbench.model.media import facts_of
from loaderbench.model.plain import from_plain
from loaderbench.model.trials import TrialRecord

# boto3 reads a converted dataset's description from a bucket.
_EVERY_LOADER = ("torch", "torchvision", "numpy", "pillow", "boto3", "botocore", "turbojpeg")
# These read the formats that the usual decoder lacks.
_FURTHER_DECODERS = ("pillow-avif-plugin", "av")


def declarations(loader: str, plugin: str | None) -> tuple[LoaderDeclaration, FormatDeclaration]:
    """Of a loader and of its format. Planning has checked both."""

    def declared(name: str) -> object:
        paths = (Path(root, f"{name}.yaml") for root in (plugin or PACKAGE, PACKAGE))
        return next((yaml.safe_load(p.read_bytes()) for p in paths if p.exists()), {"env": ""})

    facts = from_plain(LoaderDeclaration, declared(f"loaders/{loader}"))
    return facts, from_plain(FormatDeclaration, declared(f"formats/{facts.format}"))


def pinned(
    record: TrialRecord, loader: LoaderDeclaration, written: FormatDeclaration, medium: str
) -> str:
    decoder = facts_of(medium).decoders.get(record.spec.decoder, [])
    declared = (
        re.split(r"[^\w.-]", each)[0] for each in (*loader.requires, *written.requires, *decoder)
    )
    names = dict.fromkeys(
        map(package_key, (*_EVERY_LOADER, loader.package, *declared, *_FURTHER_DECODERS))
    )
    versions = record.versions
    lines = [f"# The versions that the trial ran with, under Python {versions['python']}."]
    lines += [
        f"{name}=={versions[name]}" for name in names if name in versions and name != "python"
    ]
    if record.spec.recipe != "stock" and "libjpeg-turbo" in versions:
        lines.append(f"turbojpeg  # for conda-forge's libjpeg-turbo {versions['libjpeg-turbo']}")
    return "\n".join(lines) + "\n"
