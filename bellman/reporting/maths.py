"""LaTeX as MathML, which browsers typeset with no script and no download.

latex2mathml converts. The rest corrects its spacing for MathML Core, and cuts a long formula into
pieces, because browsers break no line inside a `<math>` element.
"""

import re
from collections.abc import Iterator
from functools import cache
from html import unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_OPENING, _CLOSING, _BARS = frozenset("([{"), frozenset(")]}"), frozenset("|‖")
_BETWEEN = frozenset([*"=≠<>≤≥⇒⇔⟹⟺→↦∧∨+−·⋅∈", ":="])
_TALL = ("mfrac", "mtable")
_SHORT, _LONG = 8, 16  # signs in a piece before it may end outside brackets, and inside them


@cache
def mathml(latex: str) -> Markup:
    """One of our own formulas, without delimiters. A user's label never belongs in one.

    >>> print(mathml(r"x \\lt 1"))
    <math><mi>x</mi><mo>&lt;</mo><mn>1</mn></math>
    """
    latex = re.sub(r"\\mathrm\{([A-Za-z]{2,})\}", r"\\text{\1}", latex)
    formula = convert_to_element(latex.replace(r"\colon", r"\colon\ "))
    _tidy(formula)
    return Markup("<wbr>".join(tostring(piece, encoding="unicode") for piece in _pieces(formula)))


def _tidy(element: Element) -> None:
    """Drop needless rows, and let only the brackets round something tall stretch."""
    element.text = element.text and unescape(element.text)
    for child in element:
        _tidy(child)
    if element.tag not in ("math", "mrow"):
        element[:] = [x[0] if x.tag == "mrow" and len(x) == 1 else x for x in element]
        return
    if any(child.get("stretchy") == "true" for child in element) and _is_tall(element):
        element.set("class", "tall")
        return
    element[:] = [y for x in element for y in (x if x.tag == "mrow" and not x.attrib else [x])]
    for before, sign in zip([None, *element], element, strict=False):
        _space(sign, before)


def _space(sign: Element, before: Element | None) -> None:
    if sign.text in _OPENING | _CLOSING | _BARS | {"/"}:
        sign.tag, sign.attrib = "mtext", {}  # no font stretches it, and no browser pads it
    elif sign.text == "−" and (before is None or before.text in _OPENING | _BETWEEN | {","}):
        sign.attrib = {"form": "prefix"}
    elif sign.text == "=" and before is not None and before.text == ":":
        before.tag, before.text, sign.text = "mrow", None, ":="
    elif sign.text in _BETWEEN:
        sign.tag = "mo"


def _is_tall(element: Element) -> bool:
    return any(part.tag in _TALL for part in element.iter())


def _pieces(formula: Element) -> Iterator[Element]:
    piece, depth = Element("math"), 0
    for sign in formula:
        depth += (sign.text in _OPENING) - (sign.text in _CLOSING)
        is_joint = sign.text in _BETWEEN and "form" not in sign.attrib
        is_pause = sign.tag == "mspace" or (sign.text or "")[:1].isspace()
        if (is_joint or is_pause) and len(piece) >= (_LONG if depth else _SHORT):
            yield piece
            piece = Element("math")
            if is_joint:
                sign.set("form", "infix")
        piece.append(sign)
    yield piece
