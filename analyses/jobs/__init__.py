"""Background jobs. The row is the truth: see "Jobs" in docs/architecture.md."""
