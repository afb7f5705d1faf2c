"""Measurements of loaderbench itself. Their figures are in docs/benchmarks.md."""
