"""A sheet as a complete LaTeX document, which needs only the standard packages."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bellman.reporting.escaping import latex_text
from bellman.reporting.sheets.parts import Board, Heading, Paragraph, Part, Table

LINE = 100  # about how many characters fit across the page
MOST_COLUMNS = 10

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{array,graphicx,iftex,longtable}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  % A character that pdfLaTeX cannot set appears as its code point.
  \newcommand{\provide}[2]{\ifcsname u8:\detokenize{#1}\endcsname\else
    \DeclareUnicodeCharacter{#2}{[U+#2]}\fi}
\else
  \newcommand{\provide}[2]{}
\fi
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\LTleft}{0pt}
\sloppy
\newsavebox{\board}"""

_MATHS = {
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "←": r"\leftarrow",
    "→": r"\rightarrow",
    "○": r"\circ",
    "≈": r"\approx",
    "−": "-",
}
_SIGNS = str.maketrans(
    {sign: f"${{{maths}}}$" for sign, maths in _MATHS.items()}
    | {"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", '"': r"\textquotedbl{}"}
)
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")
_LIGATURE = re.compile(r"([-,])(?=\1)")


def as_latex(parts: Iterable[Part]) -> str:
    body = "\n\n".join(map(_latex, parts))
    unusual = sorted(sign for sign in set(body) if not sign.isascii())
    provisions = [rf"\provide{{{sign}}}{{{ord(sign):04X}}}" for sign in unusual]
    return "\n".join([_PREAMBLE, *provisions, r"\begin{document}", body, r"\end{document}", ""])


def _latex(part: Part) -> str:
    match part:
        case Heading(text, level):
            return rf"\{'sub' * (level - 1)}section*{{{_text(text)}}}"
        case Paragraph(text):
            return _text(text)
        case Table():
            return "\n".join(map(_table, _page_wide(part)))
        case Board():
            return _board(part)


def _text(text: str) -> str:
    """Inert text, in which a long word such as a fraction may break across lines."""
    text = _MINUS.sub("−", text)
    pieces = re.findall(r"\S{16}(?=\S{4})|\S+|\s+", text)
    inert = [_LIGATURE.sub(r"\1{}", latex_text(piece)).translate(_SIGNS) for piece in pieces]
    # The comment sign keeps the source's lines within TeX's buffer.
    breaks = ["\\allowbreak%\n" if len(piece) == 16 else "" for piece in pieces]
    return "".join(piece + gap for piece, gap in zip(inert, breaks, strict=True))


def _page_wide(table: Table) -> Iterator[Table]:
    """A table of many columns in slices, each with the first column."""
    count = len(table.header)
    for first in range(1, count, MOST_COLUMNS):
        kept = [0, *range(first, min(first + MOST_COLUMNS, count))]
        header, *rows = ([row[column] for column in kept] for row in (table.header, *table.rows))
        yield Table(header, rows, {new for new, old in enumerate(kept) if old in table.right})


def _table(table: Table) -> str:
    cells = zip(table.header, *table.rows, strict=True)
    widths = [min(max(map(len, column)), LINE // 2) + 3 for column in cells]

    def column(position: int) -> str:
        if sum(widths) <= LINE and max(widths) <= LINE // 2:
            return "r" if position in table.right else "l"
        side = "left" if position in table.right else "right"
        share = widths[position] / max(sum(widths), LINE)
        width = rf"\dimexpr{share:.3f}\linewidth-2\tabcolsep\relax"
        return rf">{{\ragged{side}\arraybackslash}}p{{{width}}}"

    return "\n".join(
        [
            rf"{{\small\begin{{longtable}}{{{''.join(map(column, range(len(widths))))}}}",
            rf"{_row(table.header)} \hline \endhead",
            *map(_row, table.rows),
            r"\end{longtable}}",
        ]
    )


def _board(board: Board) -> str:
    lines = [rf"\sbox{{\board}}{{\begin{{tabular}}{{|{'c|' * len(board.rows[0])}}} \hline"]
    for row in board.rows:
        values, marks = zip(*row, strict=True)
        lines += [_row(values), rf"{_row(marks)} \hline"]
    shrunk = r"\resizebox{\linewidth}{!}{\usebox{\board}}"
    lines += [r"\end{tabular}}", rf"\ifdim\wd\board>\linewidth {shrunk}\else\usebox{{\board}}\fi"]
    return "\n".join(lines)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_text, cells)) + r" \\"
