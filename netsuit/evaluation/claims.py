"""Whether a paper's claim holds on a network."""

from typing import Literal

# None where it cannot be tested.
Holds = bool | Literal["unclear"] | None

# Errors that differ by less than this share of themselves, plus this amount, are the same.
MARGIN, NEGLIGIBLE = 0.03, 0.005
# With a 90th percentile error above this, a method has failed, and no setting deserves advice.
USELESS = 5
# Another dimension or norm is worth having if it cuts the error by this share.
WORTHWHILE = 0.1


def is_lower(value: float, than: float) -> Holds:
    return "unclear" if abs(value - than) <= MARGIN * than + NEGLIGIBLE else bool(value < than)
