"""Anyone's text, made inert for Markdown and LaTeX. Jinja does the same for HTML."""

import re
from collections.abc import Collection, Iterable, Sequence

from bellman.model.text import label_text

_MARKDOWN_SIGNS = re.compile(
    r"""[\\`*\[\]<>|&~$#@]
    | (?<![^\W_])_ | _(?![^\W_])    # inside a word, an underscore means nothing
    | :(?=\S) | (?<=www)\.          # emoji and links that GitHub makes unasked
    | ^[-+](?!\d) | ^\d+[.)](?!\S)  # the start of a list""",
    re.VERBOSE | re.IGNORECASE,
)
_LATEX_SIGNS = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*"}  # options of a line break that comes before
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def markdown_text(text: object) -> str:
    r"""One line that GitHub shows as it stands, in a paragraph or a table's cell.

    >>> print(markdown_text("*a*|<b> v_π"))
    \*a\*\|\<b\> v_π
    """

    def escaped(sign: re.Match[str]) -> str:
        # GitHub looks for maths after it has removed backslashes, but not across elements.
        return "<span>$</span>" if sign[0] == "$" else f"{sign[0][:-1]}\\{sign[0][-1]}"

    return _MARKDOWN_SIGNS.sub(escaped, label_text(text).strip(" "))


def markdown_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], *, right: Collection[int] = ()
) -> str:
    """A table of text. `right` holds the positions of right-aligned columns."""
    lines = [[markdown_text(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["--:" if column in right else "---" for column in range(len(header))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def latex_text(text: object) -> str:
    r"""One line for LaTeX's text mode.

    >>> print(latex_text(r"50% \input{x}"))
    50\% \textbackslash{}input\{x\}
    """
    return label_text(text).translate(_LATEX_SIGNS)
