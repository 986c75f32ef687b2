"""One module an analysis. Each has `run(context) -> Result`, and a line in `netsuit.pipeline`."""
