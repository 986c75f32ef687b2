"""Will coordinates work, by which rules, and what to do."""
