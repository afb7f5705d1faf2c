"""A digest of the code that a job runs. Snakemake does not see through imports; this does."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from loaderbench.model.locations import JOB_ENTRY, PACKAGE, WORKER_ENTRY

_SCENARIO = re.compile(r"loaderbench\.worker\.\w+")


def module_file(name: str) -> Path:
    return PACKAGE / f"{name.replace('.', '/')}.py"


@cache
def code_digest(*entries: Path, plugin: str | None = None, medium: str = "") -> str:
    digest = hashlib.sha256()
    for content in sorted(
        path.read_bytes() for path in source_files(*entries, plugin=plugin, medium=medium)
    ):
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:16]


def adapter_digest(
    stage: str, adapter: Path, plugin: str | None, medium: str, consumer: str | None = None
) -> str:
    """The digest of a job that runs an adapter or a writer. `stage` names the job's module."""
    consumers = [module_file(f"worker.consumers.{consumer}")] if consumer else []
    entries = JOB_ENTRY, module_file(stage), WORKER_ENTRY, adapter, *consumers
    return code_digest(*entries, plugin=plugin, medium=medium)


def source_files(*entries: Path, plugin: str | None = None, medium: str = "") -> set[Path]:
    """The entries, and every module of ours or of the plugin that they name, at any depth."""
    roots = [PACKAGE, *([Path(plugin)] if plugin else [])]
    found: set[Path] = set()
    waiting = list(entries)
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            names = (name.replace("MEDIUM", medium or "none") for name in _imports(path))
            waiting += [file for name in names for file in _files_of(name, roots)]
    return found


@cache
def reads_steps(adapter: Path, plugin: str | None) -> bool:
    """Itself or through a pipeline. If not, it knows only the built-in transforms, by name."""
    files = (each for each in source_files(adapter, plugin=plugin) if each.parent.name == "loaders")
    return any(b".steps" in each.read_bytes() for each in files)


@cache
def _imports(path: Path) -> tuple[str, ...]:
    if path.suffix != ".py":
        return ()
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # the job that imports it will say so
        return ()
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = ["loaderbench", path.parent.name][: 3 - node.level] if node.level else []
            module = ".".join([*package, *filter(None, [node.module])])
            names += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and _SCENARIO.fullmatch(str(node.value)):
            names.append(str(node.value))
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "workload_part":
            names.append(f"loaderbench.workloads.MEDIUM.{getattr(node.args[-1], 'value', '')}")
    return tuple(names)


def _files_of(name: str, roots: list[Path]) -> Iterator[Path]:
    top, *parts = name.split(".")
    if top != "loaderbench":
        return
    for root in roots:
        for depth in range(len(parts) + 1):
            stem = root.joinpath(*parts[:depth])
            yield from filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py")))
