"""How good is a method? Held-out splits, scores, grades and their uncertainty."""
