"""Find out whether network coordinates will work on a network."""
