"""One module for each way in which measurements are laid out."""
