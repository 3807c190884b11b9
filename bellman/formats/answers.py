"""The JSON of an answer, as `bellman solve --json` prints it."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from bellman.formats.json_model import block
from bellman.formats.labels import label_json
from bellman.formats.source import FORMAT_VERSION
from bellman.model.graph import Label
from bellman.model.text import fraction_text


def answer_json(solution: Any) -> str:
    """What `solve` returned, in ASCII, so that it survives any terminal or redirection."""
    mdp, values = solution.mdp, solution.values
    is_exact = values.dtype == object

    @lru_cache(typed=True)
    def name(label: Label) -> str:
        return label_json(label, ascii_only=True)

    fields = {
        "format_version": str(FORMAT_VERSION),
        "discount": f'"{fraction_text(mdp.discount)}"',
        "minimize": json.dumps(mdp.minimize),
        "exact": json.dumps(is_exact),
        "error_bound": json.dumps(solution.error_bound),
        "policy_loss_bound": json.dumps(solution.policy_loss_bound),
        "states": _list(label_json(state, ascii_only=True) for state in mdp.graph.states),
        "values": json.dumps(list(map(fraction_text, values)) if is_exact else values.tolist()),
        "policy": _list(map(name, solution.policy)),
    }
    if is_exact:
        best = (_list(map(name, solution.optimal_actions(state))) for state in mdp.graph.states)
        fields["optimal_actions"] = _list(best)
    return block("{}", [f'"{key}": {value}' for key, value in fields.items()], 0) + "\n"


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"
