"""Writes the report that the supervisor reads, and puts failures into words."""

import hashlib
import json
import os
import re
import traceback
from typing import Any, NoReturn

CODE_FILE = "/tmp/run/implementation.py"
TESTS_FILE = "/tmp/run/test_implementation.py"
MAX_VALUE = 240
MAX_MESSAGE = 2000


class Channel:
    """Standard output as it was at the start, whatever a test later captures or replaces."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._file = os.fdopen(os.dup(1), "wb")
        self._encode = json.JSONEncoder().encode
        self._exit = os._exit

    def send(self, **event: Any) -> None:
        self._file.write(f"\n{self._prefix}{self._encode(event)}\n".encode())
        self._file.flush()

    def stop(self, outcome: str, problem: str) -> NoReturn:
        self.send(event="stop", outcome=outcome, problem=problem)
        self._exit(1)

    def end(self, data: object) -> NoReturn:
        self.send(event="end", data=data)
        self._exit(0)


class Unequal(AssertionError):
    def __init__(self, actual: object, expected: object, note: object) -> None:
        self.actual, self.expected = show(actual), show(expected)
        noted = "" if note is None else f" ({note})"
        super().__init__(f"Expected {self.expected} but got {self.actual}{noted}.")


def _canonical(value: object) -> str:
    if isinstance(value, dict):
        pairs = sorted(f"{_canonical(key)}: {_canonical(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if type(value) is set and value:
        return "{" + ", ".join(sorted(map(_canonical, value))) + "}"
    if type(value) is list:
        return "[" + ", ".join(map(_canonical, value)) + "]"
    if type(value) is tuple and len(value) > 1:
        return "(" + ", ".join(map(_canonical, value)) + ")"
    return re.sub(r" at 0x[0-9a-f]+>", ">", repr(value))


def show(value: object) -> str:
    """Equal values print the same; a long one ends in a digest, so that unequal ones do not."""
    try:
        text = _canonical(value)
    except Exception:
        return f"<{type(value).__name__} that cannot be printed>"
    if len(text) <= MAX_VALUE:
        return text
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    return f"{text[:MAX_VALUE]}… ({len(text)} characters, #{digest})"


def describe(error: BaseException) -> dict[str, Any]:
    """What a model needs to repair a failure: the message, the values compared and the line."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = {frame.f_code.co_filename: line for frame, line in frames}
    details: dict[str, Any] = {"line": lines[TESTS_FILE]} if lines.get(TESTS_FILE) else {}
    if isinstance(error, Unequal):
        values = {"expected": error.expected, "actual": error.actual}
        return {**details, **values, "message": str(error)}
    try:
        text = str(error)[:MAX_MESSAGE].strip()
    except Exception:
        text = ""
    message = f"{type(error).__name__}: {text}" if text else type(error).__name__
    if CODE_FILE in lines:
        message += f" (line {lines[CODE_FILE]} of the implementation)"
    return {**details, "message": message}
