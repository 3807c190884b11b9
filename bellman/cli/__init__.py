"""The `bellman` command. Exit 0: all holds. Exit 1: a check failed. Exit 2: bad input.

Each command is a module with `add_arguments(parser)` and `run(arguments) -> int`. Only the one
that is called is imported.
"""

import argparse
import io
import os
import sys
import threading
from collections.abc import Sequence
from importlib import import_module

from bellman.errors import BellmanError, InputError

COMMANDS = {
    "verify": "check the theory, or every law on one model, and write a report",
    "solve": "print a model's optimal values and actions",
    "check": "judge anyone's values or policy",
    "prove": "replay the machine-checked proofs",
    "audit": "test a solver, or a folder of them, against exact answers",
    "sensitivity": "show exactly where the optimal policy changes",
    "convert": "write a model in another format",
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may have no γ or ≈
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser(words[0] if words else None).parse_args(words or ["--help"])
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BellmanError as error:
        print(f"bellman: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        # Python's own shutdown would free the memory that a running factorisation is using.
        if any(thread.name == "SuperLU" for thread in threading.enumerate()):
            os._exit(130)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _parser(called: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bellman",
        description="Exact answers and checked theory for finite Markov decision processes.",
        epilog="Exit 0: all holds. Exit 1: a check failed. Exit 2: bad input.",
    )
    if called == "--version":
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("bellman-mdp"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == called:
            module = import_module(f"bellman.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
