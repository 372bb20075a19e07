"""Runs pytest and writes its results as events.

Code under test can end the whole process, so pytest runs in a child. When the child dies, its
file stays open in the report, and a new child goes on with the other files.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

REPORT = Path(os.environ["SPARC_REPORT"])
CHILD = "--sparc-child"
WHOLE_RUN = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Progress:
    """What the report says so far."""

    def __init__(self) -> None:
        lines = REPORT.read_text().splitlines() if REPORT.exists() else []
        events = [json.loads(line) for line in lines]
        starts, dones = (
            Counter(event["file"] for event in events if event["event"] == kind)
            for kind in ("start", "done")
        )
        self.open_files = set(starts - dones)
        self.reported = {event["id"] for event in events if event["event"] == "case"}
        self.ended = any(event["event"] == "end" for event in events)


class Resumer:
    """Leaves out the files that ended an earlier child, and the tests that have been reported."""

    def __init__(self, earlier: Progress) -> None:
        self.earlier = earlier

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        if str(collector.path) in self.earlier.open_files:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.nodeid not in self.earlier.reported]


class Reporter:
    def __init__(self, earlier: Progress) -> None:
        self.earlier = earlier
        self.root = Path.cwd()
        self.phases: dict[str, list[pytest.TestReport]] = {}
        self.collected: set[str] = set(earlier.reported)
        # Opened once, because tests replace open() and the file system.
        self.descriptor = os.open(REPORT, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def write(self, event: str, **details: Any) -> None:
        os.write(self.descriptor, f"{json.dumps({'event': event, **details})}\n".encode())

    def file_of(self, node_id: str) -> str:
        return os.path.normpath(self.root / node_id.partition("::")[0])

    def write_case(self, node_id: str, status: str, message: str = "") -> None:
        names, bracket, parameters = node_id.partition("::")[2].partition("[")
        titles = names.split("::") if names else []
        if titles:
            titles[-1] += bracket + parameters
        file = self.file_of(node_id)
        self.write("case", id=node_id, file=file, titles=titles, status=status, message=message)

    def pytest_configure(self, config: pytest.Config) -> None:
        self.root = config.rootpath

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self.write("start", file=str(collector.path))
        outcome = yield
        if is_file and outcome.excinfo is None:
            self.write("done", file=str(collector.path))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.write("broken", file=self.file_of(report.nodeid), message=report.longreprtext)
        elif report.skipped and report.nodeid not in self.collected:
            self.collected.add(report.nodeid)
            self.write_case(report.nodeid, "skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.write("start", file=self.file_of(nodeid))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.phases.setdefault(report.nodeid, []).append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        phases = self.phases.pop(nodeid, [])
        failures = [phase.longreprtext for phase in phases if phase.failed]
        calls = [phase for phase in phases if phase.when == "call"]
        passed = calls and calls[-1].passed and not hasattr(calls[-1], "wasxfail")
        status = "failed" if failures else "passed" if passed else "skipped"
        if nodeid not in self.earlier.reported:
            self.write_case(nodeid, status, "\n".join(failures))
        self.write("done", file=self.file_of(nodeid))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in WHOLE_RUN and Progress().open_files == self.earlier.open_files:
            self.write("end")


def run_once(arguments: list[str]) -> int:
    # The project is not installed, and must come before any copy of it that is.
    project = os.environ["SPARC_PROJECT"]
    sources = [os.getcwd(), project, os.path.join(project, "src")]
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*sources, *inherited]))
    sys.path[:1] = sources
    earlier = Progress()
    return pytest.main(arguments, plugins=[Resumer(earlier), Reporter(earlier)])


def main() -> int:
    if sys.argv[1] == CHILD:
        del sys.argv[1]
        return run_once(sys.argv[1:])
    interpreter = [sys.executable, *sys.orig_argv[1 : -len(sys.argv)]]
    while True:
        before = Progress()
        code = subprocess.call([*interpreter, __file__, CHILD, *sys.argv[1:]])
        after = Progress()
        if after.ended or after.open_files == before.open_files:
            return code


if __name__ == "__main__":
    sys.exit(main())
