"""Models of several nodes: those that tempt an optimiser into a wrong rewrite, and benchmarks."""
