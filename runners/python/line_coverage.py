"""Which statements of the implementation ran."""

import ast
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from reporting import CODE_FILE


def _lines_with_code(code: CodeType) -> set[int]:
    lines = {line for _, _, line in code.co_lines() if line}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            lines |= _lines_with_code(constant)
    return lines


class LineCoverage:
    def __init__(self, tree: ast.Module) -> None:
        self._all = _lines_with_code(compile(tree, CODE_FILE, "exec")) if tree.body else set()
        self._ran: set[int] = set()
        threading.settrace(self._trace)
        sys.settrace(self._trace)

    def _trace(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if frame.f_code.co_filename != CODE_FILE:
            return None
        self._ran.add(frame.f_lineno)
        return self._trace

    def result(self) -> dict[str, object]:
        missed = sorted(self._all - self._ran)
        total = len(self._all)
        return {"covered": total - len(missed), "total": total, "uncoveredLines": missed}
