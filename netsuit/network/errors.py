"""What goes wrong on the user's side, in words that they can act on."""

from collections.abc import Callable, Iterable, Sequence

MOST_PROBLEMS = 5


class InputError(ValueError):
    """Input that cannot be used. The message says what is wrong, where, and how to fix it."""

    @property
    def problems(self) -> tuple[str, ...]:
        return (str(self),)


class MistakesError(InputError):
    """One or more mistakes in what was asked, each an argument."""

    @property
    def problems(self) -> tuple[str, ...]:
        return self.args

    def __str__(self) -> str:
        return " ".join(self.args)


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


def attempt_all[Item, Result](
    attempt: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """The result for each item, or a MistakesError for the first few that are refused."""
    results, refusals = [], []
    for item in items:
        try:
            results.append(attempt(item))
        except InputError as error:
            refusals.append(error)
            if len(refusals) == MOST_PROBLEMS:
                break
    if refusals:
        raise MistakesError(*(problem for each in refusals for problem in each.problems))
    return results
