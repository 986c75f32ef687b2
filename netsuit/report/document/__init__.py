"""The stored form of a result, and how names and numbers are written in it."""
