"""A grid world in a text file: lines of `name = value`, and the rows of the map."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

from bellman.errors import InputError
from bellman.examples.grids import LEGEND, grid_world
from bellman.examples.layout import GridWorld
from bellman.model.text import label_text, quote

SETTINGS = ("discount", "step", "bump", "slip", "moves")


def load_grid(path: str | PathLike[str], discount: Any = None) -> GridWorld:
    """A name is one of SETTINGS, as `grid_world` has them, or a symbol whose reward it sets."""
    name = label_text(fspath(path))
    try:
        return _parse(Path(path).read_text(encoding="utf-8-sig"), discount)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None


def _parse(text: str, discount: Any) -> GridWorld:
    rows, settings = [], dict[str, Any]()
    for number, line in enumerate(text.splitlines(), 1):
        name, is_setting, value = map(str.strip, line.partition("="))
        if not is_setting:
            rows.append(line)
        elif name in settings:
            raise InputError(f"Line {number} sets {name} again. Keep one of the two lines.")
        elif name in SETTINGS or name in LEGEND:
            settings[name] = value.replace(",", " ").split() if name == "moves" else value
        else:
            known = f"Set {', '.join(SETTINGS)} or the reward of a symbol, as in G = 10."
            raise InputError(f"Line {number} sets {quote(name)}. {known}")
    if discount is not None:
        settings["discount"] = discount
    if "discount" not in settings:
        raise InputError("The map has no discount. Add a line such as discount = 0.9")
    rewards = {symbol: settings.pop(symbol) for symbol in LEGEND if symbol in settings}
    return grid_world(rows, rewards=rewards, **settings)
