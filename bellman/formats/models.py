"""Loading and saving a model in the format that its file's ending names."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from bellman.errors import InputError
from bellman.formats.source import FilePath, naming
from bellman.model import MDP
from bellman.model.mdp import read_discount
from bellman.model.text import quote


class _Format(NamedTuple):
    module: str  # has `read(path)`, or `read(path, select)`, and `write(mdp, path)`
    holds_several: bool = False
    holds_discount: bool = True


_SHEET = _Format("csv_model", holds_several=True, holds_discount=False)
_FORMATS = {
    ".json": _Format("json_model"),
    ".csv": _SHEET,
    ".tsv": _SHEET,
    ".npz": _Format("npz"),
    ".drn": _Format("drn", holds_several=True),
}


def load(path: FilePath, discount: Any = None, *, select: str | int | None = None) -> MDP:
    """Read a model from a .json, .csv, .tsv, .npz or .drn file.

    `discount` overrides the file's, and is needed if the file has none. `select` picks one
    `idoutcome` of a CSV file, or one reward model of a DRN file.
    """
    return read_model(path, discount, select=select)[0]


def read_model(
    path: FilePath, discount: Any = None, *, select: str | int | None = None
) -> tuple[MDP, tuple[str, ...]]:
    """What `load` gives, and remarks on the file that its user should see."""
    kind, given = _format(path), None if discount is None else read_discount(discount)
    with naming(path):
        if select is not None and not kind.holds_several:
            raise InputError("It holds one model, so there is nothing to select. Leave that out.")
        options = {} if select is None else {"select": str(select)}
        mdp, stored, notes = _module(kind).read(Path(path), **options)
        if given is None and stored is None:
            raise InputError("It holds no discount. Give one: --discount 0.9, or discount=0.9.")
    return mdp.replace(discount=stored if given is None else given), notes


def save(mdp: MDP, path: FilePath) -> tuple[str, ...]:
    """Write a model whole or not at all, and return remarks on what the file leaves out.

    `load` gives back an equal model. A model that the format would change is refused.
    """
    kind = _format(path)
    with naming(path):
        _module(kind).write(mdp, Path(path))
    if kind.holds_discount:
        return ()
    return (f"A table has no place for the discount, {quote(mdp.discount)}. Give it on loading.",)


def _format(path: object) -> _Format:
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise InputError(f"{quote(path)} is not a path. Give the name of a file.")
    ending = Path(path).suffix.lower()
    if ending not in _FORMATS:
        with naming(path):
            raise InputError(f"Its ending names no format. Use one of {', '.join(_FORMATS)}.")
    return _FORMATS[ending]


def _module(kind: _Format) -> Any:
    return import_module(f"bellman.formats.{kind.module}")
