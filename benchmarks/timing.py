"""Timing a method in a process of its own, which can be cut off once it has lost."""

import multiprocessing
import time
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

# Calling a method builds what it needs, off the clock, and gives the call to time.
Method = Callable[[], Callable[[], Any]]

GRACE_SECONDS = 0.05  # for what only a first run has to do

_MOST_RUNS = 9
_ENOUGH_SECONDS = 0.6


class Timing(NamedTuple):
    seconds: float
    answer: Any
    method: str = ""


def ready(run: Callable[[], Any]) -> Method:
    """A method that needs nothing built."""
    return lambda: run


def once(method: Method) -> Timing:
    run = method()
    start = time.perf_counter()
    answer = run()
    return Timing(time.perf_counter() - start, answer)


def best_time(method: Method) -> Timing:
    """The quickest of several runs, or of two if they are long. The first is the warm-up."""
    return _repeated(method, once(method))


def fastest(
    methods: Mapping[str, Method], limit: float, is_right: Callable[[Any], bool]
) -> Timing | None:
    """The quickest method whose answer is right, or None if none gave one within the limit."""
    best = None
    for name, method in methods.items():
        timing = _in_child(method, min(cut_off(best), limit) if best else limit)
        if timing and is_right(timing.answer) and (best is None or timing.seconds < best.seconds):
            best = timing._replace(method=name)
    return best


def cut_off(best: Timing) -> float:
    """When a method's first run has surely lost."""
    return 1.5 * best.seconds + GRACE_SECONDS


def _repeated(method: Method, first: Timing) -> Timing:
    runs, deadline = [first], time.perf_counter() + _ENOUGH_SECONDS
    while len(runs) < _MOST_RUNS and time.perf_counter() < deadline:
        runs.append(once(method))
    return min(runs, key=lambda run: run.seconds)


def _in_child(method: Method, limit: float) -> Timing | None:
    """A fork inherits the model and whatever is compiled. A crash in it raises EOFError here."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_report, args=(method, sender), daemon=True)
    child.start()
    sender.close()
    try:
        receiver.recv()
        if not receiver.poll(limit):
            return None
        receiver.recv()
        timing: Timing = receiver.recv()
        return timing
    finally:
        child.kill()
        child.join()


def _report(method: Method, parent: Connection) -> None:
    run = method()
    parent.send("started")
    first = once(ready(run))
    parent.send("finished")
    parent.send(_repeated(method, first))
