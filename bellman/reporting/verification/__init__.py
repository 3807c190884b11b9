"""`verify`, and its report as HTML, Markdown, JSON and terminal text."""

from collections.abc import Iterable
from numbers import Integral

from bellman.claims.results import Progress
from bellman.errors import InputError
from bellman.model import MDP, require_model
from bellman.model.text import quote
from bellman.reporting.verification.report import Report

__all__ = ["Report", "verify"]


def verify(
    mdp: MDP | None = None,
    seed: int = 0,
    *,
    claims: str | Iterable[str] | None = None,
    source: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """With no model, examine the whole catalogue. With one, check every law on that model.

    `claims` picks claims by id. `source` is how a command line names the model, for reruns.

    >>> verify(claims="greedy-only-if").claims[0].verdict
    'refuted'
    """
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= seed < 2**64:
        raise InputError(f"The seed is {quote(seed)}. Give a whole number from 0 to 2**64 - 1.")
    ids = None if claims is None else [claims] if isinstance(claims, str) else list(claims)
    if ids == []:
        raise InputError("The list of claims is empty. Name at least one, or leave it out.")
    if mdp is None:
        from bellman.claims.catalogue import verify_catalogue

        run = verify_catalogue(ids, seed=int(seed), progress=progress)
    else:
        from bellman.claims.model import verify_model

        require_model(mdp)
        run = verify_model(mdp, ids, seed=int(seed), source=source or "MODEL", progress=progress)
    return Report(
        run.claims, run.seed, run.model, run.topics, partial=ids is not None, source=source
    )
