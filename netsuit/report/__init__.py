"""Results as plain data, and the views of them. Only `sections` does heavy mathematics."""
