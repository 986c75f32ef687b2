"""Choosing a few of the candidates, with a proof of how good the choice is.

`median` serves the mean client, `center` the worst, and `quorum` a replicated log. `search` has
what they share. Sites are positions among the candidates, and RTTs have a row for each candidate.
"""
