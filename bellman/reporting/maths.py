"""LaTeX as MathML, which browsers typeset with no script and no download."""

from functools import cache
from html import unescape
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup


@cache
def mathml(latex: str) -> Markup:
    """One of our own formulas, without delimiters. A user's label never belongs in one."""
    formula = convert_to_element(latex)
    formula.attrib.clear()
    for element in formula.iter():
        element.text = element.text and unescape(element.text)
    return Markup(tostring(formula, encoding="unicode"))
