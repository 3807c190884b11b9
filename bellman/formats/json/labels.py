"""Labels as JSON: text, numbers, true, false, null, and lists of these, which are tuples."""

import json
import math
import re
from typing import Any

import numpy as np

from bellman.errors import InputError, LimitError
from bellman.model.graph import Graph, Indices, Label
from bellman.model.text import quote

MAX_LABEL_DEPTH = 20
MAX_LABEL_DIGITS = 600  # below the fewest digits that Python can be set to refuse

WHOLE = re.compile(rf"0|-?[1-9][0-9]{{0,{MAX_LABEL_DIGITS - 1}}}")

_TOO_LARGE = 10**MAX_LABEL_DIGITS


def label_json(label: Label, *, ascii_only: bool = False) -> str:
    """The JSON text of a label. What a terminal might obey is escaped.

    >>> print(label_json(("été", 2)))
    ["été", 2]
    """
    plain = _plain(label, 0)
    if type(plain) is int:
        return str(plain)
    text = json.dumps(plain, ensure_ascii=ascii_only)
    return text if text.isprintable() else json.dumps(plain)


def read_label(value: Any, depth: int = 0) -> Label:
    """The label that a value of `json_text.parse` stands for."""
    if isinstance(value, bytes):
        return _number(value.decode())
    if isinstance(value, list):
        _require_shallow(depth)
        return tuple(read_label(item, depth + 1) for item in value)
    if isinstance(value, dict):
        raise InputError("An object cannot be a label. Use text, a number or a list of these.")
    label: Label = value
    return label


def used_actions(graph: Graph) -> tuple[list[Label], Indices]:
    """The action labels that some state has, and which of them each pair's is."""
    used = np.unique(graph.action)
    return [graph.action_labels[action] for action in used.tolist()], used.searchsorted(
        graph.action
    )


def _plain(label: object, depth: int) -> object:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, tuple):
        _require_shallow(depth)
        return [_plain(item, depth + 1) for item in label]
    if (
        label is None
        or isinstance(label, str)
        or (isinstance(label, int) and abs(label) < _TOO_LARGE)
        or (isinstance(label, float) and math.isfinite(label))
    ):
        return label
    raise _unfit(label, type(label).__name__)


def _number(text: str) -> int | float:
    if WHOLE.fullmatch(text):
        return int(text)
    if text.lstrip("-").isdigit() or not math.isfinite(float(text)):
        raise _unfit(text, "number")
    return float(text)


def _require_shallow(depth: int) -> None:
    if depth >= MAX_LABEL_DEPTH:
        raise LimitError(f"A label is nested over {MAX_LABEL_DEPTH} deep. Flatten it.")


def _unfit(label: object, kind: str) -> InputError:
    return InputError(
        f"A file cannot hold the label {quote(label)} ({kind}). Use text, a finite number of up "
        f"to {MAX_LABEL_DIGITS} digits, True, False, None or a tuple of these."
    )
