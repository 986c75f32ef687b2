"""One file an analysis: `compute(context)` gives a frozen dataclass, with no words in it."""
