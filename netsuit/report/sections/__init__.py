"""One module an analysis. Each has `present(study) -> Section`, and an entry in the registry."""
