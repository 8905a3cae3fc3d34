"""Benchmarks. `python -m benchmarks --help` describes the ones for speed."""
