"""The lines of a training loop that make the model's input, by following its names backwards."""

import ast
import linecache
from collections.abc import Iterator, Sequence
from functools import cache
from types import FrameType

from loaderbench.diagnosis.inspection.blame import is_ours

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FILLING = ("append", "extend", "update", "copy_")
_TRAINING = ("/torch/optim/", "/torch/autograd/", "/torch/_dynamo/", "/torch/amp/")


class InputLines:
    def __init__(self, to_the_model: Sequence[FrameType]) -> None:
        """Takes the stack that called the model, from the outermost."""
        self._path = [
            (e.f_code, e.f_lineno, e.f_lasti, _lines_behind(e.f_code.co_filename, e.f_lineno))
            for e in to_the_model
        ]

    def are_running(self, stack: Sequence[FrameType]) -> bool:
        """Decides by the first call at which the stack leaves the way to the model."""
        for depth, (frame, (code, line, call, lines)) in enumerate(
            zip(stack, self._path, strict=False)
        ):
            is_left = frame.f_code is not code or frame.f_lineno != line
            below = [each.f_code for each in stack[depth + 1 : depth + 2]]
            if not is_left and below and below == [e[0] for e in self._path[depth + 1 : depth + 2]]:
                continue
            is_input = frame.f_code is code and (
                frame.f_lineno in lines if is_left else frame.f_lasti < call
            )
            return is_input and not any(map(_trains, stack[depth:]))
        return False


def _trains(frame: FrameType) -> bool:
    """Whether it runs a model, as an earlier part of one is among the later part's inputs."""
    if frame.f_code.co_name == "_call_impl":
        return next(frame.f_locals["self"].parameters(), None) is not None
    return any(part in frame.f_code.co_filename for part in _TRAINING)


@cache
def _lines_behind(file: str, line: int) -> frozenset[int]:
    """The lines of a function that give a value to any name which this line needs."""
    if is_ours(file) or "-packages/torch/" in file:
        return frozenset()
    tree = ast.parse("".join(linecache.getlines(file)))
    scopes = [e for e in ast.walk(tree) if isinstance(e, _SCOPES) and line in _lines_of(e)]
    parts = list(_parts_in(scopes[-1] if scopes else tree))
    calls = [each for each in parts if any(line in _lines_of(node) for node in each)]
    needed, found = {name for nodes in calls for name in _names(nodes)[1]}, set[int]()
    left = [each for each in parts if each not in calls]
    while giving := [each for each in left if _names(each)[0] & needed]:
        for nodes in giving:
            left.remove(nodes)
            needed |= _names(nodes)[1]
            found.update(number for node in nodes for number in _lines_of(node))
    return frozenset(found)


def _lines_of(node: ast.AST) -> range:
    return range(node.lineno, node.end_lineno + 1)  # type: ignore[attr-defined]


def _parts_in(block: ast.AST) -> Iterator[list[ast.AST]]:
    """Each simple statement, and the head of each compound one."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Return):
            yield [node]
        elif isinstance(node, ast.For):
            yield [node.target, node.iter]
        elif isinstance(node, ast.With):
            yield [e for item in node.items for e in (item.context_expr, item.optional_vars) if e]
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not isinstance(node, _SCOPES):
            yield from _parts_in(node)


def _names(nodes: list[ast.AST]) -> tuple[set[str], set[str]]:
    """Those that are given a value, and those that are read. `self.batch` is one name."""
    given, read = set[str](), set[str]()
    for node in (each for top in nodes for each in ast.walk(top)):
        if isinstance(node, ast.Name | ast.Attribute):
            (given if isinstance(node.ctx, ast.Store) else read).add(ast.unparse(node))
        is_filled = isinstance(node, ast.Attribute) and node.attr in _FILLING
        if is_filled or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)):
            given.add(ast.unparse(node.value))  # type: ignore[attr-defined]
    return given, read
