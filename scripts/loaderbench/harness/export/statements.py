"""Reads and rewrites single statements of the Python files that an export copies."""

import ast
from pathlib import Path

from loaderbench.model.code import imported_module

Import = ast.Import | ast.ImportFrom


def renamed(module: str, package: str) -> str:
    top, dot, rest = module.partition(".")
    tops = {"loaderbench": package, "loaderbench_runtime": f"{package}.runtime"}
    return tops.get(top, top) + dot + rest


def bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def defined_by(node: ast.stmt) -> list[str]:
    """The names that a statement defines. One that is there for its effect defines none."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, Import):
        return list(map(bound_by, node.names))
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    parts = [part for target in targets for part in ast.walk(target)]
    if any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
        return []
    return [part.id for part in parts if isinstance(part, ast.Name)]


def import_text(node: Import, aliases: list[ast.alias], path: Path, package: str) -> str:
    """The import of these aliases, from the package in place of ours."""
    if not aliases:
        return ""
    if isinstance(node, ast.ImportFrom):
        source = renamed(imported_module(node, path), package)
        return ast.unparse(ast.ImportFrom(source, aliases, 0))
    statements = []
    for alias in aliases:
        copy, top = renamed(alias.name, package), bound_by(alias)
        statements.append(ast.unparse(ast.Import([ast.alias(copy, alias.asname)])))
        if copy != alias.name and not alias.asname:  # the code goes on to use the old top name
            statements.append(f"import {renamed(top, package)} as {top}")
    return "; ".join(statements)


def replace_statement(lines: list[str], node: ast.stmt, text: str) -> None:
    """Replaces a statement. Without a text, it is removed with its decorators and comments."""
    start, end = node.lineno - 1, node.end_lineno or node.lineno
    if text:
        before, after = lines[start].encode(), lines[end - 1].encode()  # offsets count bytes
        lines[start:end] = [
            before[: node.col_offset].decode() + text + after[node.end_col_offset :].decode()
        ]
        return
    start = min([start, *(each.lineno - 1 for each in getattr(node, "decorator_list", []))])
    while start and lines[start - 1].lstrip().startswith("#"):
        start -= 1
    while isinstance(node, ast.FunctionDef | ast.ClassDef) and not lines[start - 1].strip():
        start -= 1
    del lines[start:end]
