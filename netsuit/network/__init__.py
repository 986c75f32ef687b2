"""What was measured, and the errors, limits and options that go with it."""
