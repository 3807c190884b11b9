import re
from html import unescape

import pytest

from bellman.reporting.maths import mathml


def signs(latex):
    return "".join(unescape(re.sub("<[^>]*>", "", str(mathml(latex)))).split())


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\lVert Tu - Tv \rVert \le \gamma \lVert u - v \rVert", "‖Tu−Tv‖≤γ‖u−v‖"),
        (r"\forall s \lt n \colon \mathrm{Policy}(\pi)", "∀s<n:Policy(π)"),
        (r"v \lbrack r := -R \rbrack", "v[r:=−R]"),
        (r"\left(\frac{a}{b} + 1\right)^{2}", "(ab+1)2"),
    ],
)
def test_every_sign_is_kept_in_order(latex, expected):
    assert signs(latex) == expected


def test_a_long_formula_breaks_at_its_loosest_joints():
    latex = r"a + b + c = f(x + 1, y + 2) + f(x + 3, y + 4) + 5"
    boxes = str(mathml(latex)).replace("<span class=m>", "[").replace("</span>", "]")
    assert re.sub("<[^>]*>", "", boxes.replace("</math>", " ")) == (
        "[a+b+c [=f(x+1,y+2) +f(x+3,y+4) +5 ]]"
    )


def test_a_bracket_with_a_subscript_still_closes():
    first = mathml(r"a - (Az)_1 = bbbbbbbbbbbbbbb + ccccccccccccccc").split("</math>")[0]
    assert "<msub>" in first


def test_only_brackets_round_something_tall_stretch():
    assert "stretchy" not in mathml(r"\left(a + b\right)")
    assert 'stretchy="true"' in mathml(r"\left(\frac{a}{b}\right)")


def test_a_subscript_keeps_its_group():
    assert "<msub><mi>p</mi><mrow><mi>s</mi><mi>a</mi></mrow></msub>" in mathml("p_{sa}")
