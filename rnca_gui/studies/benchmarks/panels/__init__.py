"""What the panels of Benchmarks show."""
