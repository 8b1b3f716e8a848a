"""Benchmarks. Run each from loadtests/, as `python3 -m bench.race`. docs/performance.md has the method."""
