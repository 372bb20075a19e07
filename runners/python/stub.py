"""Makes a module that has every name the tests use and does none of the work."""

import ast
import builtins

BEHAVIOUR = {
    "throws": 'raise NotImplementedError(f"{self.__name__} is not implemented")',
    "returns-nothing": "return None",
}

# A suite may build its fixtures while it loads. Calls made then get another stand-in, so that
# the tests fail and not the load.
TEMPLATE = """import os


class _StandIn:
    def __init__(self, name, is_class=False):
        self.__name__ = name
        self._is_class = is_class

    def __call__(self, *values, **named):
        if self._is_class or "PYTEST_CURRENT_TEST" not in os.environ:
            return _StandIn(self.__name__)
        BEHAVIOUR

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return _StandIn(f"{self.__name__}.{name}")

    def __getitem__(self, key):
        return self

    def __or__(self, other):
        return self

    def __iter__(self):
        return iter(())

    def __mro_entries__(self, bases):
        return (object,)

    def __repr__(self):
        return f"<stub of {self.__name__}>"


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    if name in _ERRORS or name.endswith(("Error", "Exception")):
        globals()[name] = type(name, (Exception,), {})
    else:
        globals()[name] = _StandIn(name, is_class=name[0].isupper())
    return globals()[name]

"""


def _last_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _expected_errors(tests: ast.AST) -> set[str]:
    return {
        _last_name(part)
        for node in ast.walk(tests)
        if isinstance(node, ast.Call) and _last_name(node.func) in ("raises", "assertRaises")
        for argument in node.args[:1]
        for part in ast.walk(argument)
    } - {""}


def _undefined_names(tests: ast.AST) -> set[str]:
    """What `from implementation import *` has to supply."""
    used: set[str] = set()
    defined = set(dir(builtins))
    for node in ast.walk(tests):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.alias):
            defined.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            defined.add(node.arg)
        elif isinstance(name := getattr(node, "name", None), str):
            defined.add(name)
    return {name for name in used - defined if not name.startswith("__")}


def stub_for(tests: ast.AST, kind: str) -> str:
    return (
        TEMPLATE.replace("BEHAVIOUR", BEHAVIOUR[kind])
        + f"\n_ERRORS = {sorted(_expected_errors(tests))!r}"
        + f"\n__all__ = {sorted(_undefined_names(tests))!r}\n"
    )
