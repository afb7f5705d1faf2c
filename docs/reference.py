"""Writes the manual's reference from the code. Cog calls these functions from the pages."""

import argparse
import ast
import json
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import cog

from loaderbench import PACKAGE, ROOT, RUNTIME
from loaderbench.commands.main import STUDY, VERBS
from loaderbench.model import columns as all_columns
from loaderbench.workflow.plan.catalogue import read_yaml
from loaderbench.workflow.plan.presets import config_schema

CONFIG = ROOT / "config"


def _docstring(path: Path, name: str = "") -> list[str]:
    """Its paragraphs. The file is not imported, since it may need torch."""
    node: Any = ast.parse(path.read_text())
    if name:
        node = next(each for each in node.body if getattr(each, "name", "") == name)
    return [" ".join(each.split()) for each in (ast.get_docstring(node) or "").split("\n\n")]


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    for cells in (headings := list(headings), ["---"] * len(headings), *rows):
        cog.outl("| " + " | ".join(cells) + " |")
    cog.outl()


def rules(*modules: str, package: Path = PACKAGE, as_list: bool = False) -> None:
    """The docstrings of modules, or of a "module:name", after their first paragraphs."""
    for module in modules:
        path, _, name = module.partition(":")
        paragraphs = _docstring(package / f"{path}.py", name)[1:]
        assert paragraphs, f"{module} has no rules in its docstring"
        cog.outl(f"- {' '.join(paragraphs)}" if as_list else "\n\n".join(paragraphs) + "\n")


def runtime_rules(*modules: str) -> None:
    rules(*modules, package=RUNTIME)


def summaries(folder: Path, are_named: bool = True) -> None:
    for path in sorted(folder.glob("[!_]*.py")):
        name = f"`{path.stem}`: " if are_named else ""
        cog.outl(f"- {name}{' '.join(_docstring(path))}")


def commands() -> None:
    seen: list[list[str]] = []
    for name, verb in {"": STUDY, **VERBS}.items():
        cog.outl(f"## {f'loaderbench {name}'.strip()}\n\n{verb.summary}\n")
        module: Any = import_module(f"loaderbench.commands.{verb.module}")
        module.add_arguments(parser := argparse.ArgumentParser(add_help=False))
        rows = [_option(each) for each in parser._actions if each.help != argparse.SUPPRESS]
        keys = [f"`{row[0].strip('`').split()[0]}`" for row in rows if "dataset's key" in row[1]]
        rows = [row for row in rows if "dataset's key" not in row[1]]
        if keys:
            rows.append(
                [", ".join(keys), "as [a dataset's keys](../../config/README.md#a-dataset)"]
            )
        if rows := [row for row in rows if not (verb.starts_snakemake and row in seen)]:
            _table(["Argument", "Meaning"], rows)
        seen = seen or rows
        for paragraph in _docstring(Path(module.__file__))[1:]:
            cog.outl(f"{paragraph}\n")


def _option(action: argparse.Action) -> list[str]:
    value = str(action.metavar or action.dest.upper()) if action.nargs != 0 else ""
    return [
        f"`{' '.join([*action.option_strings[: 2 if not value else 1], value]).strip()}`",
        action.help or "",
    ]


def _keys(properties: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    for key, facts in properties.items():
        text, values = facts["title"], facts.get("items", facts).get("enum", ())
        if any(f"`{each}`" not in text for each in values):
            text += f" It takes {', '.join(f'`{each}`' for each in values)}."
        if defaults.get(key) not in (None, []) and not isinstance(defaults[key], dict):
            text += f" The default is `{json.dumps(defaults[key]).replace(chr(34), '')}`."
        cog.outl(f"- **`{key}`**: {text}")


def config_keys(section: str = "") -> None:
    defaults = read_yaml(CONFIG / "config.yaml")
    if not section:
        _keys(read_yaml(CONFIG / "config.schema.yaml")["properties"], defaults)
        return
    properties = config_schema()["properties"][section]["additionalProperties"]["properties"]
    _keys(properties, defaults["defaults"] if section == "experiments" else {})


def declaration_keys(kind: str) -> None:
    _keys(read_yaml(CONFIG / "declarations.schema.yaml")[kind]["properties"], {})


def presets() -> None:
    for path in sorted(CONFIG.glob("presets/*.yaml")):
        cog.outl(f"- **`{path.stem}`**: {path.read_text().splitlines()[0].removeprefix('# ')}")


def loaders() -> None:
    for path in sorted(PACKAGE.glob("loaders/*.yaml")):
        facts = read_yaml(path)
        recipes = facts["recipes"]
        text = (
            f"It reads `{facts['format']}`. Stock: {recipes['stock']}. Tuned: {recipes['tuned']}."
        )
        if knobs := facts.get("knobs", {}).get("tuned", {}).keys() - {"prefetch"}:
            text += f" It has the knob `{'`, `'.join(sorted(knobs))}`."
        if "in_place" in facts:
            text += f" It reads {' and '.join(facts['in_place'])} in place."
        if "like_lengths" in facts.get("keeps", ()):
            text += " It can batch by length."
        if "export_limits" in facts:
            text += f" Its export: {facts['export_limits']}"
        if "telemetry" in facts:
            text += f" {facts['telemetry']}."
        cog.outl(f"- **`{path.stem}`**: {text}")


def formats() -> None:
    cog.outl(", ".join(f"`{path.stem}`" for path in sorted(PACKAGE.glob("formats/*.yaml"))) + ".")


def columns(kind: str, besides: str = "") -> None:
    known = all_columns.columns_of(getattr(all_columns, besides)) if besides else {}
    rows = []
    for name, column in all_columns.columns_of(getattr(all_columns, kind)).items():
        words: dict[Any, str] = {None: "", all_columns.first: "", all_columns.joined: "all"}
        pooled = words.get(column.pool, getattr(column.pool, "__name__", "").replace("_", " "))
        only = f" Only in {column.only_in}.csv." if column.only_in else ""
        if known.get(name) != column:
            rows.append([f"`{name}`", column.unit, f"{column.meaning}.{only}", pooled])
    _table(["Column", "Unit", "Meaning", "Over repetitions"], rows)
