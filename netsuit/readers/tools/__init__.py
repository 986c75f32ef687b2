"""The output of measuring tools and simulators, each known by its signature."""
