"""An environment: an interpreter, and how far it is kept from the user's shell."""

import json
import os
import platform
import re
import site
import sys
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from loaderbench.model.records import digest, read_record, write_record

INSTALL_FAILED = "install.failed"
INSTALL_LOG = "install.log"
OVERLAY, OVERLAY_VARIABLE = "overlay", "LOADERBENCH_OVERLAY"
SEALED, INHERITED = "sealed", "inherited"
_SEARCH_PATHS = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")


@dataclass(kw_only=True)
class Environment:
    name: str = ""
    prefix: str = sys.prefix
    python: str = ""
    isolation: str = SEALED  # a conda env of ours; INHERITED is a Python that the user names
    variables: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    packages_digest: str = ""  # also tells two builds of one version apart
    install_log: str | None = None  # if its install failed
    overlay: str = ""  # the folder of a decoder's packages


def record_environment(name: str, users: Environment | None, output: Path) -> None:
    """The stage that runs inside each env, unless planning has described the user's Python."""
    write_record(output, users or described(name))


def this_environment() -> Environment:
    """Describes this very Python, as far as is needed to start a worker in it."""
    if sys.flags.ignore_environment:
        return Environment(python=sys.executable, variables=_set_by_activation())
    variables = {
        name: os.pathsep.join(map(os.path.abspath, os.environ[name].split(os.pathsep)))
        for name in _SEARCH_PATHS
        if os.environ.get(name)
    }
    # A worker's private HOME would hide the user's site-packages.
    user_site = {"PYTHONUSERBASE": site.getuserbase()}
    variables |= user_site if site.ENABLE_USER_SITE else {"PYTHONNOUSERSITE": "1"}
    return Environment(python=sys.executable, isolation=INHERITED, variables=variables)


def described(name: str) -> Environment:
    env, prefix = this_environment(), Path(sys.prefix)
    env.name, env.versions = name, {"python": platform.python_version()}
    for package in (prefix / "conda-meta").glob("*.json"):
        package_name, version, _build = package.stem.rsplit("-", 2)
        env.versions[package_name] = version
    # pip's view wins, since it may have replaced what conda installed; and the first on the path.
    found = [each for each in metadata.distributions() if "Name" in each.metadata]
    if (overlay := prefix / OVERLAY).is_dir():
        env.overlay, found = str(overlay), list(metadata.distributions(path=[str(overlay)]))
        env.versions = {k: v for k, v in env.versions.items() if k in ("python", "ffmpeg")}
    env.versions |= {package_key(each.name): each.version for each in reversed(found)}
    env.versions = dict(sorted(env.versions.items()))
    env.packages_digest = digest(sorted(each.read_text("RECORD") or "" for each in found))
    if (prefix / INSTALL_FAILED).exists():
        log = prefix / INSTALL_LOG
        text = log.read_text(errors="replace") if log.exists() else ""
        env.install_log = text[-20_000:] or "The install left no log."
    return env


def with_decoder(record: Path, decoder: Path | None) -> Environment:
    """A decoder's packages are laid over a loader's env, so that no pair needs its own."""
    env = read_record(Environment, record)
    if decoder:
        over = read_record(Environment, decoder)
        env.versions, env.install_log = (
            over.versions | env.versions,
            env.install_log or over.install_log,
        )
        env.variables |= (
            dict.fromkeys(("PYTHONPATH", OVERLAY_VARIABLE), over.overlay) if over.overlay else {}
        )
    return env


def package_key(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _set_by_activation() -> dict[str, str]:
    state = Path(sys.prefix, "conda-meta", "state")  # where conda keeps an env file's `variables`
    declared = json.loads(state.read_text()).get("env_vars", {}) if state.exists() else {}
    return declared | {
        name: value
        for name, value in os.environ.items()
        if sys.prefix in value and name not in ("PATH", "_")
    }
