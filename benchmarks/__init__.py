"""Times bellman beside its peers: `python -m benchmarks`. docs/performance.md has the method."""
