"""Copies the code that an exported loader needs into a package of its own.

Of our modules it takes the definitions that the loader reaches, unchanged. A plugin's modules are
taken whole. Only the imports are written anew, so that they name the copy.
"""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from loaderbench import PACKAGE, RUNTIME
from loaderbench.harness.export.statements import (
    Import,
    bound_by,
    defined_by,
    import_text,
    renamed,
    replace_statement,
)
from loaderbench.model.code import files_behind, imported_module, is_mediums_class

WHOLE = "*"


class _Module:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path = name, path
        self.lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        self.body = ast.parse("".join(self.lines)).body
        is_ours = path.is_relative_to(PACKAGE) or path.is_relative_to(RUNTIME)
        self.needed = set() if is_ours else {WHOLE}

    def needs(self, names: Iterable[str]) -> bool:
        return WHOLE in self.needed or not self.needed.isdisjoint(names)

    def aliases_of(self, node: Import) -> list[ast.alias]:
        """The names of an import that stay. One that is made for its effect is marked `noqa`."""
        if node not in self.body or "noqa: F401" in self.lines[node.lineno - 1]:
            return node.names
        return [each for each in node.names if self.needs([bound_by(each)])]


class Selection:
    """The definitions that some names need, over all modules."""

    def __init__(self, plugin: str | None) -> None:
        self._plugin, self._modules, self._attributes = plugin, dict[str, _Module](), set[str]()

    def add(self, module: str, *names: str) -> None:
        if found := self._module(module):
            found.needed.update(names)

    def defined_in(self, module: str) -> set[str]:
        found = self._module(module)
        return {name for node in found.body for name in defined_by(node)} if found else set()

    def _module(self, name: str) -> _Module | None:
        if name not in self._modules:
            ending = f"/{name.partition('.')[2].replace('.', '/')}.py"
            files = [f for f in files_behind(name, self._plugin) if str(f).endswith(ending)]
            if not files:
                return None
            self._modules[name] = _Module(name, files[-1])  # a plugin's takes the place of ours
        return self._modules[name]

    def complete(self) -> None:
        before = None
        while before != (now := self._size()):
            before = now
            for module in list(self._modules.values()):
                for node in self._kept_nodes(module):
                    self._follow(node, module)

    def _size(self) -> int:
        return len(self._attributes) + sum(1 + len(each.needed) for each in self._modules.values())

    def _follow(self, node: ast.AST, module: _Module) -> None:
        if isinstance(node, ast.Name):
            module.needed.add(node.id)
        elif isinstance(node, ast.Attribute):
            self._attributes.add(node.attr)
        elif isinstance(node, ast.Import):
            for alias in module.aliases_of(node):
                self.add(alias.name, WHOLE)
        elif isinstance(node, ast.ImportFrom):
            source = imported_module(node, module.path)
            for alias in module.aliases_of(node):
                self.add(source, alias.name)
                self.add(f"{source}.{alias.name}", WHOLE)  # if that is a module

    def _dropped(self, module: _Module) -> list[ast.stmt]:
        """The definitions that nothing needs, and a medium's methods that nothing calls."""
        definitions = [node for node in module.body if not isinstance(node, Import)]
        dropped = [n for n in definitions if defined_by(n) and not module.needs(defined_by(n))]
        if is_mediums_class(module.path):
            members = (m for n in definitions if isinstance(n, ast.ClassDef) for m in n.body)
            methods = (each for each in members if isinstance(each, ast.FunctionDef))
            dropped += [each for each in methods if each.name not in self._attributes]
        return dropped

    def _kept_nodes(self, module: _Module) -> Iterator[ast.AST]:
        dropped, waiting = self._dropped(module), list[ast.AST](module.body)
        while waiting:
            if (node := waiting.pop()) not in dropped:
                yield node
                waiting += ast.iter_child_nodes(node)

    def paths(self) -> set[Path]:
        return {module.path for module in self._modules.values()}

    def libraries(self) -> set[str]:
        """The top names of all that the selected code imports."""
        found = set()
        for module in self._modules.values():
            for node in self._kept_nodes(module):
                if isinstance(node, ast.Import):
                    found |= {alias.name for alias in module.aliases_of(node)}
                elif isinstance(node, ast.ImportFrom) and module.aliases_of(node):
                    found.add(node.module or "")
        return {name.partition(".")[0] for name in found}

    def files(self, package: str) -> dict[str, str]:
        """The texts, by their paths from the folder that holds the package."""
        texts = {
            f"{renamed(name, package).replace('.', '/')}.py": self._text(module, package)
            for name, module in self._modules.items()
        }
        return {f"{package}/__init__.py": ""} | texts

    def _text(self, module: _Module, package: str) -> str:
        edits = [(node, "") for node in self._dropped(module)]
        imports = (node for node in self._kept_nodes(module) if isinstance(node, Import))
        edits += [
            (node, import_text(node, module.aliases_of(node), module.path, package))
            for node in imports
        ]
        lines = module.lines.copy()
        for node, text in sorted(edits, key=lambda e: (e[0].lineno, e[0].col_offset), reverse=True):
            replace_statement(lines, node, text)
        return "".join(lines)
