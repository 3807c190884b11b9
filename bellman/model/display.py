"""Tables that a notebook shows for a model or an answer."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

from bellman.model.text import label_text

SHOWN_ROWS = 40


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first SHOWN_ROWS rows. Cells stay text, also to the notebook's maths typesetter."""

    def line(cells: Iterable[object], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(label_text(cell))}</{tag}>' for cell in cells)}</tr>"

    shown = list(islice(rows, SHOWN_ROWS + 1))
    shown[SHOWN_ROWS:] = [["…"] * len(header) for _ in shown[SHOWN_ROWS:]]
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead>{line(header, 'th')}</thead>"
        f"<tbody>{''.join(line(row, 'td') for row in shown)}</tbody></table>"
    )
