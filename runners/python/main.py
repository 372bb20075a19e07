"""Runs one pytest suite inside the sandbox. The job comes on standard input."""

import ast
import json
import os
import sys
from pathlib import Path

import pytest

from assertions import compile_tests
from guard import forbidden_import
from line_coverage import LineCoverage
from plugin import PLACEHOLDER, Reporter
from reporting import CODE_FILE, TESTS_FILE, Channel

UNUSED_PLUGINS = ["cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "stepwise"]
OPTIONS = ["--quiet", "--capture=no", "--assert=plain", "--tb=no", "--no-summary", "--noconftest"]


def main() -> None:
    job = json.load(sys.stdin)
    channel = Channel(job["prefix"])
    code, tests = (job[name].removeprefix("\ufeff") for name in ("code", "tests"))
    try:
        tree = ast.parse(code, CODE_FILE)
        compile(tree, CODE_FILE, "exec")
        reporter = Reporter(channel, compile_tests(tests))
    except (SyntaxError, ValueError, RecursionError) as error:
        source = (getattr(error, "text", None) or "").strip()
        channel.stop("load-error", f"{type(error).__name__}: {error}\n{source}".strip())
    if name := forbidden_import(tree):
        channel.stop("tampered", f"The implementation imports {name}. It must hold no test code.")

    folder = Path(CODE_FILE).parent
    folder.mkdir()
    os.chdir(folder)
    Path(CODE_FILE).write_text(code, encoding="utf-8")
    Path(TESTS_FILE).write_text(PLACEHOLDER, encoding="utf-8")
    coverage = LineCoverage(tree) if job["measure"] else None
    unused = [f"-pno:{plugin}" for plugin in UNUSED_PLUGINS]
    pytest.main([*OPTIONS, *unused, TESTS_FILE], plugins=[reporter])
    if not reporter.ran_everything:
        channel.stop("exited-early", "pytest stopped before it had run every test.")
    channel.end(coverage.result() if coverage else None)


if __name__ == "__main__":
    main()
