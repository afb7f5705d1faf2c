"""Finds the declarations of loaders and formats, ours and plugins'. Imports none of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from loaderbench.errors import UserError, suggest
from loaderbench.plan.locations import PACKAGE, ROOT
from loaderbench.plan.schema import validated
from loaderbench.records import Record

ALL = "all"  # in a list of loaders or formats


@dataclass(frozen=True)
class Declaration:
    name: str
    module: Path
    plugin: str | None
    facts: Record

    def knobs(self, recipe: str) -> dict[str, list[int]]:
        """Each with the values that the tuner tries; the first is the default."""
        return dict(sorted(self.facts.get("knobs", {}).get(recipe, {}).items()))

    def declines(self, case: Mapping[str, object]) -> str | None:
        for rule in self.facts.get("unsupported", []):
            if all(case.get(key) == value for key, value in rule["when"].items()):
                return str(rule["reason"])
        return None


class Catalogue:
    def __init__(self, plugins: Sequence[str] = ()) -> None:
        self._schemas = read_yaml(ROOT / "config" / "declarations.schema.yaml")
        self.envs: dict[str, Path] = {}
        self.formats: dict[str, Declaration] = {}
        self.loaders: dict[str, Declaration] = {}
        self._add(ROOT / "envs", PACKAGE, None)
        for plugin in plugins:
            self._add(Path(plugin, "envs"), Path(plugin), plugin)
        for entry in (*self.formats.values(), *self.loaders.values()):
            _check_reference(entry, "env", self.envs)
        for entry in self.loaders.values():
            _check_reference(entry, "format", self.formats)

    def base(self) -> dict[str, str]:
        """The versions that every loader's env should have: those of PyTorch's own."""
        pins = (each.partition("=") for each in read_yaml(self.envs["pytorch"])["dependencies"])
        return {name.replace("pytorch", "torch"): version for name, _, version in pins if version}

    def _add(self, envs: Path, code: Path, plugin: str | None) -> None:
        for path in _new_files(envs, self.envs):
            self.envs[path.stem] = path
        for kind, known in (("formats", self.formats), ("loaders", self.loaders)):
            for path in _new_files(code / kind, known):
                facts = validated(read_yaml(path), self._schemas[kind], origin=f"{path}: ")
                module = path.with_suffix(".py")
                if not module.is_file():
                    raise UserError(f"{path} has no {module.name} beside it.")
                if plugin and (PACKAGE / kind / module.name).exists():
                    raise UserError(f"{module}: loaderbench has a module of that name. Rename it.")
                known[path.stem] = Declaration(path.stem, module, plugin, facts)


def read_yaml(path: Path) -> Record:
    try:
        document: Record = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return document


def _new_files(folder: Path, known: Mapping[str, object]) -> Iterator[Path]:
    for path in sorted(folder.glob("[!.]*.yaml")):
        if path.stem in (*known, ALL):
            raise UserError(f"{path}: the name '{path.stem}' is taken. Rename the file.")
        if not path.stem.replace("-", "_").isidentifier():
            raise UserError(f"{path}: a name is a letter, then letters, digits, '-' and '_'.")
        yield path


def _check_reference(entry: Declaration, key: str, known: Mapping[str, object]) -> None:
    if (name := entry.facts[key]) not in known:
        origin = entry.module.with_suffix(".yaml")
        raise UserError(f"{origin}: {key}: '{name}' is unknown. {suggest(name, known)}")
