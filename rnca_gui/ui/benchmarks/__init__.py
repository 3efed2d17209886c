"""The Benchmarks workspace."""
