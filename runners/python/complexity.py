"""Cyclomatic complexity of each function."""

import ast
from collections.abc import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
BRANCHES = (ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.match_case)


def _decisions(node: ast.AST) -> int:
    own = int(isinstance(node, BRANCHES))
    if isinstance(node, ast.BoolOp):
        own = len(node.values) - 1
    if isinstance(node, ast.comprehension):
        own = 1 + len(node.ifs)
    children = ast.iter_child_nodes(node)
    return own + sum(_decisions(child) for child in children if not isinstance(child, FUNCTIONS))


def complexity_of(parent: ast.AST) -> Iterator[dict[str, object]]:
    owner = f"{parent.name}." if isinstance(parent, ast.ClassDef) else ""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, FUNCTIONS):
            name = owner + getattr(node, "name", "(anonymous)")
            yield {"name": name, "line": node.lineno, "complexity": 1 + _decisions(node)}
        yield from complexity_of(node)
