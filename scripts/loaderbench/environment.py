"""Describes the conda env that it runs in, so that later jobs can start processes there."""

import json
import os
import platform
import sys
from importlib import metadata
from pathlib import Path

from loaderbench.records import write_record

INSTALL_FAILED = "install.failed"
INSTALL_LOG = "install.log"


def describe_environment(name: str, output: Path) -> None:
    prefix = Path(sys.prefix)
    failed = (prefix / INSTALL_FAILED).exists()
    write_record(
        output,
        {
            "name": name,
            "prefix": str(prefix),
            "variables": _set_by_activation(prefix),
            "versions": _versions(prefix),
            "install_log": _install_log(prefix) if failed else None,
        },
    )


def _set_by_activation(prefix: Path) -> dict[str, str]:
    state = prefix / "conda-meta" / "state"  # where conda keeps an env file's `variables`
    declared = json.loads(state.read_text()).get("env_vars", {}) if state.exists() else {}
    return declared | {
        name: value
        for name, value in os.environ.items()
        if str(prefix) in value and name not in ("PATH", "_")
    }


def _versions(prefix: Path) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in (prefix / "conda-meta").glob("*.json"):
        name, version, _build = package.stem.rsplit("-", 2)
        versions[name] = version
    # pip's view wins: it may have replaced what conda installed.
    for distribution in metadata.distributions():
        versions[distribution.name.lower().replace("_", "-")] = distribution.version
    return dict(sorted(versions.items()))


def _install_log(prefix: Path) -> str:
    log = prefix / INSTALL_LOG
    text = log.read_text(errors="replace") if log.exists() else ""
    return text[-20_000:] or "The install left no log."
