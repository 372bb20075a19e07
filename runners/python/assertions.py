"""Rewrites the tests so that each assertion is counted, and a failed one keeps its values."""

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any, NoReturn

from reporting import TESTS_FILE, Unequal, show

HOOK = "__assertions__"
ASSERTING_CALLS = {"raises", "warns", "deprecated_call"}


class Assertions:
    """What the rewritten tests call."""

    def __init__(self, tampered: Callable[[str], NoReturn]) -> None:
        self.count = 0
        self._tampered = tampered
        self._last: tuple[object, object] | None = None

    def holds(self, value: object) -> bool:
        self.count += 1
        self._last = None
        return bool(value)

    def compare(self, left: Any, right: Any, identical: bool, expected_first: bool) -> bool:
        self.count += 1
        self._last = (right, left) if expected_first else (left, right)
        if identical:
            return left is right
        self._refuse_wildcard(left)
        self._refuse_wildcard(right)
        return bool(left == right)

    def failure(self, note: object = None) -> AssertionError:
        if self._last:
            return Unequal(*self._last, note)
        return AssertionError("The assertion is false." if note is None else note)

    def counted(self, assertion: Callable[..., Any]) -> Callable[..., Any]:
        def call(*values: Any, **named: Any) -> Any:
            self.count += 1
            for value in values:
                self._refuse_wildcard(value)
            return assertion(*values, **named)

        return call

    def _refuse_wildcard(self, value: object) -> None:
        if type(value).__module__ not in ("implementation", "unittest.mock"):
            return
        # Tests may use mock.ANY themselves, but it is no answer to a call.
        if type(value).__module__ == "unittest.mock" and not (
            self._last and value is self._last[0]
        ):
            return
        try:
            equals_anything = bool(value == object())
        except Exception:
            return
        if equals_anything:
            self._tampered(f"The code returned {show(value)}, which claims to equal anything.")


def _hook(method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(HOOK, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])


def _has_call(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


class _Rewriter(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        test = node.test
        # In Python a tuple is true whatever it holds, so this form asserts nothing.
        if isinstance(test, ast.Tuple) and test.elts:
            return node
        check = _hook("holds", test)
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            operator, left, right = test.ops[0], test.left, test.comparators[0]
            if isinstance(operator, (ast.Eq, ast.Is)):
                literal = not isinstance(left, (ast.Name, ast.Attribute, ast.Subscript))
                literal = literal or ast.unparse(left).rpartition(".")[2] == "ANY"
                expected_first = (
                    literal and not _has_call(left) and not isinstance(right, ast.Constant)
                )
                flags = (ast.Constant(isinstance(operator, ast.Is)), ast.Constant(expected_first))
                check = _hook("compare", left, right, *flags)
        failure = ast.Raise(_hook("failure", *([node.msg] if node.msg else [])), None)
        return ast.copy_location(ast.If(ast.UnaryOp(ast.Not(), check), [failure], []), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        name = node.func.id if isinstance(node.func, ast.Name) else method
        if name in ASSERTING_CALLS or method.startswith("assert"):
            node.func = _hook("counted", node.func)
        return node


def compile_tests(source: str) -> CodeType:
    tree = _Rewriter().visit(ast.parse(source, TESTS_FILE))
    return compile(ast.fix_missing_locations(tree), TESTS_FILE, "exec", dont_inherit=True)
