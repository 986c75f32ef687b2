"""Charts, tables and sentences that several sections have."""
