"""A pytest plugin that runs tests for perfgate, in the conversation that
gate/measure/tests_session.h describes. A test's key is its node id."""

import functools
import importlib
import inspect
import os
from time import perf_counter_ns
from typing import Any, Callable, Dict, Generator, List, Optional, TextIO, Tuple

pytest: Any = importlib.import_module("pytest")
runner: Any = importlib.import_module("_pytest.runner")


def one_line(text: object) -> str:
    return " ".join(str(text).replace("\0", " ").split())


def failure_of(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = (crash.message if crash else report.longreprtext).strip().splitlines() or ["it failed"]
    return one_line(lines[0] if crash else lines[-1])


class Stopwatch:
    """Adds up the time inside a function. The third reading of the clock tells what one costs."""

    def __init__(self) -> None:
        self.body = self.clock = 0

    def around(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def timed(*arguments: Any, **keywords: Any) -> Any:
            before = perf_counter_ns()
            start = perf_counter_ns()
            try:
                return function(*arguments, **keywords)
            finally:
                self.body += perf_counter_ns() - start
                self.clock += start - before

        return timed


class Driver:
    def __init__(self, requests: TextIO, replies: TextIO) -> None:
        self.requests = requests
        self.replies = replies
        self.broken: List[Tuple[str, str]] = []
        # The inner one times a plain function alone. The outer one is for all other kinds of test.
        self.inner = Stopwatch()
        self.outer = Stopwatch()

    def reply(self, line: str) -> None:
        self.replies.write(line + "\n")
        self.replies.flush()

    def request(self) -> str:
        return self.requests.readline().rstrip("\n") or "quit"

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.broken.append((report.nodeid, failure_of(report)))

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> Generator[None, None, None]:
        function = pyfuncitem.obj
        if not inspect.iscoroutinefunction(function) and not inspect.isasyncgenfunction(function):
            pyfuncitem.obj = self.inner.around(function)
        yield
        pyfuncitem.obj = function

    def pytest_runtestloop(self, session: Any) -> bool:
        items: Dict[str, Any] = {one_line(item.nodeid): item for item in session.items}
        self.reply("ready")
        for request in iter(self.request, "quit"):
            if request.startswith("list"):
                for key in items:
                    self.reply(f"test {key}\t{key}")
                for name, why in self.broken:
                    self.reply(f"broken {one_line(name)}\t{why}")
                self.reply("done")
            elif request[len("open ") :] in items:
                self.reply(self.serve(items[request[len("open ") :]]))
            else:
                self.reply("failed its name is not the same in every run")
        return True

    def serve(self, item: Any) -> str:
        try:
            leave_scopes(item)
        except Exception as error:
            return f"failed the fixtures of the test before it: {one_line(repr(error))}"
        item.runtest = self.outer.around(item.runtest)
        self.reply("ready")
        runs = 0
        for request in iter(self.request, "close"):
            self.inner.body = self.inner.clock = self.outer.body = self.outer.clock = 0
            start = perf_counter_ns()
            for _ in range(int(request[len("run ") :])):
                runs += 1
                outcome = run_once(item, repeated=runs > 1)
                if outcome:
                    return outcome
            watch = self.inner if self.inner.body else self.outer
            self.reply(f"took {watch.body} {watch.clock} {perf_counter_ns() - start}")
        return "done"


def run_once(item: Any, repeated: bool) -> Optional[str]:
    """Setup, call and teardown. With its parent as the next item, only the test's own fixtures end."""
    if repeated and getattr(item, "cls", None) is not None:
        # A method is called on a new instance each time.
        item._obj = None
        vars(item).pop("_instance", None)
    item._report_sections.clear()
    item.user_properties.clear()
    for report in runner.runtestprotocol(item, log=False, nextitem=item.parent):
        if report.failed:
            when = "it passed at first, but not when repeated: " if repeated else ""
            return f"failed {when}{failure_of(report)}"
        if report.skipped:
            return "skipped"
    return None


def leave_scopes(item: Any) -> None:
    """Ends the class and module fixtures that this test does not share with the one before."""
    teardown = item.session._setupstate.teardown_exact
    # Before pytest 7 it also took the item that had run.
    teardown(*[item] * len(inspect.signature(teardown).parameters))


def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    """pytest-xdist would run the tests in other processes."""
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
        config.option.dist = "no"
    yield


def pytest_configure(config: Any) -> None:
    # A pytest that a test starts must not join the conversation.
    folder = os.environ.pop("PERFGATE_PIPES", None)
    if folder:
        requests = open(os.path.join(folder, "requests"), encoding="utf-8")
        replies = open(os.path.join(folder, "replies"), "w", encoding="utf-8", errors="replace")
        config.pluginmanager.register(Driver(requests, replies), "perfgate-driver")


pytest.hookimpl(hookwrapper=True)(pytest_cmdline_main)
pytest.hookimpl(hookwrapper=True, trylast=True)(Driver.pytest_pyfunc_call)
pytest.hookimpl(tryfirst=True)(Driver.pytest_runtestloop)
