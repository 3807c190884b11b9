"""Mutation testing of the trusted code: `python tests/mutation/run.py checker|laws`.

Each target's TOML file names its source and tests, and gives a reason for every mutant that may
survive. mutmut works on a temporary copy. Exit 1 if any other mutant survives.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from undecorate import undecorate

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
CAUGHT = {"killed", "timeout", "segfault"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=sorted(path.stem for path in HERE.glob("*.toml")))
    parser.add_argument("patterns", nargs="*", help="only these mutants, such as '*best_actions*'")
    parser.add_argument("--jobs", default=str(os.cpu_count()))
    arguments = parser.parse_args()
    target = tomllib.loads((HERE / f"{arguments.target}.toml").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        lay_out(target)
        mutmut("run", "--max-children", arguments.jobs, *arguments.patterns)
        results = re.findall(r"^ +(\S+): (.+)$", mutmut("results", "--all", "true"), re.MULTILINE)
        tally = Counter(judge(name, status, target) for name, status in results)
    print(dict(tally))
    return 1 if tally["unexplained"] or not tally["caught"] else 0


def lay_out(target):
    for source in ("bellman", "proofs/bellman_proofs", "tests"):
        shutil.copytree(ROOT / source, Path(source).name)
    if target.get("undecorate"):
        undecorate(target["source"])
    settings = {
        "source_paths": ["bellman"],
        "only_mutate": target["source"],
        "also_copy": ["bellman_proofs"],
        "pytest_add_cli_args_test_selection": target["tests"],
        **target.get("mutmut", {}),
    }
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    Path("pyproject.toml").write_text(f"{project}\n[tool.mutmut]\n{lines}", encoding="utf-8")


def mutmut(*words):
    done = subprocess.run([sys.executable, "-m", "mutmut", *words], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout[-4000:] + done.stderr[-4000:])
    return done.stdout


def judge(name, status, target):
    from mutmut.mutation.diff_apply import get_diff_for_mutant

    if status in CAUGHT:
        return "caught"
    if status == "not checked":
        return status
    lines = get_diff_for_mutant(name).splitlines()[2:]
    change = "\n".join(line[0] + line[1:].strip() for line in lines if line[:1] in "+-")
    for excuse in target.get("survivor", []):
        if re.search(excuse["name"], name) and re.search(excuse["change"], change, re.MULTILINE):
            return "explained"
    print(f"{name}: {status}\n{change}\n")
    return "unexplained"


if __name__ == "__main__":
    sys.exit(main())
