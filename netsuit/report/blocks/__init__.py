"""Tables and charts that sections are built from, one topic a file."""
