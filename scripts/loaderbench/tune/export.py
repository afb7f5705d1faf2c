"""Writes a loader as one Python file: just the definitions that its recipe reaches, as measured."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.locations import PACKAGE
from loaderbench.model.storages import Location
from loaderbench.plugins import loader_name
from loaderbench.workloads.contract import LoadSpec

_WORKLOAD_PART = re.compile(r'workload_part\([\w.]+, "(\w+)"\)\.(\w+)')
_TORCH_FIRST = "import torch  # noqa: F401  # first, or a wheel may load too old a C++ runtime"
_HEAD = '''"""{loader}, {recipe}, as loaderbench measured it.

    loader = build()
    for ids, images, targets in loader.epoch(0): ...

Images are uint8, N x 3 x H x W. Run it with the packages of this loader's env, and with
OMP_NUM_THREADS=1 as in the measurement.
"""
'''
_TAIL = """def build():
    location = {location!r}
    spec = {spec!r}
    return {name}(location, spec)


if __name__ == "__main__":
    print(sum(len(batch.ids) for batch in build().epoch(0)), "samples")
"""


def standalone(loader: str, plugin: str | None, location: Location, spec: LoadSpec) -> str:
    gatherer = _Gatherer([PACKAGE, *([Path(plugin)] if plugin else [])], spec.medium)
    name = loader_name(spec.recipe, gatherer.bindings(f"loaders.{loader}"))
    for module, wanted in (("contract", "Location"), ("contract", "LoadSpec"), (loader, name)):
        gatherer.gather(f"loaders.{module}", wanted)
    plain = sorted(gatherer.imports.pop("", set()) - {"torch"})
    imports = [_TORCH_FIRST, *(f"import {each}" for each in plain)] + [
        f"from {origin} import {', '.join(sorted(names))}"
        for origin, names in sorted(gatherer.imports.items())
    ]
    head = _HEAD.format(loader=loader, recipe=spec.recipe) + "\n" + "\n".join(imports)
    tail = _TAIL.format(location=location, spec=spec, name=name)
    return "\n\n\n".join([head, *gatherer.definitions.values(), tail])


class _Gatherer:
    def __init__(self, roots: list[Path], medium: str) -> None:
        self._roots, self._medium = roots, medium
        self._owners: dict[str, str] = {}
        self.imports: dict[str, set[str]] = {}  # by their "from"
        self.definitions: dict[tuple[str, int], str] = {}  # each after those that it uses

    def _source(self, module: str) -> str:
        """With what it takes from the medium's workload imported by name."""
        paths = (root / f"{module.replace('.', '/')}.py" for root in self._roots)
        if not (path := next(filter(Path.exists, paths), None)):
            raise UserError(f"{module} is no module of one file")
        source = path.read_text(encoding="utf-8")
        imports = "".join(
            f"\nfrom loaderbench.workloads.{self._medium}.{part} import {name}"
            for part, name in _WORKLOAD_PART.findall(source)
        )
        return _WORKLOAD_PART.sub(r"\2", source) + imports

    def bindings(self, module: str) -> dict[str, ast.stmt]:
        statements = ast.parse(self._source(module)).body
        for statement in statements:
            if not (
                any(_bound_by(statement))
                or isinstance(getattr(statement, "value", None), ast.Constant)
            ):
                raise UserError(
                    f"line {statement.lineno} of {module}.py does more than define a name"
                )
        return {name: statement for statement in statements for name in _bound_by(statement)}

    def gather(self, module: str, name: str) -> None:
        statement = self.bindings(module).get(name)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            self._gather_import(module, name, statement)
        elif statement and self._is_new(module, name):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name):
                    self.gather(module, node.id)
            first = min(
                node.lineno for node in (statement, *getattr(statement, "decorator_list", []))
            )
            lines = self._source(module).split("\n")[first - 1 : statement.end_lineno]
            self.definitions[module, first] = re.sub(r"  # noqa.*", "", "\n".join(lines))

    def _is_new(self, module: str, name: str) -> bool:
        if (owner := self._owners.get(name)) not in (None, module):
            raise UserError(f"{owner}.py and {module}.py both define {name}")
        self._owners[name] = module
        return owner is None

    def _gather_import(
        self, module: str, name: str, statement: ast.Import | ast.ImportFrom
    ) -> None:
        alias = next(each for each in statement.names if _name_of(each) == name)
        origin = (statement.module or "") if isinstance(statement, ast.ImportFrom) else alias.name
        if origin.split(".")[0] != "loaderbench" and not getattr(statement, "level", 0):
            source = origin if isinstance(statement, ast.ImportFrom) else ""
            self.imports.setdefault(source, set()).add(ast.unparse(alias))
        elif isinstance(statement, ast.ImportFrom) and origin.count(".") > 1 and alias.name == name:
            self.gather(origin.removeprefix("loaderbench."), name)
        else:
            raise UserError(
                f"{module}.py must import ours as 'from loaderbench.loaders.MODULE import NAME'"
            )


def _name_of(alias: ast.alias) -> str:
    return alias.asname or alias.name.split(".")[0]


def _bound_by(statement: ast.AST) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name
    elif isinstance(statement, ast.alias):
        yield _name_of(statement)
    elif isinstance(statement, ast.Name) and isinstance(statement.ctx, ast.Store):
        yield statement.id
    else:
        for child in ast.iter_child_nodes(statement):
            yield from _bound_by(child)
