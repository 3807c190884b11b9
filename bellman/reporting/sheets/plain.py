"""A sheet as text for a terminal, and as Markdown."""

from collections.abc import Iterable

from rich.cells import cell_len

from bellman.reporting.escaping import markdown_table, markdown_text
from bellman.reporting.sheets.parts import Board, Heading, Paragraph, Part, Table

WIDEST_COLUMN = 48  # a longer cell runs on, so that it does not stretch every other line


def as_text(parts: Iterable[Part]) -> str:
    return "\n\n".join(map(_text, parts)) + "\n"


def as_markdown(parts: Iterable[Part]) -> str:
    return "\n\n".join(map(_markdown, parts)) + "\n"


def _text(part: Part) -> str:
    match part:
        case Heading(text, level):
            return f"{text}\n{'=' * cell_len(text)}" if level == 1 else text
        case Paragraph(text):
            return text
        case Table():
            return _text_table(part)
        case Board():
            return _text_board(part)


def _text_table(table: Table) -> str:
    """Laid out here because Rich's tables take a second for 500 states."""
    columns = zip(table.header, *table.rows, strict=True)
    widths = [min(max(map(cell_len, column)), WIDEST_COLUMN) for column in columns]

    def padded(cell: str, position: int) -> str:
        padding = " " * (widths[position] - cell_len(cell))
        return padding + cell if position in table.right else cell + padding

    lines = (table.header, ["-" * width for width in widths], *table.rows)
    return "\n".join("  ".join(map(padded, line, range(len(line)))).rstrip() for line in lines)


def _text_board(board: Board) -> str:
    width = max(len(text) for row in board.rows for square in row for text in square) + 2
    rule = "+" + ("-" * width + "+") * len(board.rows[0])
    lines = [rule]
    for row in board.rows:
        for texts in zip(*row, strict=True):
            lines.append(f"|{'|'.join(text.center(width) for text in texts)}|")
        lines.append(rule)
    return "\n".join(lines)


def _markdown(part: Part) -> str:
    match part:
        case Heading(text, level):
            return f"{'#' * level} {markdown_text(text)}"
        case Paragraph(text):
            return markdown_text(text)
        case Table(header, rows, right):
            return markdown_table(header, rows, right=right)
        case Board(rows):
            cells = [[number, *map(" ".join, row)] for number, row in enumerate(rows, 1)]
            return markdown_table(["", *range(1, len(rows[0]) + 1)], cells)
