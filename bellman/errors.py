"""Every error that bellman raises on purpose."""


class BellmanError(Exception):
    """The base of every error raised on purpose."""


class InputError(BellmanError, ValueError):
    """A model, policy, file or option is wrong. The message names the place, value and remedy."""


class LimitError(InputError):
    """The input is past a stated limit of size, nesting or digits."""


class ToleranceError(InputError):
    """Floating point cannot guarantee the tolerance that was asked for."""


class CheckFailedError(BellmanError):
    """The independent checker rejected one of bellman's own answers, so none is returned."""
