"""Time and memory as models grow, and what a user waits for before any solve."""

import ctypes
import math
import multiprocessing
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bellman
from benchmarks import families
from benchmarks.floats import TOLERANCE
from benchmarks.tables import duration, figure, heading, row
from benchmarks.timing import Timing, best_time, once, ready

# Each model, and the same family at about ten times the size.
FLOAT_GROWTH = (
    ("garnet-100000@0.99", "garnet-1000000@0.99"),
    ("grid-90000", "grid-900601"),
    ("queue-100000", "queue-1000000"),
    ("inventory-10000", "inventory-100000"),
)
EXACT_GROWTH = (
    ("garnet-200", "garnet-2000"),
    ("queue-200", "queue-2000"),
    ("inventory-200", "inventory-2000"),
    ("grid-1024", "grid-10000"),
)

_COMMANDS = {
    "python -c 'import numpy'": ["-c", "import numpy"],
    "python -c 'from bellman import MDP, solve'": ["-c", "from bellman import MDP, solve"],
    "bellman solve example:forest": ["-m", "bellman", "solve", "example:forest"],
    "bellman solve example:forest --tolerance 1e-6": (
        ["-m", "bellman", "solve", "example:forest", "--tolerance", "1e-6"]
    ),
}


class Cost(NamedTuple):
    transitions: int
    build_seconds: float
    model_bytes: int
    solve_seconds: float
    solve_bytes: int  # the peak, above what the process held before


def float_growth(groups: Sequence[Sequence[str]]) -> None:
    _growth("Floats, at ten times the size", groups, TOLERANCE)


def exact_growth(groups: Sequence[Sequence[str]]) -> None:
    _growth("Exact, at ten times the size", groups, None)


def start_up() -> None:
    heading("Start-up", "command", "time")
    for label, arguments in _COMMANDS.items():
        run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
        row(f"`{label}`", duration(best_time(ready(run)).seconds))


def _growth(title: str, groups: Sequence[Sequence[str]], tolerance: float | None) -> None:
    columns = "transitions", "build", "model's memory", "solve", "solve's peak memory", "growth"
    heading(title, "model", *columns)
    for names in groups:
        before = math.nan
        for name in names:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                cost = fresh.submit(_measure, name, tolerance).result()
            growth, before = cost.solve_seconds / before, cost.solve_seconds
            row(
                name,
                f"{cost.transitions:,}",
                duration(cost.build_seconds),
                _megabytes(cost.model_bytes),
                duration(cost.solve_seconds),
                _megabytes(cost.solve_bytes),
                "" if math.isnan(growth) else figure(growth),
            )


def _measure(name: str, tolerance: float | None) -> Cost:
    def solving(mdp: bellman.MDP) -> Callable[[], Any]:
        return lambda: bellman.solve(mdp, tolerance=tolerance).values

    for small in ("grid-10000", "shuffled-queue-10000") if tolerance else ("grid-400",):
        solving(families.named(small).mdp())()  # loads the libraries and kernels
    problem = families.named(name)
    transitions = problem.arrays[0].nnz
    built = once(ready(problem.mdp))
    solved, peak = _with_peak(solving(built.answer))
    if solved.seconds < 2:
        solved = best_time(lambda: solving(problem.mdp()))
    return Cost(transitions, built.seconds, _array_bytes(built.answer), solved.seconds, peak)


def _with_peak(run: Callable[[], Any]) -> tuple[Timing, int]:
    """Linux keeps the most that a process has held, and lets it reset that mark."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = _peak_bytes()
    return once(ready(run)), _peak_bytes() - before


def _peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def _array_bytes(mdp: bellman.MDP) -> int:
    graph = mdp.graph
    shape = graph.first_pair, graph.action, graph.first_outcome, graph.successor
    return sum(array.nbytes for array in (*shape, mdp.probabilities.entries, mdp.rewards.entries))


def _megabytes(size: int) -> str:
    return f"{figure(size / 1e6)} MB"
