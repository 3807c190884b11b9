"""The MODEL argument that most commands take."""

import argparse
import sys
import warnings

from bellman.errors import InputError
from bellman.model import MDP
from bellman.model.text import label_text, quote


def add_model_arguments(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        nargs="?" if optional else None,
        help="a file (.json, .csv, .tsv, .npz, .drn), example:NAME or gym:ID",
    )
    parser.add_argument("--discount", metavar="G", help="the discount, such as 0.9 or 9/10")
    parser.add_argument("--minimize", "--minimise", action="store_true", help="rewards are costs")


def open_model(arguments: argparse.Namespace) -> MDP:
    """The model that was named. What was rescaled is said on standard error."""
    mdp = _named(arguments.model, arguments.discount)
    if arguments.minimize:
        mdp = mdp.replace(minimize=True)
    if note := mdp.adjustment_note():
        print(note, file=sys.stderr)
    return mdp


def _named(name: str, discount: str | None) -> MDP:
    if name.startswith("example:"):
        from bellman import examples

        return examples.named(name.removeprefix("example:")).replace(discount=discount)
    if name.startswith("gym:"):
        return _from_gymnasium(name.removeprefix("gym:"), discount)
    from bellman.formats import load

    return load(name, discount)


def _from_gymnasium(env_id: str, discount: str | None) -> MDP:
    if discount is None:
        raise InputError(f"gym:{label_text(env_id)} has no discount. Add one: --discount 0.9")
    try:
        import gymnasium
    except ImportError:
        raise InputError("gym: models need Gymnasium. Run: pip install gymnasium") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            env = gymnasium.make(env_id)
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise InputError(f"Gymnasium cannot make {quote(env_id)}: {label_text(error)}") from None
    return MDP.from_gymnasium(env, discount)
