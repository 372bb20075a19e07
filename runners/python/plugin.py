"""The pytest plugin that loads the tests from memory and reports on each."""

import builtins
import sys
from collections.abc import Generator
from types import CodeType
from typing import Any, NoReturn

import pytest

from assertions import HOOK, Assertions
from guard import refuse_introspection, watch_for_changes
from reporting import Channel, describe

# All that the tests' file holds on disk, so the implementation finds no answers there.
PLACEHOLDER = "__load_tests__(globals())\n"


class Reporter:
    def __init__(self, channel: Channel, tests: CodeType) -> None:
        self._channel = channel
        self._tests = tests
        self._assertions = Assertions(self._tampered)
        self._case: dict[str, Any] = {}
        self._started = 0
        self._ended = 0
        self._collected: int | None = None

    @property
    def ran_everything(self) -> bool:
        self._check()
        return self._ended == self._collected

    def _tampered(self, problem: str) -> NoReturn:
        self._channel.stop("tampered", problem)

    def _check(self) -> None:
        if changed := self._find_change():
            self._tampered(f"The code altered {changed}. It must leave that alone.")

    def _stop_if_fatal(self, error: BaseException) -> None:
        if isinstance(error, MemoryError):
            self._channel.stop("memory-limit", "")
        if isinstance(error, (SystemExit, KeyboardInterrupt)):
            self._channel.stop(
                "exited-early", "The code exited before the tests ended. It must not."
            )

    def _fail_to_load(self, error: BaseException) -> NoReturn:
        self._stop_if_fatal(error)
        details = describe(error)
        where = f"\nat line {details['line']} of the tests" if "line" in details else ""
        self._channel.stop("load-error", details["message"] + where)

    def _load(self, namespace: dict[str, Any]) -> None:
        del vars(builtins)["__load_tests__"]
        namespace[HOOK] = self._assertions
        try:
            exec(self._tests, namespace)
        except BaseException as error:
            self._check()
            self._fail_to_load(error)
        self._check()

    def pytest_sessionstart(self) -> None:
        self._find_change = watch_for_changes()
        refuse_introspection(self._tampered)
        vars(builtins)["__load_tests__"] = self._load

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._channel.stop("load-error", report.longreprtext[-500:])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        sys.modules.pop("test_implementation", None)
        for item in session.items:
            if getattr(getattr(item, "function", None), "__module__", None) == "implementation":
                self._tampered("The implementation holds tests of its own. It must not.")
        self._collected = len(session.items)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        path, bracket, parameters = nodeid.partition("[")
        name = " > ".join(path.split("::")[1:]) + bracket + parameters
        self._started += 1
        self._assertions.count = 0
        self._case = {"event": "case", "id": self._started, "name": name, "status": "running"}
        self._channel.send(**self._case, assertions=0)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        self._check()
        error = call.excinfo.value if call.excinfo else None
        if error is not None:
            self._stop_if_fatal(error)
        if self._case["status"] == "failed":
            return
        if report.skipped or hasattr(report, "wasxfail"):
            self._case["status"] = "skipped"
        elif error is not None or report.failed:
            details = {"message": report.longreprtext} if error is None else describe(error)
            self._case.update(details, status="failed")
        elif call.when == "call" and self._case["status"] == "running":
            self._case["status"] = "passed"

    def pytest_runtest_logfinish(self) -> None:
        self._ended += 1
        self._channel.send(**self._case, assertions=self._assertions.count)
