"""What goes wrong on the user's side, in words that they can act on."""

from collections.abc import Sequence


class InputError(ValueError):
    """Input that cannot be used. The message says what is wrong, where, and how to fix it."""


class NoRttsError(InputError):
    """A file without measurements. Beside others that have some, it may still be of use."""


class EmptyFileError(NoRttsError):
    """What a measurement leaves when it fails: no rows, blank cells, or an error message."""


class AmbiguousInputError(InputError):
    """Input with several readings, which the field `option` of `ReadOptions` settles.

    The message names no flag or form field: each interface adds its own.
    """

    def __init__(self, message: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)


class UnknownHostError(InputError):
    """A name that fits no host, or several. `choices` are the names that may be meant."""

    def __init__(self, message: str, choices: Sequence[str]) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


class NotApplicableError(Exception):
    """A method or measure has no meaning on this network. The message says why."""
