"""Notices an implementation that reaches for the runner instead of doing its job."""

import ast
import inspect
import sys
import threading
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any, NoReturn

from reporting import CODE_FILE

RUNNER_MODULES = {"__main__", "assertions", "guard", "line_coverage", "plugin", "reporting"}
TEST_MODULES = {"pytest", "_pytest", "pluggy", "test_implementation"}
WATCHED_MODULES = """builtins pytest unittest.case json.encoder pluggy._callers pluggy._hooks
    _pytest.outcomes _pytest.python _pytest.python_api _pytest.raises _pytest.reports
    _pytest.runner _pytest.unittest""".split()
FAIR_TO_MOCK = {"__import__", "breakpoint", "input", "open", "print"}
INTROSPECTION = {
    "gc.get_objects",
    "gc.get_referrers",
    "sys._current_frames",
    "sys._getframe",
    "sys.setprofile",
    "sys.settrace",
}


def forbidden_import(code: ast.AST) -> str | None:
    for node in ast.walk(code):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            names = [node.module or ""]
        for name in names:
            if name.partition(".")[0] in RUNNER_MODULES | TEST_MODULES:
                return name
    return None


def watch_for_changes() -> Callable[[], str | None]:
    """Returns a function that names the first function or class replaced since now."""
    owners: list[tuple[str, Mapping[str, Any]]] = [
        (name, vars(sys.modules[name]))
        for name in [*WATCHED_MODULES, *RUNNER_MODULES]
        if name in sys.modules
    ]
    owners += [
        (f"{name}.{key}", vars(value))
        for name, members in owners
        for key, value in members.items()
        if isinstance(value, type) and value.__module__ == name != "builtins"
    ]
    watched = [
        (label, members, key, value)
        for label, members in owners
        for key, value in members.items()
        if key not in FAIR_TO_MOCK
        and (callable(value) or isinstance(value, (classmethod, property)))
    ]

    def find_change() -> str | None:
        for label, members, key, value in watched:
            if members.get(key) is not value:
                return f"{label}.{key}"
        return None

    return find_change


def refuse_introspection(tampered: Callable[[str], NoReturn]) -> None:
    """The call stack and the heap hold the tests' answers, so the implementation may not look."""
    state = threading.local()
    current_frame = sys._getframe

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        by_traceback = event == "object.__getattr__" and arguments[1] == "tb_frame"
        if not (by_traceback or event in INTROSPECTION) or getattr(state, "busy", False):
            return
        state.busy = True
        try:
            caller: FrameType | None = current_frame().f_back
            while caller and caller.f_code.co_filename == inspect.__file__:
                caller = caller.f_back
            if caller and caller.f_code.co_filename == CODE_FILE:
                tampered("The code inspects the call stack or the heap. It must not.")
        finally:
            state.busy = False

    sys.addaudithook(audit)
