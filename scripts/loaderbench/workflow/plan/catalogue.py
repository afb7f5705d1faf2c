"""Finds the declarations of loaders, formats and workloads, ours and plugins'."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Generic, TypeVar

import yaml
from packaging.requirements import InvalidRequirement, Requirement

from loaderbench import PACKAGE, ROOT
from loaderbench.errors import UserError, check_names
from loaderbench.model.declarations import Declaration, FormatDeclaration, LoaderDeclaration
from loaderbench.model.plain import Document, from_plain
from loaderbench.system.yaml_limits import refuse_oversized_yaml
from loaderbench.workflow.plan.schema import validated
from loaderbench.workloads.medium import all_media

ALL = "all"  # in a list of loaders or formats

Facts = TypeVar("Facts", bound=Declaration)


@dataclass(frozen=True)
class Entry(Generic[Facts]):
    name: str
    module: Path
    plugin: str | None
    facts: Facts


@dataclass(frozen=True)
class Generator:
    medium: str
    typical_bytes: int


class Catalogue:
    def __init__(self, plugins: Sequence[str] = ()) -> None:
        self._schemas = read_yaml(ROOT / "config" / "declarations.schema.yaml")
        self.envs: dict[str, Path] = {}
        self.formats: dict[str, Entry[FormatDeclaration]] = {}
        self.loaders: dict[str, Entry[LoaderDeclaration]] = {}
        self.generators: dict[str, Generator] = {}
        for medium in all_media():
            self.generators |= {k: Generator(medium.name, v) for k, v in medium.generators.items()}
        self._add(ROOT / "envs", PACKAGE, None)
        for plugin in plugins:
            self._add(Path(plugin, "envs"), Path(plugin), plugin)
        for written in self.formats.values():
            _check_declaration(written, "env", [written.facts.env], self.envs)
        transforms = [name for medium in all_media() for name in medium.transforms]
        for entry in self.loaders.values():
            _check_declaration(entry, "env", [entry.facts.env], self.envs)
            _check_declaration(entry, "format", [entry.facts.format], self.formats)
            named = [
                str(r.when["transform"]) for r in entry.facts.unsupported if "transform" in r.when
            ]
            _check_declaration(entry, "transform", named, transforms)

    def variables_of(self, env: str) -> dict[str, str]:
        return {k: str(v) for k, v in read_yaml(self.envs[env]).get("variables", {}).items()}

    def base(self) -> dict[str, str]:
        """The versions that every loader's env should have: those of PyTorch's own."""
        pins = (each.partition("=") for each in read_yaml(self.envs["pytorch"])["dependencies"])
        return {name.replace("pytorch", "torch"): version for name, _, version in pins if version}

    def _add(self, envs: Path, code: Path, plugin: str | None) -> None:
        for path in _new_files(envs, self.envs):
            self.envs[path.stem] = path
        kinds: list[tuple[str, Any, Any]] = [
            ("formats", FormatDeclaration, self.formats),
            ("loaders", LoaderDeclaration, self.loaders),
        ]
        for kind, declaration, known in kinds:
            for path in _new_files(code / kind, known):
                facts = validated(_with_date_as_text(path), self._schemas[kind], origin=f"{path}: ")
                module = path.with_suffix(".py")
                if not module.is_file():
                    raise UserError(f"{path} has no {module.name} beside it.")
                if plugin and (PACKAGE / kind / module.name).exists():
                    raise UserError(f"{module}: loaderbench has a module of that name. Rename it.")
                _check_requirements(path, facts.get("requires", []))
                known[path.stem] = Entry(path.stem, module, plugin, from_plain(declaration, facts))


def _with_date_as_text(path: Path) -> Document:
    facts = read_yaml(path)
    if isinstance(facts, dict) and "last_release" in facts:
        try:
            facts["last_release"] = str(date.fromisoformat(str(facts["last_release"])))
        except ValueError as error:
            raise UserError(f"{path}: last_release: give a date, as in 2025-06-19.") from error
    return facts


def read_yaml(path: Path) -> Document:
    refuse_repeated_keys(path)
    try:
        document: Document = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:  # the second is for a date that does not exist
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return document


def refuse_repeated_keys(path: Path) -> None:
    """Refuses a key that is there twice, of which YAML's parsers would silently keep the last."""
    refuse_oversized_yaml(path, text := path.read_bytes())
    try:
        waiting, seen = [yaml.compose(text, yaml.CSafeLoader)], set()
    except yaml.YAMLError:
        return
    while waiting:
        if isinstance(node := waiting.pop(), yaml.CollectionNode) and id(node) not in seen:
            seen.add(id(node))  # an alias leads to a node a second time
            pairs = node.value if isinstance(node, yaml.MappingNode) else []
            waiting += [value for _key, value in pairs] or node.value
            lines: dict[str, int] = {}
            for key, _value in pairs:
                if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                    continue
                if key.value in lines:
                    raise UserError(
                        f"{path}, line {key.start_mark.line + 1}: the key '{key.value}' is there "
                        f"twice, first on line {lines[key.value]}. Keep one, or merge them."
                    )
                lines[key.value] = key.start_mark.line + 1


def _new_files(folder: Path, known: Mapping[str, object]) -> Iterator[Path]:
    for path in sorted(folder.glob("[!.]*.yaml")):
        if path.stem in (*known, ALL):
            raise UserError(f"{path}: the name '{path.stem}' is taken. Rename the file.")
        if not path.stem.replace("-", "_").isidentifier():
            raise UserError(f"{path}: a name is a letter, then letters, digits, '-' and '_'.")
        yield path


def _check_declaration(
    entry: Entry[Any], key: str, names: list[str], known: Collection[str]
) -> None:
    check_names(f"{entry.module.with_suffix('.yaml')}: {key}", names, known)


def _check_requirements(path: Path, requires: list[str]) -> None:
    for text in requires:
        try:
            Requirement(text)
        except InvalidRequirement as error:
            raise UserError(f"{path}: requires: '{text}' is not as pip would take it.") from error
