"""The Django app: who may see what, and which jobs have run. No mathematics."""
