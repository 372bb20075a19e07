"""Small faults of the kinds that people make: a boundary, a sign, a branch, an off-by-one."""

import ast
import copy
import re
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any

# Far more than any time limit lets run; it bounds the memory that a huge file can take.
MAX_MUTANTS = 2000
PAIRS: list[tuple[Any, Any]] = [
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.And, ast.Or),
    ("min", "max"),
    ("any", "all"),
]
SWAPS = {**dict(PAIRS), **{b: a for a, b in PAIRS}, ast.Mod: ast.Mult, ast.FloorDiv: ast.Mult}
# An error's wording is not behaviour to pin, and before 3.12 an f-string's parts have no place.
LEFT_ALONE = (ast.Raise, ast.JoinedStr, ast.pattern)


def _with(node: ast.AST, **fields: object) -> str:
    changed = copy.copy(node)
    vars(changed).update(fields)
    text = ast.unparse(changed)
    return f"({text})" if isinstance(node, ast.expr) else text


def _variants(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield str(not node.value if isinstance(node.value, bool) else node.value + 1)
    elif isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)) and type(node.op) in SWAPS:
        yield _with(node, op=SWAPS[type(node.op)]())
    elif isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            swapped = SWAPS[type(operator)]()
            yield _with(node, ops=[*node.ops[:index], swapped, *node.ops[index + 1 :]])
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.Not, ast.USub)):
        yield f"({ast.unparse(node.operand)})"
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in SWAPS:
        yield SWAPS[node.id]
    elif isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
        yield "return None"


def _changes(parent: ast.AST) -> Iterator[tuple[Any, str]]:
    types = (getattr(parent, "annotation", None), getattr(parent, "returns", None))
    for node in ast.iter_child_nodes(parent):
        is_script = isinstance(node, ast.If) and ast.unparse(node.test).startswith("__name__ ==")
        if is_script or node in types or isinstance(node, LEFT_ALONE):
            continue
        if isinstance(parent, (ast.If, ast.IfExp)) and node is parent.test:
            yield from ((node, "True"), (node, "False"))
        yield from ((node, variant) for variant in _variants(node))
        yield from _changes(node)


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def mutants_of(tree: ast.AST, source: str, skipped: int) -> Iterator[dict[str, object]]:
    """Places are in UTF-16 units, after `skipped` units that the parser was not shown."""
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", source)
    starts = list(accumulate(map(_utf16_length, lines), initial=skipped))

    def place(line: int, byte: int) -> int:
        return starts[line - 1] + _utf16_length(lines[line - 1].encode()[:byte].decode())

    for node, replacement in islice(_changes(tree), MAX_MUTANTS):
        start = place(node.lineno, node.col_offset)
        end = place(node.end_lineno, node.end_col_offset)
        yield {"line": node.lineno, "start": start, "end": end, "replacement": replacement}
