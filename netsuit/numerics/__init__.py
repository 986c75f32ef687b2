"""Arrays in, frozen dataclasses out. `rtt` is always the `matrix` of some `Links`."""
