"""A digest of the code that a job runs. Snakemake does not see through imports; this does."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from pkgutil import iter_modules
from typing import NamedTuple

from loaderbench import PACKAGE, RUNTIME
from loaderbench.model.locations import JOB_ENTRY, WORKER_ENTRY

_SCENARIO = re.compile(r"loaderbench\.worker\.\w+")
# The calls that import a module by a medium's name, with that module.
_BY_MEDIUM = {
    "medium_named": "loaderbench.workloads.{}.medium",
    "processing_of": "loaderbench_runtime.{}.processing",
}


class _Import(NamedTuple):
    module: str  # or a name in one; "{}" stands for the medium
    method: str = ""  # of a medium's class, which makes the import only when it is called


def module_file(name: str) -> Path:
    return PACKAGE / f"{name.replace('.', '/')}.py"


def _is_mediums_class(path: Path) -> bool:
    """Whether the file holds a medium's `Medium` or `Processing`, whose methods import parts."""
    if path.name == "medium.py":
        return path.is_relative_to(PACKAGE / "workloads")
    return (path.parents[1], path.name) == (RUNTIME, "processing.py")


@cache
def code_digest(*entries: Path, plugin: str | None = None, medium: str = "") -> str:
    digest, files = hashlib.sha256(), source_files(*entries, plugin=plugin, medium=medium)
    for content in sorted(path.read_bytes() for path in files):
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
    """The entries, and every module of ours or of the plugin that they name, at any depth.

    Of a medium, only the parts count whose methods some file names, so that an edit to its checks
    does not prepare its datasets again.
    """
    found, imports, attributes, new = set[Path](), set[_Import](), {""}, set(entries)
    while new:
        found |= new
        for path in new:
            its_imports, its_attributes = _read(path)
            imports |= its_imports
            attributes |= its_attributes
        made = {each for each in imports if each.method in attributes}
        imports -= made
        names = (each.module.format(medium) for each in made)
        new = {file for name in names for file in files_behind(name, plugin)} - found
    return found


@cache
def reads_steps(adapter: Path, plugin: str | None) -> bool:
    """Whether an adapter or its pipeline reads the spec's steps, and so knows any transform."""
    files = (each for each in source_files(adapter, plugin=plugin) if each.parent.name == "loaders")
    return any(_read(each)[1] & {"steps", "work"} for each in files)


def imported_libraries(files: Iterable[Path]) -> set[str]:
    """The top names of all that the files import."""
    return {each.module.partition(".")[0] for path in files for each in _read(path)[0]}


def imported_module(node: ast.ImportFrom, path: Path) -> str:
    """The full name, also of a plugin's relative import."""
    package = ["loaderbench", path.parent.name][: 3 - node.level] if node.level else []
    return ".".join([*package, *filter(None, [node.module])])


@cache
def _read(path: Path) -> tuple[frozenset[_Import], frozenset[str]]:
    """A file's imports, and the names of the attributes that it uses."""
    try:
        tree = ast.parse(path.read_bytes() if path.suffix == ".py" else "")
    except SyntaxError:  # the job that imports it will say so
        return frozenset(), frozenset()
    nodes = list(ast.walk(tree))
    methods = [n for n in nodes if isinstance(n, ast.FunctionDef) and _is_mediums_class(path)]
    inside = {node: method.name for method in methods for node in ast.walk(method)}
    imports = (_Import(name, inside.get(n, "")) for n in nodes for name in _named_by(n, path))
    return frozenset(imports), frozenset(n.attr for n in nodes if isinstance(n, ast.Attribute))


def _named_by(node: ast.AST, path: Path) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{imported_module(node, path)}.{alias.name}" for alias in node.names]
    if isinstance(node, ast.Constant) and _SCENARIO.fullmatch(str(node.value)):
        return [str(node.value)]
    if not isinstance(node, ast.Call):
        return []
    if (called := getattr(node.func, "id", "")) == "part_of":
        return [f"loaderbench.workloads.{{}}.{ast.literal_eval(node.args[1])}"]
    if called == "all_patches":
        modules = iter_modules([str(RUNTIME / "speedup" / "libraries")])
        return [f"loaderbench_runtime.speedup.libraries.{each.name}" for each in modules]
    return [_BY_MEDIUM[called]] if called in _BY_MEDIUM else []


def files_behind(name: str, plugin: str | None) -> Iterator[Path]:
    """The files that importing a dotted name runs, in that order. None if it is not ours."""
    top, *parts = name.split(".")
    ours = [PACKAGE, Path(plugin)] if plugin else [PACKAGE]
    roots = {"loaderbench": ours, "loaderbench_runtime": [RUNTIME]}.get(top, [])
    for depth in range(len(parts) + 1):
        for root in roots:
            yield from _files_at(root, *parts[:depth])


@cache
def _files_at(root: Path, *parts: str) -> list[Path]:
    stem = root.joinpath(*parts)
    return [each for each in (stem / "__init__.py", stem.with_suffix(".py")) if each.is_file()]
